"""The language keeps addresses and masks in forms from which the compiler can tell that an access may be wide."""

import pytest

import frit.triton as triton
import frit.triton.language as tl
from frit._compiler.language.arguments import ConstantArgument, DescriptorArgument, PointerArgument, ScalarArgument
from frit._compiler.language.entry import lower
from frit._compiler.patterns import find_patterns

ARGUMENTS = {
    "x": PointerArgument("float16", aligned=True),
    "n": ScalarArgument("int32", divisible=True),
    "odd": ScalarArgument("int32"),
    "unit": ConstantArgument(1),
    "descriptor": DescriptorArgument("float16", (8, 64), divisible=True),
}


@triton.jit
def strided(x, n, unit):
    columns = tl.program_id(1) * 64 + tl.arange(0, 64)
    pointers = x + tl.arange(0, 8)[:, None] * n + columns[None, :].to(tl.int64) * unit
    for k in range(n, 0, -64):
        tl.load(pointers, mask=k > columns)
        pointers -= 64 * unit


@triton.jit
def wrapped(x, n):
    tl.load(x + (tl.program_id(0) * 64 + tl.arange(0, 64)) % n)


@triton.jit
def promised(x, odd):
    tl.load(x + tl.max_contiguous(tl.multiple_of((tl.arange(0, 64) + odd) % odd, 64), 64))


@triton.jit
def recast(x, n):
    tl.load(x.to(tl.pointer_type(tl.int16)) + min(n, 128) + tl.arange(0, 64))


@triton.jit
def block_pointer(x, n, odd, unit):
    block = tl.make_block_ptr(x, (odd, n), (n, unit), (odd, 0), (8, 64), (1, 0))
    for _ in range(odd):
        tl.load(block, boundary_check=(0, 1))
        block = tl.advance(block, (0, 64))


@triton.jit
def described(descriptor, odd):
    descriptor.load([odd, odd * 64])


@triton.jit
def shifted(x, odd):
    tl.load(x + odd + tl.arange(0, 64))


def elements_at_once(function):
    kernel = lower(function, [ARGUMENTS[name] for name in function.arg_names], 4, 3, 2, checked=False).kernel
    patterns = find_patterns(kernel)
    (load,) = (op for op in kernel.body.walk() if op.name == "load")
    pointers, mask = (patterns[operand].runs[-1] for operand in load.operands[:2])
    return min(pointers.contiguity, pointers.divisor, mask.constancy)


@pytest.mark.parametrize("function", [strided, wrapped, promised, recast, block_pointer, described])
def test_sixteen_bytes_are_loaded_at_once(function):
    assert elements_at_once(function) == 8


def test_an_unknown_offset_is_not_taken_to_be_aligned():
    assert elements_at_once(shifted) == 1
