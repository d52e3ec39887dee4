"""Making tiles and moving their elements."""

import numpy
import pytest
from numpy.testing import assert_array_equal
from triton_language.common import load_block, store_rows
from triton_language.running import blank, integers, normal, run

import frit.triton as triton
import frit.triton.language as tl


@pytest.mark.parametrize("warps", [1, 4])
def test_views(compiled, warps):
    @triton.jit
    def kernel(out, x):
        a = load_block(x, 8, 16)
        row, column = tl.arange(16, 32), tl.arange(0, 8)
        even, odd = tl.split(a.reshape(8, 8, 2))
        turned = a.T, tl.trans(a, 1, 0), tl.permute(a.reshape(2, 4, 16), (2, 0, 1)), tl.view(a, [4, 32])
        joined = tl.join(odd, even), tl.interleave(odd, even), tl.cat(odd.ravel(), even.ravel(), can_reorder=True)
        spread = a + row, column[:, None] * row[None, :], tl.broadcast_to(tl.expand_dims(column, -1), 8, 16)
        filled = tl.full((8, 16), tl.sum(row), tl.float16), tl.zeros_like(a), tl.broadcast(row, a)[0]
        tl.static_assert(tl.expand_dims(a, (0, 3)).shape == [1, 8, 16, 1] and tl.join(1, 2).shape == (2,))
        store_rows(out, turned + joined + spread + filled)

    a = normal((8, 16))
    out, _ = run(kernel, 1, blank((13, 128)), a, num_warps=warps)
    row, column, even, odd = numpy.arange(16, 32, dtype="f4"), numpy.arange(8)[:, None], a[:, ::2], a[:, 1::2]
    expected = [a.T, a.T, a.reshape(2, 4, 16).transpose(2, 0, 1), a, *[numpy.stack([odd, even], -1)] * 2]
    expected += [
        numpy.concatenate([odd, even]),
        a + row,
        column * row,
        column + 0 * a,
        row.sum() + 0 * a,
        0 * a,
        row + 0 * a,
    ]
    assert_array_equal(out, [each.ravel() for each in expected])


@pytest.mark.parametrize(("dtype", "warps"), [("float32", 2), ("float16", 4), ("int8", 1), ("uint64", 1)])
def test_sort_and_flip(compiled, dtype, warps):
    @triton.jit
    def kernel(out, best, x):
        a = load_block(x, 4, 16)
        rising = tl.sort(a)
        bitonic = tl.where(tl.arange(0, 16) < 8, rising, tl.flip(rising, 1))
        store_rows(out, (rising, a.sort(0, descending=True), tl.flip(a, 0), a.flip(), tl.bitonic_merge(bitonic)))
        store_rows(best, (tl.topk(a, 4),))

    a = integers(0, 2**64, (4, 16), dtype) if dtype == "uint64" else (normal((4, 16)) * 30).astype(dtype)
    out, best, _ = run(kernel, 1, blank((5, 4, 16), dtype), blank((4, 4), dtype), a, num_warps=warps)
    rising = numpy.sort(a)
    assert_array_equal(out, [rising, numpy.sort(a, 0)[::-1], a[::-1], a[:, ::-1], rising[:, :8].repeat(2, 1)])
    assert_array_equal(best, rising[:, :-5:-1])


def test_gather_and_histogram(compiled):
    @triton.jit
    def kernel(out, counts, x, index, n):
        a, i = load_block(x, 8, 16), load_block(index, 128)
        store_rows(
            out, (tl.gather(a, i.reshape(8, 16), 1), a.gather(i.reshape(8, 16) % 8, 0), tl.gather(a.ravel(), i * 7, 0))
        )
        store_rows(counts, (tl.histogram(i, 8), tl.histogram(i, 8, mask=tl.arange(0, 128) < n)))

    a, i = normal((8, 16)), integers(0, 16, (8, 16))
    out, counts, *_ = run(kernel, 1, blank((3, 8, 16)), blank((2, 8), "int32"), a, i, 77, num_warps=2)
    assert_array_equal(out, [numpy.take_along_axis(a, i, 1), numpy.take_along_axis(a, i % 8, 0), a.ravel()[i * 7]])
    assert_array_equal(counts, [numpy.bincount(i.ravel()[:n], minlength=16)[:8] for n in (128, 77)])


@pytest.mark.parametrize("grid", [(5,), (3, 2), (3, 2, 5)])
def test_program_ids(compiled, grid):
    @triton.jit
    def kernel(out):
        x, y, z = tl.program_id(0), tl.program_id(axis=1), tl.program_id(2)
        place = (x * tl.num_programs(1) + y) * tl.num_programs(2) + z
        store_rows(out + 4 * place, (x, y, z, tl.num_programs(0)))

    extents = (*grid, 1, 1)[:3]
    (out,) = run(kernel, grid, blank((numpy.prod(grid), 4), "int32"))
    assert out.tolist() == [[*place, grid[0]] for place in numpy.ndindex(extents)]


def test_swizzle2d(compiled):
    @triton.jit
    def kernel(out, rows, columns):
        i, j = tl.program_id(0), tl.program_id(1)
        new_i, new_j = tl.swizzle2d(i, j, rows, columns, 2)
        tl.store(out + new_i * columns + new_j, i * columns + j)

    assert run(kernel, (3, 3), blank((3, 3), "int32"), 3, 3)[0].tolist() == [[0, 2, 4], [1, 3, 5], [6, 7, 8]]
