"""Several Python threads compute at once."""

import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
from engine.support import assert_same, host, whole_numbers

import frit
import frit.cupy as cp
import frit.numpy as fnp

THREADS = 4

pytestmark = pytest.mark.usefixtures("engine")


def at_once(work):
    """Switches threads as often as Python will, and gives each one's result."""
    barrier, interval = Barrier(THREADS), sys.getswitchinterval()

    def start(number):
        barrier.wait()
        return work(number)

    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(start, range(THREADS)))
    finally:
        sys.setswitchinterval(interval)


def test_separate_programs():
    def program(xp, seed):
        a = xp.array(whole_numbers((20, 30), "int64", seed))
        for _ in range(100):
            a = (a * 3 + a.max(axis=1, keepdims=True)) % 101
            a[0] += a[1]
        return host(a)

    for seed, result in enumerate(at_once(lambda seed: program(fnp, seed))):
        assert_same(result, program(np, seed))


def test_readers_of_one_pending_value():
    for turn in range(30):
        shared = cp.arange(100) + turn
        results = at_once(lambda number, shared=shared: host(shared[::-1] * number))
        assert_same(np.stack(results), np.outer(range(THREADS), np.arange(100)[::-1] + turn))


@pytest.mark.parametrize("xp", [fnp, cp], ids=["numpy", "cupy"])
def test_writers_of_disjoint_slices(xp):
    table = xp.zeros((THREADS, 64), "int64")

    def work(number):
        row, earlier = table[number], []
        for _ in range(100):
            row += 1
            earlier.append(row[:2] * 1)
            row[5] = row[5] + number
        return host(xp.stack(earlier))[:, 0]

    for seen in at_once(work):
        assert_same(seen, np.arange(1, 101))
    wanted = np.full((THREADS, 64), 100)
    wanted[:, 5] += 100 * np.arange(THREADS)
    assert_same(table, wanted)


def test_one_thread_synchronises_while_the_others_record():
    def work(number):
        x = cp.zeros(4, "int32")
        for _ in range(100):
            x += 1
            frit.eval(x) if number else frit.synchronize()
        return host(x)

    assert_same(np.stack(at_once(work)), np.full((THREADS, 4), 100, "int32"))
