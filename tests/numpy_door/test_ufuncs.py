"""The promotion between all dtypes, and ufuncs as objects."""

import pickle
import warnings

import numpy
import pytest
from engines import using
from numpy_door.oracle import DTYPES, check, fallback

import frit.numpy as np
from frit._records import counts


@pytest.mark.parametrize("dtype", DTYPES)
def test_promotion(dtype):
    with using("never"), fallback("error"):
        for other in DTYPES:
            for second in (f"abs(b.real).astype({other!r})", f"np.dtype({other!r}).type(3)"):
                for line in ("a + {}", "{} > a", "np.where(m, a, {})", "a += {}; a", "np.append(a, {})"):
                    check(np, line.format(second), dtype)


def test_aliases_are_one_object():
    assert np.abs is np.absolute
    assert np.mod is np.remainder
    assert np.true_divide is np.divide


def test_ufuncs_are_objects_like_numpys():
    assert (np.add.nin, np.add.nout, np.add.identity, np.add.__name__) == (2, 1, 0, "add")
    assert repr(np.tanh) == repr(numpy.tanh)
    assert isinstance(np.add, np.ufunc) and isinstance(numpy.add, np.ufunc) and not isinstance(np.sum, np.ufunc)
    assert pickle.loads(pickle.dumps(np.tanh)) is np.tanh
    assert {np.add: "found"}[numpy.add] == "found"

    class Layer:
        activation = np.tanh

    assert Layer().activation(0.0) == 0


def test_calls_without_arrays_go_to_numpy():
    before = counts.fallbacks.total()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert type(np.sqrt(2.0)) is numpy.float64
        assert type(np.sqrt([1.0, 4.0])) is np.ndarray
        assert type(np.hanning(4)) is np.ndarray
        assert np.median([1, 2, 9]) == 2
    assert counts.fallbacks.total() == before


def test_errors_are_reported_at_the_call_while_asked_for(quick):
    x = np.array([1.0, 0.0])
    assert (1 / x).tolist() == [1, numpy.inf]  # The rule is now cached.
    with np.errstate(divide="raise"):
        for call in (lambda: 1 / x, lambda: np.log(x), lambda: x**-1.5, lambda: x.copy().__itruediv__(x * 0 * x[1])):
            with pytest.raises(FloatingPointError):
                call()
        assert type(x + 1) is np.ndarray
    assert (1 / x).tolist() == [1, numpy.inf]
    heard = []
    with np.errstate(divide="call", call=lambda kind, flag: heard.append(kind)):
        1 / x
    assert heard == ["divide by zero"]


def test_seterr_and_errstate_as_a_decorator(quick):
    x = np.array([1e308])
    before = np.seterr(over="raise")
    try:
        with pytest.raises(FloatingPointError):
            x * x
    finally:
        np.seterr(**before)
    with pytest.raises(FloatingPointError):
        np.errstate(over="raise")(lambda: x * x)()
    assert (x * x)[0] == numpy.inf
