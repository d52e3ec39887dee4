"""What a user reads when a kernel cannot be compiled."""

import runpy
import textwrap

import pytest
from engines import using
from triton_language.running import blank, run

import frit.triton as triton
import frit.triton.language as tl
from frit.triton.compiler.errors import CompilationError, CompileTimeAssertionFailure

PROGRAM = """
import frit.triton as triton
import frit.triton.language as tl
from frit.triton.language.extra import libdevice

TABLE = [1, 2]

def plain(x):
    return x

@triton.jit
def widening(a, b):
    return a.to(tl.int64)

@triton.jit
def kernel(x, n):
    i = tl.arange(0, 16)
"""
MISTAKES = {
    "y = nowhere + 1": "the name `nowhere` is not defined",
    "tl.nothing(i)": "has no `nothing`",
    "libdevice.j0(1.0)": "no math function `j0`",
    "libdevice.tanh(1.0, 2.0)": "tanh takes 1 operands, got 2",
    "i.nothing": "no attribute 'nothing'",
    "tl.arange(0, 100)": "arange's range must be a power of 2, got 0 to 100",
    "tl.arange(0, n)": "expected a constexpr, got a run-time value of type int32",
    "tl.zeros([3, 4], tl.float32)": "must be a power of 2, got the shape [3, 4]",
    "tl.arange(0, 1 << 21)": "has 2097152 elements, and the limit is 1048576",
    "tl.arange(0, 2048)[:, None] + tl.arange(0, 1024)": "the limit is 1048576",
    "i + tl.arange(0, 8)": "the shapes [16] and [8] cannot be broadcast",
    "i.reshape(4, 8)": "cannot reshape [16] to [4, 8]",
    "i[0]": "can only be indexed with None and `:`",
    "x[0] = 1": "write memory with tl.store",
    "a, b = i": "cannot unpack",
    "a, b = 1, 2, 3": "expected 2 values to unpack, got 3",
    "tl.sum(i, 1)": "the axis 1 is out of range",
    "i // i.to(tl.uint32)": "integers of one signedness",
    "i.to(tl.uint8) + 256": "256 is out of range for uint8",
    "tl.load(x) // 2": "// expected integers, got fp32",
    "x * 2": "an integer can be added to a pointer",
    "tl.exp(i)": "exp expected floating-point numbers, got int32",
    "i.to(tl.float64, bitcast=True)": "their widths differ",
    "i.to(tl.float8e4b15)": "no numbers of type fp8e4b15",
    "tl.load(n)": "expected a pointer",
    "tl.load(x + i, mask=i)": "a mask must be boolean",
    "tl.load(x, other=1)": "`other` needs a `mask`",
    "tl.load(x, cache_modifier='.zz')": "cache_modifier must be one of",
    "tl.load(x, colour=1)": "unexpected keyword argument 'colour'",
    "tl.store(x, i)": "got a mask or values of shape [16]",
    "tl.atomic_or(x, 1)": "atomic_or is not offered for fp32",
    "tl.program_id(3)": "axis must be one of 0, 1, 2; got 3",
    "tl.dot(i[:, None], i[:, None])": "got [16, 1] and [16, 1]",
    "tl.dot(i[:, None] * 1.0, i[None, :].to(tl.float16))": "got fp32 and fp16",
    "tl.dot(i[:, None] * 1.0, i[None, :] * 1.0, out_dtype=tl.bfloat16)": "dot cannot give bfloat16",
    "tl.reduce(i, 0, widening)": "must return int32, got int64",
    "tl.inline_asm_elementwise('mov.u32 $0, %smid;', '=r', [], tl.int32, True, 1)": "a single instruction, one of",
    "plain(i)": "plain is given tensors, so it must be decorated with @triton.jit",
    "widening(i)": "widening(): missing a required argument: 'b'",
    "kernel(x, n)": "nested more than 32 deep",
    "TABLE[0]": "`TABLE` is of type list",
    "f = lambda: 0": "an expression of the kind Lambda",
    "if i > 0: pass": "a condition must be a scalar",
    "if n > 0: y = 1\ny": "`y` is set on only one side",
    "if n > 0: i = 1.0\ni": "`i` is a tensor of type fp32 on one side of a run-time `if` and a tensor of",
    "for k in range(n): y = 1\ny": "`y` is set only inside a loop",
    "for k in range(n): break": "a statement of the kind Break",
    "for k in range(n): return": "cannot `return` from inside a run-time loop",
    "for k in range(0, n, 0): pass": "must not be zero",
    "for k in range(1.5): pass": "must be scalar integers",
    "y = 0\nfor k in range(n): y += 0.5": "`y` is a tensor of type int32 before the loop and a tensor of type fp32",
    "while n > 0: n += i": "must keep its type and shape",
}


@pytest.fixture(autouse=True)
def on_the_cpu():
    with using("always"):
        yield


@pytest.mark.parametrize("body", MISTAKES)
def test_a_mistake_is_explained_at_its_line(tmp_path, body):
    file = tmp_path / "program.py"
    file.write_text(PROGRAM + textwrap.indent(body, "    ") + "\n")
    with pytest.raises(CompilationError) as caught:
        run(runpy.run_path(str(file))["kernel"], 1, blank(16), 5)
    assert MISTAKES[body] in caught.value.error_message
    assert f"{file}:{(PROGRAM + body).count(chr(10)) + 1}: in kernel" in str(caught.value)


def test_the_caret_is_shown_through_nested_calls():
    @triton.jit
    def inner(größe):
        return größe + missing  # noqa: F821

    @triton.jit
    def outer(x):
        tl.store(x, inner(1))

    with pytest.raises(CompilationError) as caught:
        run(outer, 1, blank(1))
    line = inner.fn.__code__.co_firstlineno
    assert str(caught.value).splitlines()[1:] == [
        f"{__file__}:{line + 6}: in outer",
        "    tl.store(x, inner(1))",
        "                ^",
        f"{__file__}:{line + 2}: in inner",
        "    return größe + missing  # noqa: F821",
        "                   ^",
        "the name `missing` is not defined",
    ]


def test_static_assert():
    @triton.jit
    def kernel(N: tl.constexpr):
        tl.static_assert(N % 2 == 0, f"N must be even, got {N}")

    with pytest.raises(CompileTimeAssertionFailure, match="N must be even, got 3"):
        run(kernel, 1, 3)


def test_the_library_needs_a_kernel():
    with pytest.raises(ValueError, match=r"only be called inside a @triton\.jit function"):
        tl.arange(0, 4)
