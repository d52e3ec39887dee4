"""The files of recordings and bundles, which later releases must go on reading."""

import dataclasses
import errno
import json
import os
import random
import struct
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import numpy
import pytest
from click.testing import CliRunner

from frit._cli.main import main
from frit._compiler import ir
from frit._compiler.pipeline import argument_layout, compile_kernel
from frit._compiler.stored import restored, stored
from frit._runtime.devices import get_device
from frit._toolchain import bundle, bundle_format, recording
from frit._toolchain.bundle_format import FormatError

# Written by the first release that had them. Never write them anew.
GOLDEN = {kind: Path(__file__).parent / "golden" / f"version-1.{kind}" for kind in bundle_format.KINDS}
each_recording = pytest.mark.parametrize("path", sorted(GOLDEN["recording"].parent.glob("*.recording")))
HEADER_BYTES = 60


def read_recording(path):
    entries = recording.read(path)
    with bundle_format.decoding(path, "recording"):
        return [restored(entry["ir"]) for entry in entries if entry["kind"] == "kernel"]


def read_bundle(path):
    opened = bundle.Bundle(path)
    return opened.targets, opened.find("sm_90", "first text"), opened.find("gfx942", "second text")


READERS = {"recording": read_recording, "bundle": read_bundle}
each_kind = pytest.mark.parametrize("kind", READERS)


def test_golden_bundle():
    assert read_bundle(GOLDEN["bundle"]) == ({"gfx942": [304], "sm_90": [114, 132]}, b"first binary", bytes(range(256)))


@each_recording
def test_golden_recording_builds(tmp_path, path):
    command = ["build", str(path), "--targets", "sm_90", "-o", str(tmp_path / "bundle")]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0 and "left out" not in result.output, result.output
    assert bundle.Bundle(tmp_path / "bundle").targets == {"sm_90": [132]}


def test_a_golden_kernel_means_what_it_did():
    kernel = next(kernel for kernel in read_recording(GOLDEN["recording"]) if kernel.name == "jit_greatest")
    cpu, x = get_device("cpu"), -numpy.arange(5, 105, dtype=numpy.float32)
    layout, memory = argument_layout(kernel), cpu.allocate(x.nbytes)
    cpu.upload(memory, 0, x.view(numpy.uint8))
    cpu.launch(
        *cpu.load([compile_kernel(kernel, cpu.target)]), 1, layout.pack(memory.address, memory.address + 16, 100)
    )
    assert cpu.download(memory, 16, 4).view(numpy.float32) == -5


def test_every_field_of_a_kernel_is_stored():
    assert set(stored(ir.Kernel("empty"))) == {field.name for field in dataclasses.fields(ir.Kernel)}


@each_recording
def test_the_ir_survives_storing(path):
    kernels = [entry["ir"] for entry in recording.read(path) if entry["kind"] == "kernel"]
    assert json.loads(json.dumps([stored(restored(each)) for each in kernels])) == kernels


@each_kind
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "is not a frit"),
        (lambda data: b"PK\3\4" + data, "is not a frit"),
        (lambda data: data[:7], "is truncated"),
        (lambda data: data[:-1], "is truncated"),
        (lambda data: data + b"\0", "is damaged"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "is damaged"),
        (lambda data: data[:16] + b"\2" + data[17:], "needs a newer frit: its version is 2"),
    ],
)
def test_a_bad_file_is_named(tmp_path, kind, change, message):
    (path := tmp_path / "file").write_bytes(change(GOLDEN[kind].read_bytes()))
    with pytest.raises(FormatError, match=f"{path} {message}"):
        READERS[kind](path)


def mutated(data, chance):
    place = chance.randrange(min(len(data), chance.choice([2 * HEADER_BYTES, len(data)])))
    return data[:place] + chance.randbytes(chance.randrange(3)) + data[place + chance.choice([0, 1, 2, len(data)]) :]


@each_kind
def test_every_change_of_bytes_is_noticed(tmp_path, kind):
    chance, sound = random.Random(1), GOLDEN[kind].read_bytes()
    for _ in range(500):
        if (data := mutated(sound, chance)) != sound:
            (tmp_path / "file").write_bytes(data)
            with pytest.raises(FormatError):
                READERS[kind](tmp_path / "file")


@each_kind
def test_nonsense_under_a_right_checksum_raises_nothing_else(tmp_path, kind):
    chance, sound, refused = random.Random(2), GOLDEN[kind].read_bytes(), 0
    for _ in range(200):
        body = mutated(sound[HEADER_BYTES:], chance)
        (tmp_path / "file").write_bytes(sound[:20] + struct.pack("<Q", len(body)) + sha256(body).digest() + body)
        try:
            READERS[kind](tmp_path / "file")
        except FormatError:
            refused += 1
    assert refused > 50


def spoiled(data, chance):
    """With one thing in it, at any depth, replaced."""
    if not data or not isinstance(data, list | dict) or chance.random() < 0.1:
        return chance.choice([None, -1, 10**30, 1.5, "", "*int32", "for", [], [[]], {}, True])
    key, copy = chance.choice(list(data) if isinstance(data, dict) else range(len(data))), data.copy()
    copy[key] = spoiled(data[key], chance)
    return copy


@each_kind
def test_nonsense_in_sound_json_raises_nothing_else(tmp_path, kind):
    chance, parts, refused = random.Random(3), bundle_format.read(GOLDEN[kind], kind), 0
    for _ in range(600):
        name = "targets" if kind == "bundle" else chance.choice(list(parts))
        data = spoiled(json.loads(bundle_format.unpacked(parts[name])), chance)
        bundle_format.write(tmp_path / "file", kind, {name: bundle_format.packed(json.dumps(data).encode())})
        try:
            READERS[kind](tmp_path / "file")
        except FormatError:
            refused += 1
    assert refused > 300


def test_many_processes_record_at_once(tmp_path):
    text = """if True:
        import sys
        from frit._toolchain import recording
        for count in range(1, 31):
            recording.add(sys.argv[1], {"kind": "device", "target": sys.argv[2], "processors": count})
    """
    writers = [subprocess.Popen([sys.executable, "-c", text, tmp_path / "file", name]) for name in "abcd"]
    assert [writer.wait(300) for writer in writers] == [0] * 4
    assert len(recording.read(tmp_path / "file")) == 120 and os.listdir(tmp_path) == ["file"]


def test_a_full_disk_leaves_the_recording_as_it_was(tmp_path, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (path := tmp_path / "file").write_bytes(GOLDEN["recording"].read_bytes())
    monkeypatch.setattr(os, "replace", no_space)
    with pytest.raises(RuntimeError, match=r"cannot write the recording .* No space"):
        recording.add(path, {"kind": "device", "target": "cpu", "processors": 77})
    assert path.read_bytes() == GOLDEN["recording"].read_bytes() and os.listdir(tmp_path) == ["file"]


def test_code_for_a_better_processor_is_never_loaded(monkeypatch):
    monkeypatch.setattr(bundle, "buildable_processors", lambda: list(bundle._LEVELS))
    flags = bundle._LEVELS["x86-64-v2"] + " avx avx512f"
    monkeypatch.setattr("frit._toolchain.processor.processor_identity", lambda: flags)
    assert bundle.runnable_processors() == ["x86-64", "x86-64-v2"]
