"""The doors put work off, and their composite functions fuse."""

import numpy
import pytest
from numpy_door.oracle import DOORS, assert_values

import frit
from frit._graph.evaluate import is_computed
from frit._records import counts


@pytest.mark.parametrize("door", DOORS)
def test_recording_computes_nothing(quick, door):
    xp = DOORS[door]
    x = xp.array([[1.0, -2.0], [3.0, 4.0]])
    before = counts.interpreted + counts.launches
    y = xp.where(x > 0, x**3, 0.5)[::-1].T - x.std(0)
    y += xp.arange(2)
    y[y < 0] = 0
    described = xp.shape(y), xp.result_type(y), len(y), xp.zeros_like(y).shape
    assert described == ((2, 2), float, 2, (2, 2))
    assert counts.interpreted + counts.launches == before
    assert not is_computed(y)


def test_a_chain_with_in_place_and_masked_steps_is_one_kernel(compiled):
    def chain(xp):
        y = xp.clip(xp.array(numpy.linspace(-2, 2, 64)) * 3, -4, 4)
        y += 1
        y[y < 0] = 0
        return y

    y, before = chain(frit.numpy), counts.launches
    assert_values(y, chain(numpy))
    assert counts.launches == before + 1


@pytest.mark.parametrize("door", DOORS)
def test_bad_numbers_that_are_still_pending_raise_when_read(engine, door):
    xp = DOORS[door]
    x = xp.array([1, 2, 3])
    with pytest.raises(IndexError, match=r"test_laziness\.py"):
        x[x + 1].tolist()
    with pytest.raises(ValueError, match="negative integer powers"):
        (x ** (x - 2)).tolist()


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "float32", "complex64"])
def test_add_at_counts_repeats(engine, dtype):
    totals = frit.numpy.zeros(3, dtype)
    frit.numpy.add.at(totals, [0, 2, 2, 2], frit.numpy.array([1, 1, 0, 1], dtype))
    assert_values(totals, numpy.array([1, 0, 2]).astype(dtype))


def test_a_loop_over_elements_leaves_earlier_results_alone(engine):
    def program(xp):
        a = xp.arange(12.0).reshape(3, 4)
        seen = []
        for turn in range(3):
            seen += [a.copy(), a * 2]
            for i in range(3):
                a[i][turn] = a[i, turn] + a.T[3, i]
                a[::-1][i, -1] += 1
            a += turn
        frozen = xp.broadcast_to(a, a.shape)
        assert frozen[0, 0] == a[0, 0]
        with pytest.raises(ValueError, match="read-only"):
            frozen[0, 0] = 1
        with pytest.raises(IndexError):
            a[3, 0] = 1
        return [each.tolist() for each in (*seen, a)]

    assert program(DOORS["numpy"]) == program(numpy)


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("key", ["[:, none]", "[..., none]", "[None, 1, none, :2]", "[none, ..., none]"])
def test_an_empty_mask_fits_any_axis(quick, door, key):
    def selected(xp):
        return eval(f"a{key}", {"a": xp.ones((2, 3, 4)), "none": xp.zeros(0, bool)}).shape

    assert selected(DOORS[door]) == selected(numpy)


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("key", [1, -1, numpy.uint8(2), (1, 2), (), 3, (0, 4), (0, 0, 0, 0), True, (1, False)], ids=str)
@pytest.mark.parametrize("number", [7, 2.5, 300, 1j], ids=str)
def test_a_number_is_assigned_alike_after_a_write_to_one_element(engine, door, key, number):
    def program(xp):
        a = xp.arange(24, dtype="int8").reshape(3, 4, 2)[:, ::-1]
        before = a + 0
        a[0, 0, 0] = -1
        try:
            a[key] = number
        except (IndexError, OverflowError, TypeError) as error:
            return type(error), a.tolist()
        return before.tolist(), a.tolist()

    assert program(DOORS[door]) == program(numpy)
