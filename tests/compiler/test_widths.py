"""Wide accesses, in the machine code's own terms. Losing one changes no result, so nothing else would notice."""

import re
import textwrap

import pytest
from cuda.bindings import nvrtc
from disassembly import amd_assembly
from engines import using

import frit
import frit.cupy as cp
from frit._runtime.choosing import default_device

AMD_BYTES = {"dword": 4, "dwordx2": 8, "dwordx4": 16, "b32": 4, "b64": 8, "b128": 16}
PROGRAMS = {
    "add": lambda x: x + x[::-1],
    "transposed add": lambda x: x + x.T,
    "row sums": lambda x: x.sum(1),
    "column sums": lambda x: x.sum(0),
    "centred rows": lambda x: x - x.max(1, keepdims=True),
    "running sums": lambda x: x.cumsum(1),
}


def ptx_of(text):
    _, program = nvrtc.nvrtcCreateProgram(text.encode(), b"k", 0, [], [])
    assert not nvrtc.nvrtcCompileProgram(program, 1, [b"-arch=compute_90"])[0]
    ptx = bytes(nvrtc.nvrtcGetPTXSize(program)[1])
    nvrtc.nvrtcGetPTX(program, ptx)
    return ptx.decode()


def load_bytes(array):
    """Of each load in the first kernel."""
    text, target = frit.explain(array).split("\n2. ")[0], default_device().target
    text = textwrap.dedent(text[text.index("   #ifndef") :])
    if target.language == "hip":
        return {AMD_BYTES[kind] for kind in re.findall(r"(?:global|flat)_load_(\w+)", amd_assembly(text, target.name))}
    loads = re.findall(r"ld\.global\.(?:v(\d)\.)?[a-z](\d+)", ptx_of(text))
    return {int(count or 1) * int(bits) // 8 for count, bits in loads}


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_aligned_rows_are_read_sixteen_bytes_at_a_time(name, dtype):
    # A thread's neighbours are as many as its widest access holds, and partial sums of halves are float32.
    expected = 8 if (name, dtype) == ("column sums", "float16") else 16
    with using("sim"):
        assert load_bytes(PROGRAMS[name](cp.empty((1024, 1024), dtype))) == {expected}


def test_a_misaligned_view_is_not():
    with using("sim"):
        assert load_bytes(cp.empty(1 << 20, "float32")[1:] * 2) == {4}
