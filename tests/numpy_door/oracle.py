"""Runs one line of code on NumPy and on a door, and holds the door to what NumPy does."""

import ast
import warnings
from contextlib import contextmanager
from functools import cache

import ml_dtypes  # noqa: F401  Cases name bfloat16, whichever test comes first.
import numpy

import frit.cupy
import frit.numpy
from frit._config import settings
from frit._dtypes import ALL, from_numpy
from frit._graph.value import Value, storage_of

DTYPES = [dtype.name for dtype in ALL]
DOORS = {"numpy": frit.numpy, "cupy": frit.cupy}
SHAPES = {"a": (3, 4), "b": (3, 4), "t": (2, 3, 4), "v": (4,), "w": (4,), "q": (4, 4), "z": (), "e": (0, 3)}


def lines(text):
    return [line.strip() for line in text.strip().splitlines() if line.strip()]


def cases(line):
    """A line is a list of expressions, each a case of its own, or else statements joined by semicolons."""
    tree = None if "; " in line else ast.parse(line, mode="eval").body
    return list(map(ast.unparse, tree.elts)) if isinstance(tree, ast.Tuple) else [line]


@contextmanager
def fallback(mode):
    before, settings.fallback = settings.fallback, mode
    try:
        yield
    finally:
        settings.fallback = before


def _numbers(rng, shape, dtype):
    if dtype.kind == "b":
        return rng.random(shape) < 0.6
    if dtype.is_integer:
        return rng.integers(0 if dtype.kind == "u" else -9, 10, shape)
    real = rng.uniform(-4, 4, shape)
    return real + 1j * rng.uniform(-4, 4, shape) if dtype.kind == "c" else real


@cache
def _inputs(name):
    """Those of SHAPES; `f` in Fortran order; `n` with NaN and infinities; integers `i` and `j`; masks `m` and `k`."""
    dtype, rng = ALL[DTYPES.index(name)], numpy.random.default_rng(DTYPES.index(name))
    arrays = {key: numpy.asarray(_numbers(rng, shape, dtype)).astype(dtype.numpy) for key, shape in SHAPES.items()}
    arrays["f"] = numpy.asfortranarray(arrays["t"][::-1])
    arrays["n"] = arrays["b"].copy()
    if dtype.kind in "fc":
        arrays["n"].flat[[1, 3, 6, 8, 9]] = numpy.nan, numpy.inf, numpy.nan, -0.0, -numpy.inf
    arrays["i"], arrays["j"] = numpy.array([2, 0, -1, 2]), numpy.array([[0, 1], [1, -2]], "int32")
    arrays["m"], arrays["k"] = rng.random((3, 4)) < 0.5, numpy.array([True, False, True, True])
    return arrays


def run(xp, line, dtype):
    """The value of the line's last statement, or its exception, and the inputs afterwards."""
    *statements, last = line.split("; ")
    code = compile("\n".join([*statements, f"result = {last}"]), line, "exec")
    used = set(code.co_names).union(*(getattr(inner, "co_names", ()) for inner in code.co_consts))
    inputs = {name: xp.array(array) for name, array in _inputs(dtype).items() if name in used}
    names = {"np": xp, "dtype": _inputs(dtype)["a"].dtype, **inputs}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exec(code, names)
            if isinstance(names["result"], Value):
                names["result"].tobytes()  # A fault in a kernel is raised when its result is read.
    except Exception as error:
        return error, inputs
    return names["result"], inputs


def _shares(array, other):
    if isinstance(array, Value):
        return storage_of(array) is storage_of(other)
    while isinstance(getattr(array, "base", None), numpy.ndarray) or hasattr(array.base, "__array_interface__"):
        array = array.base
    return array is other


def _long_strides(array):
    return [stride for stride, extent in zip(array.strides, array.shape) if extent > 1 and array.size]


def assert_values(got, expected, ulps=0):
    """With `ulps`, each may differ by that many steps of its dtype, at the size of the largest."""
    got, expected = numpy.asarray(got), numpy.asarray(expected)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    dtype = from_numpy(got.dtype)
    if dtype is None or dtype.kind not in "fc":
        numpy.testing.assert_array_equal(got, expected)
        return
    got, expected = (numpy.stack([array.real, array.imag]).astype(float) for array in (got, expected))
    step = 2.0**-7 if dtype.name == "bfloat16" else float(numpy.finfo(dtype.numpy).eps)
    scale = max(numpy.abs(expected[numpy.isfinite(expected)]).max(initial=0), 1)
    numpy.testing.assert_allclose(got, expected, rtol=0, atol=ulps * step * scale)
    if not ulps:
        numpy.testing.assert_array_equal(numpy.signbit(got[got == 0]), numpy.signbit(expected[got == 0]))


def _assert_same(xp, got, expected, inputs, ulps):
    if isinstance(expected, list | tuple):
        assert (type(got), len(got)) == (type(expected), len(expected))
        for pair in zip(got, expected):
            _assert_same(xp, *pair, inputs, ulps)
    elif isinstance(expected, numpy.ndarray):
        assert type(got) is (xp.ndarray if from_numpy(expected.dtype) else numpy.ndarray)
        assert_values(got, expected, ulps)
        assert _long_strides(got) == _long_strides(expected)
        assert got.flags.writeable == (not expected.__array_interface__["data"][1])
        for mine, theirs in inputs:
            assert (got is mine) == (expected is theirs)
            assert not expected.size or _shares(got, mine) == _shares(expected, theirs)
    elif xp is frit.cupy and type(got) is xp.ndarray:
        assert_values(got, expected, ulps)
    else:
        assert type(got) is type(expected)
        assert_values(got, expected, ulps)


def _builtin(error):
    return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")


def check(xp, line, dtype="float64", ulps=0):
    """Compares results, dtypes, layouts, views against copies, changes to the inputs and kinds of exception."""
    expected, theirs = run(numpy, line, dtype)
    got, mine = run(xp, line, dtype)
    assert not isinstance(expected, NameError | SyntaxError)
    try:
        if isinstance(expected, Exception):
            assert isinstance(got, _builtin(expected)), f"expected {expected!r}, got {got!r}"
        elif isinstance(got, Exception):
            raise got
        else:
            _assert_same(xp, got, expected, [(mine[name], theirs[name]) for name in mine], ulps)
            for name in mine:
                assert_values(mine[name], theirs[name], ulps)
    except Exception as error:
        error.add_note(f"in {xp.__name__}, for {dtype}: {line}")
        raise
