"""What SciPy calls in place of its own convolution, when it is given CuPy's arrays."""

import numpy
import pytest
import scipy.signal

import frit.cupy as cp
from frit.cupyx.scipy import signal

CASES = [
    ((20,), (4,), None), ((3,), (8,), None), ((), (), None), ((0,), (3,), None), ((6, 7), (3, 2), None),
    ((6, 2), (3, 5), None), ((4, 9), (1, 3), -1), ((1, 9), (4, 3), [1]), ((1, 5), (3, 1), None),
    ((4, 9), (3, 3), 1), ((4, 9), (3,), None), ((4, 9), (2, 3), ()), ((4, 9), (2, 3), (0, 0)), ((4,), (2,), 1),
]  # fmt: skip


@pytest.mark.parametrize("dtype", ["float32", "int64", "complex128"])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_fftconvolve(quick, mode, dtype):
    rng = numpy.random.default_rng(0)
    for first, second, axes in CASES:
        a, b = (rng.integers(-4, 5, shape).astype(dtype) for shape in (first, second))
        try:
            wanted = scipy.signal.fftconvolve(a, b, mode, axes)
        except ValueError:
            with pytest.raises(ValueError):
                signal.fftconvolve(cp.asarray(a), cp.asarray(b), mode, axes)
            continue
        for convolve in signal.fftconvolve, signal.oaconvolve:
            result = convolve(cp.asarray(a), cp.asarray(b), mode, axes).get()
            numpy.testing.assert_allclose(result, wanted, atol=1e-4 if dtype == "float32" else 1e-12, strict=True)
