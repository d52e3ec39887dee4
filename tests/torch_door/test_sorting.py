"""The sort kernels, at the lengths where their runs begin and end."""

import numpy
import pytest
from engines import EVERY, using
from torch_door.oracle import on_device

import frit.torch as torch


@pytest.fixture(params=EVERY)
def device(request):
    with using(request.param), on_device(request.param) as name:
        yield name


@pytest.mark.parametrize(
    ("rows", "length", "keep"),
    [
        (70, 2, 2),
        (9, 17, 5),
        (3, 129, 129),
        (1, 1024, 2),
        (2, 1025, 1025),
        (1, 8300, 8300),
        (2, 8300, 200),
        (1, 2100, 1500),
    ],
)
def test_the_greatest_of_each_row_come_in_stable_order(device, rows, length, keep):
    data = numpy.random.default_rng(length).integers(-300, 300, (rows, length)).astype("float32")
    order = numpy.argsort(-data, kind="stable")[:, :keep]
    values, indices = torch.tensor(data, device=device).topk(keep)
    numpy.testing.assert_array_equal(indices.cpu().numpy(), order)
    numpy.testing.assert_array_equal(values.cpu().numpy(), numpy.take_along_axis(data, order, 1))


@pytest.mark.parametrize("dtype", ["int64", "uint64", "uint32", "float64"])
def test_every_bit_of_a_wide_key_counts(device, dtype):
    halves = numpy.random.default_rng(0).choice([0, 1, 2**31 - 2**21, 2**31, 2**32 - 2**21], 2000).astype("uint32")
    data = halves.view(dtype)[:1000]
    found = torch.tensor(data, device=device).argsort()
    numpy.testing.assert_array_equal(found.cpu().numpy(), numpy.argsort(data, kind="stable"))
