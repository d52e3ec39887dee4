"""Keeps NumPy quiet about the overflows and NaNs that these tests make on purpose."""

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield
