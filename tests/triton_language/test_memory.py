"""Loads, stores, atomics, block pointers and tensor descriptors."""

import numpy
import pytest
from numpy.testing import assert_array_equal
from triton_language.common import store_rows
from triton_language.running import blank, integers, normal, run

import frit.cupy as cp
import frit.triton as triton
import frit.triton.language as tl
from frit.triton.tools.tensor_descriptor import TensorDescriptor


@pytest.mark.parametrize(("dtype", "warps"), [("bool", 1), ("uint8", 2), ("float16", 4), ("int64", 8)])
def test_masked_loads_and_stores(compiled, dtype, warps):
    @triton.jit
    def kernel(out, copy, x, n):
        i = tl.arange(0, 128)
        plain = tl.load(x + i, mask=i < n, cache_modifier=".cg", eviction_policy="evict_first")
        backward = tl.load(x + n - 1 - i, i < n, 1)
        hinted = tl.load(x + tl.max_contiguous(tl.multiple_of(i % 64, 64), 64))
        grouped = tl.load(tl.multiple_of(x, 16) + tl.max_constancy(i // 4, 4), volatile=True)
        store_rows(out, (plain, backward, hinted, grouped, tl.load(x + i.to(tl.uint8), i < n, other=plain + 1)))
        tl.store(copy + i, 1, mask=i < n)
        tl.debug_barrier()
        tl.store(copy + i, plain, mask=(i < n) & (i % 3 > 0), cache_modifier=".cs")

    x = integers(0, 2 if dtype == "bool" else 99, 101).astype(dtype)
    out, copy, _ = run(kernel, 1, blank((5, 128)), numpy.zeros(104, dtype), x, 101, num_warps=warps)
    i, zeros = numpy.arange(128), numpy.zeros(27)
    assert_array_equal(out, [[*x, *zeros], [*x[::-1], *zeros + 1], x[i % 64], x[i // 4], [*x, *zeros + 1]])
    assert_array_equal(copy, [*numpy.where(i[:101] % 3, x, 1), 0, 0, 0])


@pytest.mark.parametrize("dtype", ["int32", "uint64", "float32", "float64"])
def test_atomics(compiled, dtype):
    @triton.jit
    def kernel(cells, olds, x, n):
        i = tl.program_id(0) * 32 + tl.arange(0, 32)
        a, slots = tl.load(x + i, i < n), cells + i % 4
        tl.atomic_add(slots, a, mask=i < n, sem="relaxed")
        tl.atomic_max(slots + 4, a, i < n, scope="gpu")
        (slots + 8).atomic_min(a, i < n)
        if a.dtype.is_int():
            tl.atomic_and(slots + 12, a | 6, i < n)
            tl.atomic_or(slots + 16, a, i < n)
            tl.atomic_xor(slots + 20, a, i < n)
        before = tl.atomic_xchg(olds + i, a, i < n)
        tl.atomic_cas(olds + i, tl.where(i % 2 == 0, a, a + 1), before + 1)

    x = integers(0 if dtype == "uint64" else -99, 99, 92).astype(dtype)
    if dtype != "uint64":
        x[::4] = -abs(x[::4]) - 1
    first = numpy.repeat(numpy.array([0, x.min(), x.max(), 127, 0, 0], dtype), 4).reshape(6, 4)
    cells, olds, _ = run(kernel, 3, first, blank(96, dtype), x, 92, num_warps=2)
    columns = x.reshape(-1, 4)
    assert_array_equal(cells[:3], [columns.sum(0), columns.max(0), columns.min(0)])
    if x.dtype.kind != "f":
        bits = (
            numpy.bitwise_and.reduce(columns | 6) & 127,
            numpy.bitwise_or.reduce(columns),
            numpy.bitwise_xor.reduce(columns),
        )
        assert_array_equal(cells[3:], bits)
    assert_array_equal(olds[:92], numpy.where(numpy.arange(92) % 2, x, 78))


def test_a_lock_and_a_counter(compiled):
    @triton.jit
    def kernel(total, halves, lock, tickets):
        i = tl.arange(0, 64)
        while tl.atomic_cas(lock, 0, 1) == 1:
            pass
        ticket = tl.load(lock + 1, volatile=True)
        tl.store(total + i, tl.load(total + i) + i)
        tl.debug_barrier()
        tl.atomic_add(lock + 1, 1)
        tl.atomic_xchg(lock, 0)
        tl.store(tickets + tl.program_id(0), ticket)
        tl.atomic_add(halves + i % 2, 0.5)

    arrays = numpy.zeros(64, "int32"), numpy.zeros(2, "float16"), numpy.zeros(2, "int32"), blank(13, "int32")
    total, halves, lock, tickets = run(kernel, 13, *arrays)
    assert_array_equal(total, 13 * numpy.arange(64))
    assert (halves.tolist(), lock.tolist(), sorted(tickets)) == ([208, 208], [0, 13], list(range(13)))


@pytest.mark.parametrize("warps", [1, 4])
def test_block_pointers(compiled, warps):
    @triton.jit
    def kernel(out, padded, x, rows, columns):
        row = tl.program_id(0) * 8
        source = tl.make_block_ptr(x, (rows, columns), (columns, 1), (row, 0), (8, 16), order=(1, 0))
        target = tl.make_block_ptr(out, [columns, rows], [rows, 1], [0, row], [16, 8], [1, 0])
        for _ in range(0, columns, 16):
            block = tl.load(source, boundary_check=(0, 1))
            tl.store(target, block.T.to(target.dtype.element_ty), boundary_check=(0, 1))
            source, target = tl.advance(source, (0, 16)), target.advance([16, 0])
        line = tl.make_block_ptr(x, 5, 1, -2, 8, 0)
        store_rows(padded, (tl.load(line, boundary_check=0, padding_option="nan"), tl.load(line, boundary_check=[0])))

    x = normal((19, 37))
    out, padded, _ = run(kernel, 3, blank((37, 19), "float16"), blank((2, 8)), x, 19, 37, num_warps=warps)
    assert_array_equal(out, x.T.astype("float16"))
    assert_array_equal(padded, [[fill, fill, *x[0, :5], fill] for fill in (numpy.nan, 0)])


def test_tensor_descriptors(compiled):
    @triton.jit
    def kernel(out, picked, source, x, rows, columns):
        corner = [tl.program_id(0) * source.block_shape[0], tl.program_id(1) * 16]
        target = tl.make_tensor_descriptor(out, [rows, columns], [columns, 1], source.block_shape)
        block = source.load(corner).to(target.dtype)
        tl.store_tensor_descriptor(target, corner, block)
        tl.debug_barrier()
        target.atomic_add(corner, tl.load_tensor_descriptor(source, corner))
        lines = tl.make_tensor_descriptor(x, source.shape, [columns, 1], [1, 16], padding_option="nan")
        chosen = lines.gather(tl.arange(0, 8) * 3, 24)
        tl.make_tensor_descriptor(picked, [8, 16], [16, 1], [1, 16]).scatter(chosen, 7 - tl.arange(0, 8), 0)

    x = normal((19, 36))
    source = TensorDescriptor.from_tensor(cp.array(x), [8, 16])
    out, picked, _ = run(kernel, (3, 3), blank((19, 36)), blank((8, 16)), source, x, 19, 36)
    assert_array_equal(out, 2 * x)
    assert_array_equal(picked[::-1], numpy.pad(x, [(0, 5), (0, 4)], constant_values=numpy.nan)[::3, 24:])


def test_programs_pass_values_on_through_flags(compiled):
    @triton.jit
    def kernel(sums, flags):
        own, i = tl.program_id(0), tl.arange(0, 8)
        seen = tl.load(flags + i, mask=i < own, other=1, volatile=True)
        while tl.min(seen) == 0:
            seen = tl.load(flags + i, mask=i < own, other=1, volatile=True)
        before = tl.load(sums + (own - 1) * 8 + i, mask=own > 0, other=0, cache_modifier=".cv")
        tl.store(sums + own * 8 + i, before + i, cache_modifier=".wt")
        tl.debug_barrier()
        tl.store(flags + own, 1, cache_modifier=".wt")

    sums, _ = run(kernel, 8, blank((8, 8), "int32"), numpy.zeros(8, "int32"))
    assert_array_equal(sums, numpy.outer(range(1, 9), range(8)))
