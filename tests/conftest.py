"""Fixtures that choose where and how a test's arrays are computed."""

import os
import tempfile

import pytest

# Child processes inherit it. One folder serves every worker, so that a kernel is compiled once in a run.
if "FRIT_TEST_CACHE" not in os.environ:
    _cache = tempfile.TemporaryDirectory(prefix="frit-tests-")
    os.environ["FRIT_TEST_CACHE"] = _cache.name
os.environ["FRIT_CACHE_DIR"] = os.environ["FRIT_TEST_CACHE"]

from engines import COMPILED, EVERY, QUICK, using

from frit._runtime.devices import gpu_count


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not gpu_count():
        pytest.skip("needs an NVIDIA card")


@pytest.fixture(params=EVERY)
def engine(request):
    """NumPy's evaluation, the C compiler, and a GPU: the card under FRIT_DEVICE=cuda, else the simulator."""
    with using(request.param):
        yield request.param


@pytest.fixture(params=COMPILED)
def compiled(request):
    with using(request.param):
        yield request.param


@pytest.fixture(params=QUICK)
def quick(request):
    """For large tables of composite functions: no compiles, except on a card."""
    with using(request.param):
        yield request.param
