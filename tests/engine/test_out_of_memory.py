"""A device that runs out of memory frees its cache, retries, raises, and goes on working."""

import gc

import numpy as np
import pytest
from engine.support import assert_same

import frit
import frit.cupy as cp
from frit._runtime.choosing import default_device

MIB = 1 << 20
ELEMENTS = MIB // 8


@pytest.fixture
def pool(engine):
    pool = default_device().pool
    gc.collect()
    pool.release()
    yield pool
    pool.limit = None


def test_the_cache_is_freed_before_giving_up(pool):
    pool.limit = pool.held_bytes + 5 * MIB
    for mebibytes in (4, 3, 2, 4):
        assert_same(cp.array(np.ones(mebibytes * ELEMENTS))[-2:], np.ones(2))
        assert pool.held_bytes <= pool.limit


def test_arrays_in_unreachable_cycles_are_freed_before_giving_up(pool):
    pool.limit = pool.held_bytes + 5 * MIB
    for _ in range(3):
        cycle = [cp.empty(4 * ELEMENTS)]
        cycle.append(cycle)
        del cycle
    assert pool.held_bytes <= pool.limit


def test_the_error_gives_the_sizes_and_the_graph_survives(pool):
    a = cp.array(np.ones(ELEMENTS))
    a += 1
    doubled = a[:, None] * cp.array([1.0, 2.0])
    pool.limit = pool.held_bytes + MIB // 2
    with pytest.raises(MemoryError, match=rf"[\d,]+ bytes were requested, while frit uses [\d,]+ .* {pool.limit:,}"):
        frit.eval(a, doubled)
    assert_same(cp.arange(5) * 2, np.arange(5) * 2)
    pool.limit = None
    assert_same(doubled, np.full((ELEMENTS, 2), [2.0, 4.0]))
    assert_same(a, np.full(ELEMENTS, 2.0))


def test_a_write_that_fails_changes_nothing(pool):
    wanted = np.arange(float(ELEMENTS))
    a = cp.array(wanted)
    pool.limit = pool.held_bytes + MIB // 2
    with pytest.raises(MemoryError):
        a[1:-1] = a[2:] + a[:-2]
    pool.limit = None
    assert_same(a, wanted)


def test_dropping_the_array_that_did_not_fit_is_enough(pool):
    pool.limit = pool.held_bytes + MIB
    large, small = cp.arange(4 * ELEMENTS) + 1, cp.arange(5) + 1
    with pytest.raises(MemoryError):
        frit.synchronize()
    del large
    frit.synchronize()
    assert_same(small, np.arange(1, 6))


@pytest.mark.parametrize("size", [2**48, 2**60])
def test_a_size_that_no_device_has(pool, size):
    with pytest.raises(MemoryError, match=f"{size:,} bytes"):
        frit.eval(cp.ones(size, "int8"))
    assert_same(cp.arange(5) * 2, np.arange(5) * 2)
