"""Each program here works on the CuPy door, by the name in its first argument, and holds its results to NumPy's."""

import sys
from importlib import import_module

import numpy

cp = import_module(sys.argv[1])
rng = numpy.random.default_rng(0)


def same(ours, theirs):
    assert type(ours) is cp.ndarray, type(ours)
    numpy.testing.assert_allclose(ours.get(), theirs, rtol=1e-7, atol=1e-9, strict=True)
