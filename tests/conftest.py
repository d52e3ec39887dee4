"""Fixtures that choose where and how a test's arrays are computed."""

import os
import signal
import tempfile

import pytest

# Child processes inherit it. One folder serves every worker, so that a kernel is compiled once in a run.
if "FRIT_TEST_CACHE" not in os.environ:
    _cache = tempfile.TemporaryDirectory(prefix="frit-tests-")
    os.environ["FRIT_TEST_CACHE"] = _cache.name
os.environ["FRIT_CACHE_DIR"] = os.environ["FRIT_TEST_CACHE"]

# A shell starts background jobs with Ctrl-C ignored, and the children that tests interrupt would inherit that.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

from engines import COMPILED, EVERY, IS_AMD, ON_CPU, QUICK, using

from frit._runtime.choosing import gpu_count


def _is_for_another_device(item):
    chosen = item.callspec.params.values() if hasattr(item, "callspec") else ()
    names_cpu = any(isinstance(value, str) and value in ("cpu", *ON_CPU) for value in chosen)
    return names_cpu or item.path.name.startswith(("test_cpu", "test_c_math")) or item.get_closest_marker("gpu")


def pytest_collection_modifyitems(config, items):
    """A run on AMD's simulator leaves the CPU's cases and the card's to the usual run."""
    if IS_AMD:
        config.hook.pytest_deselected(items=list(filter(_is_for_another_device, items)))
        items[:] = [item for item in items if not _is_for_another_device(item)]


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
