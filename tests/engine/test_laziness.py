"""Promise 1: results are those of running each operation at once, in program order."""

import re
import sys

import numpy as np
import pytest
from engine.support import assert_same, counting, host, whole_numbers

import frit
import frit.cupy as cp
import frit.numpy as fnp

# Below and above the size from which a write on the CPU is a kernel, and a buffer is taken over.
SIZES = [12, 300_000]

pytestmark = pytest.mark.usefixtures("engine")


def read_then_write(xp, x):
    y = 2 * x
    x[0:1] = 0
    return y, x


def write_through_a_view_of_a_pending_value(xp, x):
    y = x + 1
    z, half = y * 2, y[::2]
    half += 5
    return z, y, half


def copies_part_at_a_write(xp, x):
    first, second = x.copy(), x.copy()
    first[1] = 9
    x[2:] = 7
    return second, first, x


def assigning_all_of_an_array_copies_it(xp, x):
    y = xp.zeros_like(x)
    y[...] = x
    x[3] = 9
    y[4] = 8
    return x, y


def shifts(xp, x):
    x[1:] += x[:-1]
    x[:-1] -= x[1:]
    return (x,)


def reversal(xp, x):
    x[1:] = x[:0:-1]
    return (x,)


def swap_of_columns(xp, x):
    table = x.reshape(-1, 3)
    table[:, 0], table[:, 1] = table[:, 1], table[:, 0]
    return (x,)


def rows_less_their_own_first_element(xp, x):
    table = x.reshape(4, -1)
    table[1:] -= table[1:, :1]
    return (x,)


def write_through_another_dtype(xp, x):
    before = x + 0
    x.view("uint8")[3::8] ^= 0x80
    return before, x


def a_recipe_outlives_a_write_to_its_input(xp, x):
    doubled = x * 2
    total = doubled.reshape(4, -1).sum(1)
    host(total)
    x[1:] = 1
    return doubled, total


def repeated_positions_keep_the_last_value(xp, x):
    x[xp.arange(x.size) % 5] = xp.arange(x.size, dtype=x.dtype)
    return (x,)


def scatter_of_its_own_rows(xp, x):
    table = x.reshape(4, -1)
    source = table[::-1]
    table[xp.arange(4)] = source.copy() if xp is np else source  # Not every NumPy looks for this overlap.
    return (x,)


def gather_into_its_own_column(xp, x):
    column = x.reshape(-1, 3)[:, 1]
    column[...] = x[xp.array(np.arange(x.size)[-2::-3])]
    return (x,)


def indices_are_read_at_the_call(xp, x):
    positions = xp.arange(x.size)[::-1].copy()
    picked = x[positions]
    positions[1:] = 0
    return (picked,)


PROGRAMS = [
    read_then_write,
    write_through_a_view_of_a_pending_value,
    copies_part_at_a_write,
    assigning_all_of_an_array_copies_it,
    shifts,
    reversal,
    swap_of_columns,
    rows_less_their_own_first_element,
    write_through_another_dtype,
    a_recipe_outlives_a_write_to_its_input,
    repeated_positions_keep_the_last_value,
    scatter_of_its_own_rows,
    gather_into_its_own_column,
    indices_are_read_at_the_call,
]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("size", SIZES)
def test_views_and_writes(program, size):
    x = whole_numbers(size, most=100)
    for result, wanted in zip(program(fnp, fnp.array(x)), program(np, x), strict=True):
        assert_same(result, wanted)


def test_an_assignment_reads_all_of_an_overlapping_source_first():
    """NumPy's own does not, for vectors with different steps. frit's must not depend on whether it is compiled."""
    spread, packed = fnp.arange(8), fnp.arange(8)
    spread[::2] = spread[:4]
    packed[1:5] = packed[::2]
    assert (spread.tolist(), packed.tolist()) == ([0, 1, 1, 3, 2, 5, 3, 7], [0, 0, 2, 4, 6, 5, 6, 7])


def test_a_gather_does_not_store_over_its_own_indices(monkeypatch):
    """In a small kernel on a GPU, spare threads repeat the loads of others, and would follow a result as an index."""
    monkeypatch.setattr("frit._fusion.buffers.DONATED_BYTES", 0)
    chosen = cp.array([10**12] * 13)[cp.arange(13) == 5]
    assert_same(chosen, np.array([10**12]))


@pytest.mark.parametrize("xp", [fnp, cp], ids=["numpy", "cupy"])
@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, "a + a.T"),
        (ValueError, "a @ a"),
        (ValueError, "a.reshape(4)"),
        (ValueError, "a.__setitem__(..., a.T)"),
        (ValueError, "xp.concatenate([a, a.T])"),
        (np.exceptions.AxisError, "a.sum(2)"),
        (IndexError, "a[2]"),
        (TypeError, "a << 1"),
        (TypeError, "a.astype('int8').__iadd__(a)"),
        (OverflowError, "a.astype('int8') + 300"),
    ],
)
def test_shape_and_dtype_errors_are_raised_at_the_call(xp, error, call):
    a = xp.ones((2, 3)) * 2
    with counting() as spent, pytest.raises(error):
        eval(call, {"xp": xp, "a": a})
    assert spent.launches == spent.interpreted == 0


def next_line():
    return re.escape(f"{__file__}:{sys._getframe(1).f_lineno + 1}")


@pytest.mark.parametrize("bad", [5, -6, 2**40, -(2**63)])
def test_a_bad_index_names_its_line_by_the_next_synchronisation(bad):
    a, positions = cp.arange(5.0), cp.array([1, bad, 2]) + 0
    with pytest.raises(IndexError, match=f"index {bad} is out of bounds for axis 0 with size 5") as caught:
        line = next_line()
        picked = a[positions]
        picked = picked + 1
        frit.synchronize()
    assert re.search(line, str(caught.value))
    frit.synchronize()
    assert_same(a + 1, np.arange(1.0, 6.0))


def test_a_bad_index_is_raised_by_a_read_that_depends_on_it():
    total = cp.arange(5.0)[cp.array([1, 7]) + 0].sum()
    with pytest.raises(IndexError, match="index 7"):
        float(total)


def test_an_unsigned_index_is_checked_whole():
    with pytest.raises(IndexError):
        host(cp.arange(5.0)[cp.array([2**32 + 1], "uint64") + 0])


@pytest.mark.parametrize("bad", [4, -5, 2**40])
def test_a_bad_write_touches_nothing_outside_its_positions(bad):
    whole = cp.zeros(12)
    with pytest.raises(IndexError, match=f"index {bad} is out of bounds") as caught:
        line = next_line()
        whole[4:8][cp.array([1, bad]) + 0] = cp.array([1.0, 2.0])
        frit.synchronize()
    assert re.search(line, str(caught.value))
    assert not np.delete(host(whole), 5).any()
