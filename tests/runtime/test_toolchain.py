"""Finding compilers, running them, and the disk cache."""

import errno
import os
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from disassembly import compile_cubin

from frit._records import counts
from frit._toolchain import cache, host, machine
from frit._toolchain.build import CompileError, Job, build, is_cached
from frit._toolchain.loader import load_library


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FRIT_CACHE_DIR", str(tmp_path / "cache"))
    host.find_command.cache_clear()
    yield tmp_path / "cache"
    host.find_command.cache_clear()


class Shouter:
    """A compiler that costs nothing."""

    def __init__(self, identity="shouter"):
        self.identity, self.runs = identity, 0

    def compile(self, name, text):
        self.runs += 1
        return text.upper().encode() * 20


def job_for(value):
    return Job(host.kernel_compiler(), "answer", f"int answer(void) {{ return {value}; }}")


def answer(job):
    return load_library(build([job])[0]).answer()


def no_space(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_hit_starts_no_process(monkeypatch):
    compiles, seconds = counts.compiles, counts.compile_seconds
    assert not is_cached(job_for(42))
    assert answer(job_for(42)) == 42
    host.find_command.cache_clear()
    monkeypatch.delattr(subprocess, "Popen")
    assert is_cached(job_for(42))
    assert answer(job_for(42)) == 42
    assert counts.compiles == compiles + 1 and counts.compile_seconds > seconds


def test_only_new_texts_and_compilers_compile():
    first, second = Shouter(), Shouter("another version")
    jobs = [Job(first, "", "a"), Job(first, "", "b"), Job(first, "", "a"), Job(second, "", "a")]
    assert build(jobs) == build(jobs) == [b"A" * 20, b"B" * 20, b"A" * 20, b"A" * 20]
    assert (first.runs, second.runs) == (2, 1)


def test_key_covers_flags_and_processor(monkeypatch):
    identities = {host.HostCompiler("c", flags).identity for flags in (["-O1"], ["-O2"])}
    monkeypatch.setattr(host, "processor_identity", lambda: "another processor")
    assert len(identities | {host.HostCompiler("c", ["-O1"]).identity}) == 3


def test_key_covers_the_compiler_itself(tmp_path, monkeypatch):
    program = tmp_path / "cc"
    program.touch(0o755)
    monkeypatch.setenv("CC", str(program))
    before = host.kernel_compiler().identity
    program.write_text("a new version")
    assert host.kernel_compiler().identity != before


@pytest.mark.parametrize(
    "damage", [lambda entry: entry[: len(entry) // 2], lambda entry: b"", lambda entry: b"?" + entry[1:]]
)
def test_damaged_entry_is_rebuilt(folder, damage):
    job = Job(Shouter(), "", "text")
    expected = build([job])
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert build([job]) == build([job]) == expected
    assert job.compiler.runs == 2


def test_entry_under_the_wrong_name_is_refused(folder):
    cache.write("one", b"binary")
    assert cache.read("one") == b"binary"
    (folder / "one").rename(folder / "two")
    assert cache.read("two") is None


def test_truncation_spares_a_loaded_library_and_the_next(folder):
    library = load_library(build([job_for(7)])[0])
    (entry,) = folder.iterdir()
    os.truncate(entry, 100)
    assert library.answer() == answer(job_for(7)) == 7


def test_unwritable_cache(folder, monkeypatch):
    folder.write_text("a file, not a folder")
    monkeypatch.setenv("FRIT_CACHE_DIR", str(folder / "below"))
    assert answer(job_for(5)) == 5


def test_full_disk(folder, monkeypatch):
    make_folder = tempfile.TemporaryDirectory
    monkeypatch.setattr(tempfile, "TemporaryDirectory", lambda **how: make_folder(**how) if how["dir"] else no_space())
    monkeypatch.setattr(os, "replace", no_space)
    assert answer(job_for(6)) == 6
    assert list(folder.iterdir()) == []


def test_libraries_stay_apart_with_and_without_memory_files(monkeypatch):
    binaries = build([job_for(1), job_for(2)])
    assert [load_library(binary).answer() for binary in binaries * 4] == [1, 2] * 4
    monkeypatch.delattr(os, "memfd_create", raising=False)
    assert [load_library(binary).answer() for binary in binaries * 4] == [1, 2] * 4


def test_eight_processes_compile_one_kernel(python, folder):
    script = """
        from frit._toolchain import build, host, loader
        job = build.Job(host.kernel_compiler(), "answer", "int answer(void) { return 8; }")
        print(loader.load_library(build.build([job])[0]).answer())
    """
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(python, [script] * 8)) == ["8"] * 8
    assert [entry.name for entry in folder.iterdir()] == [job_for(8).key]


def test_compiles_overlap(monkeypatch):
    monkeypatch.setattr("frit._toolchain.build.job_limit", lambda: 3)
    compiler, meeting = Shouter(), threading.Barrier(3, timeout=60)
    compiler.compile = lambda name, text: bytes([meeting.wait()])
    assert sorted(build([Job(compiler, "", text) for text in "abc"])) == [b"\0", b"\1", b"\2"]


def test_failure_shows_the_message_and_keeps_the_rest():
    sound = Job(Shouter(), "", "text")
    with pytest.raises(CompileError, match=r"(?s)could not compile answer.*nonsense"):
        build([job_for("nonsense"), sound])
    assert is_cached(sound)


def test_cc_may_carry_arguments(monkeypatch):
    monkeypatch.setenv("CC", "cc '-DVALUE=(4 + 5)'")
    assert answer(job_for("VALUE")) == 9


def test_missing_cc_warns_and_falls_back(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler -O1")
    with pytest.warns(UserWarning, match="no-such-compiler"):
        assert len(host.find_command("c")) == 1


def test_no_compiler(monkeypatch, tmp_path):
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CompileError, match="install gcc or clang, or set CC"):
        host.kernel_compiler()


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000\n", "a/cpu.max": "250000 100000\n"}, 3),
        ("0::/", {"cpu.max": "5000 100000\n"}, 1),
        ("1:cpu,cpuacct:/outside", {"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 16),
        ("", {}, 16),
    ],
)
def test_cores_follow_affinity_and_quota(monkeypatch, groups, files, cores):
    texts = {"/proc/self/cgroup": groups} | {f"/sys/fs/cgroup/{name}": text for name, text in files.items()}
    monkeypatch.setattr(machine, "_read", lambda path: texts.get(path, ""))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)), raising=False)
    assert machine.usable_cores() == cores


def test_nvrtc_needs_no_card():
    text = 'extern "C" __global__ void grow(float* x) { x[threadIdx.x] = expf(x[0]); }'
    compiles = counts.compiles
    cubin = compile_cubin(text, "sm_90")
    assert cubin.startswith(b"\x7fELF") and b"grow" in cubin
    assert compile_cubin(text, "sm_90") == cubin != compile_cubin(text, "sm_80")
    assert counts.compiles == compiles + 2


def test_nvrtc_failure_shows_the_message():
    with pytest.raises(CompileError, match=r'kernel.cu\(2\).*"nonsense" is undefined'):
        compile_cubin("\n__global__ void k(int* x) { *x = nonsense; }", "sm_90")
    with pytest.raises(CompileError, match="cannot build sm_1"):
        compile_cubin("", "sm_1")
