"""The builder, the verifier, the passes and the text form."""

import pytest

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Builder
from frit._compiler.passes.dead_code import remove_dead_code
from frit._compiler.text import text_of
from frit._compiler.verify import MalformedKernelError, verify


@pytest.fixture
def builder():
    return Builder("k")


def test_text_form_without_dead_code(builder):
    pointer = builder.parameter(ir.Pointer(dtypes.int32))
    lanes = builder.arange(4, dtypes.int32)
    builder.load(pointer.offset(lanes * 3))
    builder.store(pointer.offset(lanes), lanes)
    remove_dead_code(builder.kernel)
    assert text_of(builder.kernel) == (
        "kernel k(%0: *int32):\n"
        "  %1: int32[4] = arange\n"
        "  %2: *int32[4] = broadcast %0\n"
        "  %3: bool = constant<True>\n"
        "  %4: bool[4] = broadcast %3\n"
        "  %5: *int32[4] = offset %2, %1\n"
        "  store %5, %4, %1\n"
    )


def test_equal_values_are_written_once_but_a_store_ends_a_loads_life(builder):
    pointer = builder.parameter(ir.Pointer(dtypes.float32))
    first = builder.load(pointer)
    assert builder.load(pointer) + 1 is first + 1
    assert first.like(0.0) is not first.like(-0.0)
    builder.store(pointer, first + 1)
    assert builder.load(pointer) is not first


@pytest.mark.parametrize(
    ("write", "problem"),
    [
        (lambda b: b.arange(3, dtypes.int32), "not a power of two"),
        (lambda b: b.arange(4, dtypes.int32) + b.arange(4, dtypes.int64), "one type"),
        (lambda b: b.arange(4, dtypes.int32) + b.arange(8, dtypes.int32), "stretches an axis"),
        (lambda b: b.arange(4, dtypes.int32).call("exp"), "floating-point"),
        (lambda b: -b.constant(1, dtypes.float16), "half type"),
        (lambda b: b.arange(4, dtypes.int32).reshape((8,)), "changes the size"),
        (lambda b: b.store(b.parameter(ir.Pointer(dtypes.int8)), b.program_id()), "type pointed to"),
        (lambda b: b.loop(b.program_id(), 2, 1, [b.program_id()], lambda i, _: [i.to(dtypes.int64)]), "carried"),
    ],
)
def test_the_verifier_names_the_problem(builder, write, problem):
    write(builder)
    with pytest.raises(MalformedKernelError, match=problem):
        verify(builder.kernel)


def test_a_value_cannot_leave_its_loop(builder):
    inside = []
    builder.loop(builder.program_id(), 2, 1, [], lambda counter, _: inside.append(counter + 1) or [])
    verify(builder.kernel)
    inside[0].call("neg")
    with pytest.raises(MalformedKernelError, match="not in scope"):
        verify(builder.kernel)
