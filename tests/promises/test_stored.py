"""What an earlier release stored opens whole. tests/bundles has the recordings and bundles."""

import pickle

import numpy
import pytest
from engines import using
from promises.stored import GOLDEN, objects, ramp, train

from frit import torch


def what_they_give(kept):
    for parts in kept["trainings"]:
        train(*parts)
        yield from parts[0].state_dict().values()
        yield parts[2].get_last_lr()
    yield torch.rand(3, generator=kept["generator"])
    yield kept["transform"](ramp(1, 4, 4))
    yield from kept["arrays"]
    yield from (stream.random(3) for stream in kept["streams"])
    yield list(kept["config"].all_kwargs().values())


@pytest.mark.parametrize("name", ["version-1.pt", "version-1.pickle"])
def test_stored_objects_go_on_as_new_ones_do(name):
    path = GOLDEN / name
    with using("never"):
        old = torch.load(path, weights_only=False) if path.suffix == ".pt" else pickle.loads(path.read_bytes())
        for got, expected in zip(what_they_give(old), what_they_give(objects()), strict=True):
            assert getattr(got, "dtype", None) == getattr(expected, "dtype", None)
            got, expected = (each if isinstance(each, list) else each.tolist() for each in (got, expected))
            numpy.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-5)
