"""`cupy.vectorize` turns what it can into array operations, and leaves the rest to NumPy."""

import math
import random

import numpy
import pytest
from numpy_door.oracle import assert_values, fallback

import frit
import frit.cupy as cp
import frit.numpy as np

LIMIT = 1.5
X, Y = numpy.linspace(-3, 3, 12).reshape(3, 4), numpy.array([0.5, -2, 1, 3])


def huber(x, y):
    size = abs(x - y)
    if size <= LIMIT:
        return size**2 / 2
    return LIMIT * (size - LIMIT / 2)


def in_a_loop(x, y):
    total = x
    for power in range(3):
        total += y**power if x > power else -1
    return total + x


FUNCTIONS = [
    huber,
    in_a_loop,
    lambda x, y: max(x, y, 0.0) + min(x, 1.0),
    lambda x, y: math.hypot(x, y) if x > 0 and not y < 0 else math.sin(math.pi * x),
    lambda x, y: numpy.exp(x) + numpy.float32(y) + int(x) + 2 * huber(y, x),
    lambda x, y: (x + y, 0 < x < y),
    lambda x, y: 2.5,
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_on_the_device(quick, function):
    expected = numpy.vectorize(function)(X, Y)
    with fallback("error"):
        found = cp.vectorize(function)(cp.array(X), cp.array(Y))
    for got, wanted in zip(*((each if type(each) is tuple else (each,)) for each in (found, expected)), strict=True):
        assert type(got) is cp.ndarray
        assert_values(got.get(), wanted, 4)


def test_it_has_a_gradient():
    assert frit.grad(cp.vectorize(lambda x: cp.exp(x) if x < 1 else x))(cp.array(0.0)) == 1
    found = frit.grad(lambda x: cp.vectorize(huber)(x, 0.0).sum())(cp.array(Y))
    assert found.tolist() == [0.5, -1.5, 1, 1.5]


def steps_to_one(n):
    steps = 0
    while n != 1:
        n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
    return steps


@pytest.mark.filterwarnings("ignore:frit has no version")
def test_what_could_tell_the_difference_falls_back(quick):
    x, seen = cp.array([1, 6, 7]), []
    with fallback("warn"):
        assert cp.vectorize(steps_to_one)(x).tolist() == [0, 8, 16]
        assert len(set(cp.vectorize(lambda n: n * 0 + random.random())(x).tolist())) == 3
        cp.vectorize(lambda n: seen.append(n) or 0, "i")(x)
        assert seen == [1, 6, 7]
        with pytest.raises(TypeError):
            cp.vectorize(lambda n: n + "text")(x)
    with fallback("error"), pytest.raises(NotImplementedError, match="vectorize"):
        cp.vectorize(steps_to_one)(x)


def test_numpys_calls_the_function_for_each_element(quick):
    @np.vectorize(otypes=[float])
    def inverse(x):
        """Its reciprocal."""
        return 1 / x

    assert inverse.__doc__ == "Its reciprocal."
    with fallback("error"):
        found = inverse(np.array([2.0, 4.0]))
        assert (type(found), found.tolist()) == (np.ndarray, [0.5, 0.25])
        with pytest.raises(ZeroDivisionError):
            inverse(np.zeros(2))
        assert_values(np.vectorize(np.dot, signature="(n),(n)->()")(np.array(X), np.array(Y)), X @ Y, 4)
