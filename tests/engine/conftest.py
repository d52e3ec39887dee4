"""Gives each test the same start."""

import numpy as np
import pytest

from frit._graph.budget import Budget, budget


@pytest.fixture(autouse=True)
def quiet_numpy():
    """These tests make overflows and NaNs on purpose."""
    with np.errstate(all="ignore"):
        yield


@pytest.fixture(autouse=True)
def fresh_budget():
    """A cut that an earlier test left due would show in the counts of this one."""
    vars(budget).update(vars(Budget()))
