"""Kernels that take floats and integers apart, at the edges of each type, and the Bessel functions."""

import numpy
import pytest
import scipy.special
from numpy_door.oracle import assert_values

import frit
import frit.numpy as np
from frit._ops.operand import as_class, operand
from frit._primitives import bessel


def any_bits(dtype, count=2000):
    """Random bit patterns, small ones, which are subnormal, and the special values."""
    rng, size = numpy.random.default_rng(0), numpy.dtype(dtype).itemsize
    bits = rng.integers(0, 256, count * size, "uint8").view(f"u{size}")
    edges = numpy.array([0, -0.0, 1, -1, 2, -2, numpy.inf, -numpy.inf, numpy.nan]).astype(dtype)
    steps = numpy.concatenate([edges.view(bits.dtype) - 1, edges.view(bits.dtype) + 1, bits, bits >> (2 * size + 3)])
    return numpy.concatenate([edges, steps.view(dtype)])


@pytest.mark.filterwarnings("ignore")
def test_floats_and_integers_give_numpys_bits(compiled):
    def results(xp, x):
        if x.dtype.kind in "iu":
            return [xp.bitwise_count(x)]
        reach = 70 if x.dtype == "float16" else 2200 if x.itemsize == 8 else 300
        shifts = numpy.random.default_rng(1).integers(-reach, reach, x.size)
        shifts[-2:] = 2**40, -(2**40)
        return [*xp.frexp(x), *xp.modf(x), xp.ldexp(x, shifts), xp.spacing(x)]

    inputs = [any_bits(dtype) for dtype in ("float16", "float32", "float64", "int8", "uint32", "int64")]
    found = [each for x in inputs for each in results(np, np.array(x))]
    frit.eval(*found)
    for got, expected in zip(found, (each for x in inputs for each in results(numpy, x)), strict=True):
        assert_values(got, expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_bessel_functions(engine, dtype):
    x = numpy.concatenate([numpy.linspace(-12, 12, 1001), numpy.geomspace(1e-9, 80, 500)]).astype(dtype)
    given = operand(np.array(x))
    found = {
        name: as_class(np.ndarray, given.call(getattr(bessel, name.upper()))) for name in ("i0", "i1", "i0e", "i1e")
    }
    frit.eval(*found.values())
    for name, got in found.items():  # In float64, about half of the bound is SciPy's own error.
        bound = numpy.finfo(dtype).eps * (4 if dtype == "float32" else 10)
        numpy.testing.assert_allclose(got, getattr(scipy.special, name)(x.astype(float)), bound, err_msg=name)


def test_second_derivative_of_i0():
    for x in (0.0, 1.5, -9.0):
        assert frit.grad(frit.grad(np.i0))(x) == pytest.approx(scipy.special.ivp(0, x, 2))
