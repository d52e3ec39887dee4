"""Random keys that mix every kind of index, read and written on arrays of random layout."""

import random

import pytest
from numpy_door.oracle import check, fallback

import frit.numpy

ITEMS = (
    *("0", "-1", ":", "::-1", "1:", "None", "...", "True"),
    *("[0, 1]", "[[1], [0]]", "j", "j.T", "j[0]", "j[0, 0, ...]", "k[:2]", "k[:3]", "k", "m", "m.T[:2, :3]"),
)
ARRAYS = ("t", "f", "t.transpose(1, 0, 2)", "t[::-1, :, ::2]", "t.reshape(2, 3, 2, 2)")


@pytest.mark.parametrize("seed", range(8))
def test_random_keys(quick, seed):
    rng = random.Random(seed)
    with fallback("error"):
        for _ in range(200 if quick == "never" else 20):
            array, key = rng.choice(ARRAYS), ", ".join(rng.choices(ITEMS, k=rng.randint(1, 4)))
            check(frit.numpy, f"{array}[{key}]")
            check(frit.numpy, f"c = {array}; c[{key}] = -c[{key}]; c")
