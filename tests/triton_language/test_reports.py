"""Printing, asserting and checking accesses at run time."""

import numpy
import pytest
from numpy.testing import assert_array_equal
from triton_language.running import blank, run

import frit.cupy as cp
import frit.triton as triton
import frit.triton.language as tl
from frit._config import settings


@pytest.fixture
def checked(monkeypatch):
    monkeypatch.setattr(settings, "check", True)


def test_device_print(compiled, capsys):
    @triton.jit
    def kernel(x):
        if tl.program_id(1) == 1:
            tl.device_print('"%s\\n é')
            tl.device_print("pair", tl.load(x + tl.arange(0, 2))[None, :], -tl.program_id(0))
        print("bits: ", tl.program_id(0).to(tl.int16) - 1, hex=True)

    run(kernel, (1, 2), numpy.array([1.5, -numpy.inf], "float16"))
    assert capsys.readouterr().out.splitlines() == [
        "pid (0, 0, 0) idx () bits: 0xffff",
        'pid (0, 1, 0) "%s\\n é',
        "pid (0, 1, 0) idx (0, 0) pair: (operand 0) 1.500000",
        "pid (0, 1, 0) idx (0, 1) pair: (operand 0) -inf",
        "pid (0, 1, 0) idx () pair: (operand 1) 0",
        "pid (0, 1, 0) idx () bits: 0xffff",
    ]


def test_too_much_printing_is_cut_short(compiled, capsys):
    @triton.jit
    def kernel():
        tl.device_print("i", tl.arange(0, 1024))

    run(kernel, 300)
    printed = capsys.readouterr()
    assert printed.out.count("\n") == 255 * 1024
    assert "the rest are lost" in printed.err


@triton.jit
def positive(x, n):
    i = tl.program_id(0) * 8 + tl.arange(0, 8)
    a = tl.load(x + i, mask=i < n)
    tl.device_assert(a > 0, "expected a positive number", mask=i < n)
    assert n < 30, "too long"


def test_assertions_count_when_checking(compiled, checked):
    x = numpy.ones(31, "float32")
    run(positive, 4, x, 29)
    with pytest.raises(AssertionError, match=r"kernel positive, program \(0, 0, 0\): assertion failed: too long"):
        run(positive, 4, x, 31)
    x[[17, 28]] = 0
    with pytest.raises(AssertionError, match=r"(?s)program \(2, 0, 0\).*positive number.*test_reports.py:\d+"):
        run(positive, 4, x, 29)


def test_assertions_cost_nothing_otherwise(compiled):
    assert "atomic" not in str(positive[(4,)](cp.zeros(31, "float32"), 31).asm)


@triton.jit
def fetch(pointers, mask):
    return tl.load(pointers, mask)


@triton.jit
def shifted_copy(target, source, n, read_at, write_at):
    i = tl.program_id(1) * 16 + tl.arange(0, 16)
    tl.store(target + write_at + i, fetch(source + read_at + i, i < n), i < n)


def test_an_access_out_of_bounds_is_named_and_not_made(compiled, checked):
    source = numpy.arange(37, dtype="float32")
    assert_array_equal(run(shifted_copy, (1, 3), blank(37), source, 37, 0, 0)[0], source)
    with pytest.raises(IndexError) as caught:
        run(shifted_copy, (1, 3), blank(37), source, 37, 2, 0)
    heading, *lines = str(caught.value).splitlines()
    assert heading == "kernel shifted_copy, program (0, 2, 0): a load is outside the memory of the argument `source`"
    assert lines[3] == f"{__file__}:{fetch.fn.__code__.co_firstlineno + 2}: in fetch"
    with pytest.raises(IndexError, match=r"program \(0, 0, 0\): a store .* `target`"):
        run(shifted_copy, (1, 3), blank(37), source, 37, 0, -(2**30))


def test_checks_follow_pointers_through_loops_and_branches(compiled, checked):
    @triton.jit
    def kernel(a, b, turns, reach):
        source, target = a, b
        for _ in range(turns):
            tl.store(target, tl.load(source) + 1)
            source, target = target, source
        tl.atomic_add((source if turns > 2 else a) + reach, 10)

    assert [x[0] for x in run(kernel, 1, numpy.zeros(1, "int32"), blank(1, "int32"), 3, 0)] == [2, 13]
    with pytest.raises(IndexError, match="an atomic operation is outside the memory of the argument `a` or `b`"):
        run(kernel, 1, blank(1, "int32"), blank(1, "int32"), 3, 1 << 30)
