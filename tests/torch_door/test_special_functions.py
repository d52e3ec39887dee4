"""The special functions' relative accuracy, over ranges where the tables' absolute tolerance would see nothing."""

import math

import numpy
import pytest
import torch as oracle
from torch_door.oracle import on_device

import frit.torch as torch

TINY = numpy.geomspace(1e-30, 1, 100)
# Each with its points, and the error allowed in units of the type's epsilon.
CASES = {
    "erf": ([*TINY, *numpy.linspace(-7, 7, 400)], 4),
    "erfc": (numpy.linspace(-5, 9, 500), 4),
    "erfcx": ([*numpy.linspace(-3, 9, 400), *1 / TINY], 4),
    "erfinv": ([*TINY[:-1], *numpy.linspace(-0.99, 0.99, 394), *(1 - numpy.geomspace(1e-7, 0.1, 7))], 4),
    "expit": (numpy.linspace(-80, 30, 500), 4),
    "gammaln": ([*TINY[:-3], *numpy.linspace(10, 200, 403)], 8),
    "digamma": ([*TINY[:-1], *numpy.linspace(3, 200, 401)], 8),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_relative_accuracy(engine, dtype):
    with on_device(engine):
        points = {name: numpy.array(listed, dtype) for name, (listed, _) in CASES.items()}
        found = {name: getattr(torch.special, name)(torch.tensor(x)) for name, x in points.items()}
        errors = {}
        for name, x in points.items():
            expected = getattr(oracle.special, name)(oracle.tensor(x).double()).numpy()
            errors[name] = abs(found[name].cpu().numpy() / expected - 1).max() / numpy.finfo(dtype).eps
    assert {name: error for name, error in errors.items() if not error <= CASES[name][1]} == {}


def test_trigamma_at_known_points():
    found = torch.polygamma(1, torch.tensor([1, 0.5, -0.5], dtype=torch.float64))
    assert found.tolist() == pytest.approx([math.pi**2 / 6, math.pi**2 / 2, math.pi**2 / 2 + 4], rel=1e-14)
