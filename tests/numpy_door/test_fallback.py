"""Calls that frit has no version of run in NumPy, with a warning and with NumPy's semantics.

Few functions are left that would show it, so these tests take some away.
"""

import warnings
from operator import attrgetter

import numpy
import pytest
from numpy_door.oracle import DOORS, check, fallback, lines

import frit.numpy as np
from frit._records import counts
from frit.numpy import _host
from frit.numpy._registry import NATIVE, Native, public, published

CASES = """
    np.sort(a, 0)
    np.sort(e)
    np.unique(i, return_counts=True)
    np.linalg.eigh(q)
    np.histogram(a, 3)
    np.fft.fft(v)
    np.median(a)
    np.pad(a, 1, "mean")
    np.einsum("ii->i", q)
    np.einsum("ij->ji", a[1:, ::-2])
    np.lib.stride_tricks.as_strided(v[1:], (2, 2), (8, 8))
    np.select([m, ~m], [a, b])
    np.real_if_close(a)
    a[1:].sort(0)
    np.put(a[1], [0], [5])
    np.fill_diagonal(q.T, v)
    np.fix(a, out=b)
    np.putmask(a[1:], m[1:], a[:2])
    np.broadcast_to(v, (2, 4)).sort()
    np.linalg.inv(a)
"""
TAKEN_AWAY = """
    sort unique linalg.eigh histogram fft.fft median pad einsum lib.stride_tricks.as_strided select real_if_close
    ndarray.sort put fill_diagonal fix putmask linalg.inv block
"""


@pytest.fixture(autouse=True)
def unwarned(monkeypatch):
    for name in TAKEN_AWAY.split():
        path, _, attribute = name.rpartition(".")
        owners = {xp.ndarray._door: attrgetter(path)(xp) if path else xp for xp in DOORS.values()}
        owners = {door: owner for door, owner in owners.items() if hasattr(owner, attribute)}
        monkeypatch.delitem(NATIVE, name, raising=False)
        for door, owner in owners.items():
            monkeypatch.setattr(owner, attribute, public(door, name, attrgetter(name)(numpy)))
    monkeypatch.setattr(_host, "_warned", set())
    with fallback("warn"):
        yield


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("line", lines(CASES))
def test_semantics(engine, door, line):
    before = counts.fallbacks.total()
    check(DOORS[door], line)
    assert counts.fallbacks.total() == before + 1


def test_one_warning_at_the_users_line(quick):
    x, before = np.array([3.0, 1.0]), counts.fallbacks["numpy.sort"]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        np.sort(x), np.sort(x), np.median(x)
    assert [(warning.filename, warning.category) for warning in caught] == [(__file__, UserWarning)] * 2
    assert "numpy.sort" in str(caught[0].message)
    assert counts.fallbacks["numpy.sort"] == before + 2


def test_it_can_be_forbidden(quick):
    x = np.array([3.0, 1.0])
    with fallback("error"), pytest.raises(NotImplementedError, match=r"ndarray\.sort.*FRIT_FALLBACK"):
        x.sort()
    assert x.tolist() == [3, 1]


def test_a_parameter_that_frits_version_lacks(quick):
    x, narrow = np.array([1.0, 5.0]), Native(lambda door, a: a)
    with pytest.warns(UserWarning, match="numpy.sum"):
        assert published(x._door, "sum", numpy.sum, narrow)(x, dtype="float32").dtype == numpy.float32
    with fallback("error"), pytest.raises(TypeError):
        np.sum(x, nonsense=1)


@pytest.mark.filterwarnings("ignore:frit has no version")
def test_pending_readers_do_not_see_its_writes(engine):
    x = np.array([3.0, 1.0])
    y = x * 2
    x.sort()
    assert (x.tolist(), y.tolist()) == ([1, 3], [6, 2])


@pytest.mark.filterwarnings("ignore:frit has no version")
def test_nested_lists_and_views_out_of_bounds(engine):
    x = np.array([[1.0]])
    assert np.block([[x, x], [x, x]]).shape == (2, 2)
    with pytest.raises(ValueError, match="outside"):
        np.lib.stride_tricks.as_strided(x, (9,), (8,))
