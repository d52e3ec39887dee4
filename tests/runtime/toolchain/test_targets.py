"""The parser of targets, and the bound on jobs."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frit._toolchain import cards, machine
from frit._toolchain.build import CompileError
from frit._toolchain.nvcc import find_nvcc
from frit._toolchain.nvrtc import Nvrtc
from frit._toolchain.system import THIS_SYSTEM
from frit._toolchain.targets import Target, parse_targets
from frit._toolchain.toolkits import why_unbuildable

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def names(spelling):
    return " ".join(target.name for target in parse_targets(spelling))


@st.composite
def spelled(draw):
    """A word, and the names that it means."""
    if draw(st.booleans()):
        processor = draw(st.sampled_from(["gfx803", "gfx90a", "gfx942", "gfx1100", "gfx1201", "gfx10-3-generic"]))
        features = [name + draw(st.sampled_from("+-")) for name in ("sramecc", "xnack") if draw(st.booleans())]
        return ":".join([processor, *draw(st.permutations(features))]), [":".join([processor, *features])]
    major, minor = draw(st.integers(3, 13)), draw(st.integers(0, 9))
    suffix = draw(st.sampled_from(["", "a", "f"][: 1 + (major >= 9) + (major >= 10)]))
    number, point = f"{major}{minor}{suffix}", f"{major}.{minor}{suffix}"
    real, virtual = [f"sm_{number}"], [f"compute_{number}"]
    forms = {point: real, number: real, f"{number}-real": real, f"sm{number}": real, real[0]: real}
    forms |= {virtual[0]: virtual, f"{number}-virtual": virtual, f"{point}+PTX": real + virtual}
    return draw(st.sampled_from(list(forms.items())))


@seeded
@given(st.lists(spelled(), min_size=1), st.text(" ;,\t\n", min_size=1), st.sampled_from([str, str.upper, str.lower]))
def test_every_spelling(words, separator, case):
    expected = list(dict.fromkeys(name for _, meaning in words for name in meaning))
    targets = parse_targets(case(separator + separator.join(word for word, _ in words)))
    assert [target.name for target in targets] == expected
    assert parse_targets([word for word, _ in words]) == parse_targets(expected) == targets


@seeded
@given(st.text() | st.text("sm_gfx019.af+-:PTX ;", max_size=9))
def test_any_text_is_refused_or_gives_plain_names(text):
    try:
        targets = parse_targets(text)
    except ValueError as error:
        assert "target" in str(error)
    else:
        assert all(set(target.name) <= set("abcdefghijklmnopqrstuvwxyz0123456789_:+-") for target in targets)
        assert parse_targets(names(text)) == targets


@pytest.mark.parametrize(
    "listed",
    ["7.5 8.6;9.0+PTX", "Ampere", "Maxwell;Pascal", "Volta Turing Ada Hopper", "Blackwell", "Ampere+Tegra 9.0a"],
)
def test_as_pytorch_reads_its_list(monkeypatch, listed):
    from torch.utils.cpp_extension import _get_cuda_arch_flags

    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", listed)
    assert set(names(listed).split()) == {flag.rpartition("code=")[2] for flag in _get_cuda_arch_flags()}


@pytest.mark.parametrize(
    "word",
    [
        "",
        " ; ",
        "9",
        "sm_",
        "sm_80a",
        "9.0f",
        "gfx",
        "gfx942:xnack",
        "gfx90a:xnack+:xnack-",
        "8.0.1",
        "compute_80-real",
    ],
)
def test_bad_word(word):
    with pytest.raises(ValueError, match="target"):
        parse_targets(word)


@pytest.mark.parametrize("spelling", [9.0, None, [80]])
def test_not_text(spelling):
    with pytest.raises(TypeError, match="a string or a list of strings"):
        parse_targets(spelling)


def test_native(monkeypatch):
    found = [cards.Card("one", "sm_90"), cards.Card("two", "sm_90")]
    monkeypatch.setattr(cards, "ask_nvidia_driver", lambda: cards.DriverAnswer(0, (13, 0), found))
    monkeypatch.setattr(cards, "amd_cards", list)
    assert names("8.0 native cpu") == "sm_80 sm_90 cpu"
    found.clear()
    with pytest.raises(ValueError, match="'native' needs a GPU"):
        parse_targets("native")


@pytest.mark.parametrize(
    ("name", "toolkit", "advice"),
    [
        ("sm_52", (13, 0), "CUDA 6.5 to 12.9 can"),
        ("sm_52", (12, 9, 41), None),
        ("compute_35", (12, 0), "to 11.8 can"),
        ("sm_90", (11, 8), None),
        ("sm_90a", (11, 8), "CUDA 12.0 or newer can"),
        ("sm_100f", (12, 8), "CUDA 12.9 or newer can"),
        ("sm_99", (13, 0), "no toolkit that frit knows of"),
    ],
)
def test_which_toolkit_can(name, toolkit, advice):
    reason = why_unbuildable(Target("cuda", name), toolkit)
    assert reason is None if advice is None else advice in reason


def test_table_agrees_with_the_installed_toolkit():
    nvcc = find_nvcc().found
    offered = THIS_SYSTEM.run(nvcc.path, "--list-gpu-code").split()
    buildable = {f"sm_{n}" for n in range(30, 130) if not why_unbuildable(Target("cuda", f"sm_{n}"), nvcc.version)}
    assert {"sm_75", "sm_90"} <= buildable <= set(offered)
    with pytest.raises(CompileError, match=r"CUDA 13\.\d+ cannot build sm_52: CUDA 6.5 to 12.9 can"):
        Nvrtc("sm_52")


GB = 1 << 30
SIBLINGS = {f"/sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list": f"{n % 8},{n % 8 + 8}" for n in range(16)}
UNIFIED, FIRST = {"/proc/self/cgroup": "0::/pod/box"}, {"/proc/self/cgroup": "4:memory:/box\n1:cpu:/"}


@pytest.mark.parametrize(
    ("files", "allowed", "jobs"),
    [
        ({}, range(16), 16),
        (SIBLINGS, range(16), 8),
        (SIBLINGS, {0, 8, 1}, 2),
        (UNIFIED | {"/sys/fs/cgroup/pod/cpu.max": "300000 100000"}, range(16), 3),
        ({"/proc/meminfo": "MemFree:  1 kB\nMemAvailable:   5300000 kB\n"}, range(16), 5),
        ({"/proc/meminfo": "MemAvailable:   1 kB\n"}, range(16), 1),
        (UNIFIED | {"/sys/fs/cgroup/pod/box/memory.max": "max\n"}, range(16), 16),
        (
            UNIFIED
            | {"/sys/fs/cgroup/pod/memory.max": f"{8 * GB}\n", "/sys/fs/cgroup/pod/memory.current": f"{7 * GB}\n"}
            | {"/sys/fs/cgroup/pod/memory.stat": f"inactive_file {2 * GB}\nactive_file {GB}\n"},
            range(16),
            4,
        ),
        (FIRST | {"/sys/fs/cgroup/memory/box/memory.limit_in_bytes": f"{6 * GB}\n"}, range(16), 6),
    ],
)
def test_jobs(monkeypatch, files, allowed, jobs):
    monkeypatch.setattr(machine, "_read", lambda path: files.get(path, ""))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(allowed), raising=False)
    monkeypatch.delenv("MAX_JOBS", raising=False)
    assert machine.job_limit(GB) == jobs
    monkeypatch.setenv("MAX_JOBS", "40")
    assert machine.job_limit(GB) == 40
    monkeypatch.setenv("MAX_JOBS", "0")
    with pytest.warns(UserWarning, match="MAX_JOBS must be a positive whole number"):
        assert machine.job_limit(GB) == jobs
