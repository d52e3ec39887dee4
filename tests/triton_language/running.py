"""Launches a kernel on copies of NumPy arrays, on the default device."""

import numpy

import frit.cupy as cp


def run(kernel, grid, *args, **options):
    """The arrays among `args`, as the kernel left them."""
    moved = [cp.array(arg) if isinstance(arg, numpy.ndarray) else arg for arg in args]
    kernel[grid if isinstance(grid, tuple) else (grid,)](*moved, **options)
    return [cp.asnumpy(arg) for arg in moved if isinstance(arg, cp.ndarray)]


def blank(shape, dtype="float32"):
    """Filled with a number that no test expects."""
    return numpy.full(shape, 77, dtype)


def normal(shape, dtype="float32", seed=0):
    return numpy.random.default_rng(seed).standard_normal(shape).astype(dtype)


def integers(low, high, shape, dtype="int32", seed=0):
    return numpy.random.default_rng(seed).integers(low, high, shape, dtype)
