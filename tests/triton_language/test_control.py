"""Branches, loops, calls, tuples and the names that a kernel takes from outside."""

import math
import runpy
from collections import namedtuple

import numpy
import pytest
from numpy.testing import assert_array_equal
from triton_language.common import store_rows
from triton_language.running import blank, integers, run

import frit.cupy as cp
import frit.triton as triton
import frit.triton.language as tl

Span = namedtuple("Span", "low high")
FACTOR = tl.constexpr(3)


def test_loops_count_as_pythons(compiled):
    @triton.jit
    def kernel(out, bounds):
        place = tl.program_id(0)
        start, stop, step = (tl.load(bounds + 3 * place + i) for i in range(3))
        any_step, down, up, unrolled = 0, 0, 0, 0
        for i in range(start, stop, step):
            any_step = any_step * 3 + i
        for i in tl.range(start, stop, -2, num_stages=2):
            down = down * 3 + i
        for i in range(stop):
            for j in range(i, start):
                up += i * j
        for i in tl.static_range(5, 0, -2):
            unrolled = unrolled * start + tl.sum(tl.arange(0, 2**i))
        store_rows(out + 4 * place, (any_step, down, up, unrolled))

    def folded(numbers, factor=3):
        return sum(number * factor**power for power, number in enumerate(reversed(numbers)))

    cases = [(0, 10, 3), (10, 0, -3), (9, 4, -1), (5, 5, 2), (7, 2, 1), (2, 7, -1), (-3, -11, -4), (-4, 5, 9)]
    out, _ = run(kernel, len(cases), blank((len(cases), 4), "int32"), numpy.array(cases, "int32"))
    for row, (start, stop, step) in zip(out.tolist(), cases):
        up = sum(i * j for i in range(stop) for j in range(i, start))
        assert row == [
            folded(range(start, stop, step)),
            folded(range(start, stop, -2)),
            up,
            folded([496, 28, 1], start),
        ]


@pytest.mark.parametrize("warps", [1, 4])
def test_loops_carry_tiles_pointers_and_tuples(compiled, warps):
    @triton.jit
    def kernel(out, x, n, BLOCK: tl.constexpr, SKIP: tl.constexpr):
        i = tl.arange(0, BLOCK)
        pointers, left = x + i, n
        totals = tl.zeros([BLOCK], tl.int32), Span(tl.full([BLOCK], 999, tl.int32), 0)
        while left > 0:
            a = tl.load(pointers, mask=i < left, other=500)
            if SKIP:
                BLOCK = 1
            totals = totals[0] + tl.where(i < left, a, 0), Span(tl.minimum(totals[1].low, a), totals[1].high + 1)
            pointers += BLOCK
            left -= BLOCK
        first, second = 0, 1
        for _ in range(totals[1].high):
            first, second = second, first + second
        store_rows(out, (tl.sum(totals[0]), tl.min(totals[1].low), first, tl.max(tl.arange(0, BLOCK))))

    x = integers(0, 500, 611)
    out, _ = run(kernel, 1, blank(4, "int32"), x, 611, 64, False, num_warps=warps)
    assert out.tolist() == [x.sum(), x.min(), 55, 63]


@triton.jit
def classify(n, tile, bonus=10, *, NEGATE: tl.constexpr = False):
    if NEGATE:
        return -n, -tile
    for limit in tl.static_range(1, 3):
        if n < 2 * limit:
            return limit, tile + limit
    if n == 4:
        tile *= 2
    elif n % 2 and n != 7:
        if n > 8:
            return 9, tile * 0
        tile += bonus
    return n, tile


def test_branches_and_early_returns(compiled):
    @triton.jit
    def kernel(out, x, last):
        n, i = tl.program_id(0), tl.arange(0, 32)
        if n > last:
            return
        kind, tile = classify(n, i, bonus=100)
        _, negated = classify(tile=i, n=n, NEGATE=True)
        extra = tl.load(x + n) if n < 3 else -1
        if not 2 <= n < 6:
            shift = 1000
            tl.store(out + 352 + n, 5)
        else:
            shift = n
        tl.store(out + n * 32 + i, kind * 10000 + tile + negated + extra + shift)

    out, _ = run(kernel, 11, blank((12, 32), "int32"), numpy.array([3, 4, 5], "int32"), 9, num_warps=2)
    i = numpy.arange(32)
    sides = [(1, i + 1)] * 2 + [(2, i + 2)] * 2 + [(4, 2 * i), (5, i + 100), (6, i), (7, i), (8, i), (9, 0 * i)]
    for n, (kind, tile) in enumerate(sides):
        assert_array_equal(out[n], kind * 10000 + tile - i + (n + 3 if n < 3 else -1) + (n if 2 <= n < 6 else 1000))
    assert (out[10] == 77).all()
    assert out[11, :11].tolist() == [5, 5, 77, 77, 77, 77, 5, 5, 5, 5, 77]


@triton.constexpr_function
def log2(n):
    return n.bit_length() - 1


@triton.jit
def power(x, N: tl.constexpr):
    return x if N == 1 else x * power(x, N - 1)


def test_compile_time_python(compiled, capsys):
    offset = 40

    @triton.jit
    def kernel(out, pair, absent, apply: tl.constexpr, MODE: "tl.constexpr", N: tl.constexpr = 8):
        """A docstring."""
        WIDE: tl.constexpr = triton.next_power_of_2(N + 1) if MODE in ("wide", "wider") else N
        pointer, number = pair
        tl.static_print(f"{MODE!r} {WIDE:03} {pointer.dtype.element_ty}", tl.arange(0, N))
        tl.static_assert(isinstance(number, tl.tensor) and isinstance(N, tl.constexpr) and isinstance(pair, tl.tuple))
        squares = [k * k for k in range(N) if k % 2 for _ in (0,)]
        if absent is not None and tl.load(absent) > 0:
            undefined_name()  # noqa: F821
        numbers = WIDE, log2(WIDE), squares[-1], len(squares[1:]), FACTOR * offset, FACTOR.value, int(math.sqrt(N + 1))
        values = (*numbers, apply(number, 3), tl.load(pointer), MODE.startswith("w"), N.to(tl.int64) << 33)
        for place, value in enumerate(values):
            tl.store(out + place, value)

    (out,) = run(kernel, 1, blank(11, "int64"), (cp.array([6], "int16"), 5), None, power, "wide")
    assert out.tolist() == [16, 4, 49, 3, 120, 3, 3, 125, 6, 1, 8 << 33]
    assert capsys.readouterr().out == "'wide' 016 int16 int32[8]\n"


def test_a_changed_global_closure_or_attribute_is_seen(compiled, monkeypatch):
    class Settings:
        shift = 1

    @triton.jit
    def kernel(out):
        tl.store(out, FACTOR * scale + Settings.shift)

    def result():
        return run(kernel, 1, blank(1, "int32"))[0][0]

    scale = 10
    assert result() == 31
    scale = 20
    assert result() == 61
    monkeypatch.setitem(globals(), "FACTOR", tl.constexpr(4))
    assert result() == 81
    Settings.shift = 2
    assert result() == 82


def test_names_never_reach_the_generated_source(compiled):
    @triton.jit
    def main(int, größe):
        tl.store(int, größe)

    @triton.jit
    def ядро(exp, while_):
        main(exp, while_ + 1)

    assert [run(kernel, 1, blank(1), 5)[0][0] for kernel in (main, ядро)] == [5, 6]


def test_the_source_is_that_of_the_definition(compiled, tmp_path):
    file = tmp_path / "program.py"
    kernels = []
    for number in (1, 22):
        file.write_text(f"@triton.jit\ndef kernel(out):\n    tl.store(out, {number})\n")
        kernels.append(runpy.run_path(str(file), {"triton": triton, "tl": tl})["kernel"])
    file.unlink()
    assert [run(kernel, 1, blank(1))[0][0] for kernel in kernels] == [1, 22]
