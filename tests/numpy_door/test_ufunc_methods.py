"""Folds that go in order. The CPU leaves them to NumPy, so the tables hardly see their kernel; these do."""

import numpy
import pytest
from engines import GPU, using
from numpy_door.oracle import assert_values, check, fallback

import frit.cupy as cp
import frit.numpy as np
from frit.numpy._elementwise import PRIMITIVES

BINARY = sorted(name for name in PRIMITIVES if (getattr(numpy, name).nin, getattr(numpy, name).nout) == (2, 1))


@pytest.fixture(autouse=True)
def no_fallback():
    with fallback("error"):
        yield


@pytest.mark.parametrize("name", BINARY)
def test_each_method_of_each_ufunc(quick, name):
    calls = ("reduce(c)", "accumulate(c, 1)", "reduceat(c, [0, 2, 1], 1)", "outer(c, c[0])", "at(c, [0, 0], c[1])")
    # A power that is one ulp short would be truncated to another integer.
    for dtype in ("float64",) if name == "float_power" else ("bool", "int16", "float64"):
        for call in calls:
            check(cp, f"c = abs(a[:, :3]) // 3 + k[0]; np.{name}.{call}, c", dtype, 16)


@pytest.mark.parametrize(
    ("line", "dtype"),
    [
        ("np.subtract.reduce(f, 1), np.subtract.accumulate(a.T), np.subtract.reduce(a, where=m, initial=1)", "int8"),
        ("np.divide.accumulate(a, 1), np.divide.reduce(t, keepdims=True), np.divide.reduce(e, 1)", "complex64"),
        ("np.add.reduceat(f, [1, 0, 0], 1).copy(), np.add.reduceat(v, [])", "float16"),
        ("np.fmin.at(a.T, i, n[0, :3]), np.fmin.at(v, np.s_[1:], z), np.negative.at(b, (i, i))", "float32"),
        ("np.power.reduce(i)", "int64"),
        ("np.add.reduceat(v, [4])", "float16"),
    ],
)
def test_the_kernel(line, dtype):
    with using(GPU):
        check(np, line, dtype, 4)


def test_long_ranges_fold_in_blocks():
    rng = numpy.random.default_rng(0)
    values, starts = rng.integers(-99, 99, 9000), numpy.array([0, 5, 64, 8990, 130, 130, 4096, 4160, 63])
    bins, expected = rng.integers(0, 3, values.size), numpy.full(4, -1)
    numpy.bitwise_xor.at(expected, bins, values)
    with using(GPU):
        assert_values(np.add.reduceat(np.array(values), starts), numpy.add.reduceat(values, starts))
        found = np.full(4, -1)
        np.bitwise_xor.at(found, np.array(bins), np.array(values))
        assert_values(found, expected)
