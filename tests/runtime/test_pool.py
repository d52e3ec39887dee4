"""The caching allocator, over memory that only keeps accounts."""

import copy
import gc
import itertools
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from frit._runtime.pool import Block, Pool, size_class

MB = 1 << 20


class Ledger:
    def __init__(self, capacity=1 << 60):
        self.capacity, self.sizes, self.obtained = capacity, {}, 0
        self.addresses = itertools.count(1 << 40, 1 << 40)

    def obtain(self, size):
        if size > self.free_bytes():
            return None
        self.obtained += 1
        address = next(self.addresses)
        self.sizes[address] = size
        return Block(address)

    def give_back(self, block):
        del self.sizes[block.address]

    def free_bytes(self):
        return self.capacity - sum(self.sizes.values())


@pytest.fixture
def memory():
    return Ledger()


@pytest.fixture
def pool(memory):
    return Pool("test", memory)


def test_size_classes_waste_little():
    for nbytes in [*range(5000), *(int(1.01**power) for power in range(3000))]:
        size = size_class(nbytes)
        assert size % 64 == 0
        assert 0 <= size - nbytes <= (511 if nbytes > MB else max(64, nbytes // 16))


def test_dropped_block_is_reused(pool, memory):
    first, second = pool.allocate(1000), pool.allocate(1000)
    address = first.address
    assert address != second.address
    del first
    again = pool.allocate(999)
    assert (again.address, again.nbytes, memory.obtained) == (address, 999, 2)


def test_large_request_takes_only_a_slightly_larger_block(pool):
    address = pool.allocate(16 * MB).address
    assert pool.allocate(15 * MB).address == address
    assert pool.allocate(8 * MB).address != address


def test_figures(pool, memory):
    kept = pool.allocate(MB)
    pool.allocate(2 * MB)
    assert (pool.used_bytes, pool.held_bytes, pool.peak_bytes) == (MB, 3 * MB, 3 * MB)
    pool.reset_peak()
    pool.release()
    assert (pool.used_bytes, pool.held_bytes, pool.peak_bytes) == (MB, MB, MB)
    assert memory.sizes == {kept.address: MB}


def test_changing_sizes_do_not_pile_up(pool):
    for step in range(2000):
        pool.allocate(100 * MB + step * 4096)
        assert pool.held_bytes <= pool.peak_bytes + 32 * MB
    generator = random.Random(0)
    for _ in range(5000):
        pool.allocate(generator.randrange(1, 200) * MB)
        assert pool.held_bytes <= 3 * pool.peak_bytes + 32 * MB


def test_loop_over_a_few_sizes_stops_asking_the_system(pool, memory):
    obtained = []
    for _ in range(6):
        for size in (400, 300, 200):
            pool.allocate(size * MB)
        obtained.append(memory.obtained)
    assert obtained[-1] == obtained[2]


def test_failure_frees_the_cache_and_the_garbage_first(pool, memory):
    memory.capacity = 10 * MB
    gc.disable()
    try:
        cycle = [pool.allocate(4 * MB)]
        cycle.append(cycle)
        del cycle
        pool.allocate(5 * MB)
        assert pool.allocate(9 * MB).nbytes == 9 * MB
    finally:
        gc.enable()


def test_out_of_memory_gives_the_sizes(pool, memory):
    memory.capacity = 10 * MB
    kept = pool.allocate(4 * MB)
    with pytest.raises(MemoryError, match=r"test: 7,340,032 bytes were requested.*4,194,304 and 6,291,456 are free"):
        pool.allocate(7 * MB)
    assert pool.allocate(6 * MB).address != kept.address


def test_limit(pool):
    pool.limit = 4 * MB
    pool.allocate(3 * MB)
    kept = pool.allocate(2 * MB)
    assert pool.held_bytes == kept.nbytes
    with pytest.raises(MemoryError, match="the limit is 4,194,304"):
        pool.allocate(3 * MB)


def test_finalizer_may_run_inside_the_pool(pool, memory):
    victims = [pool.allocate(MB) for _ in range(3)]
    give_back = memory.give_back
    memory.give_back = lambda block: (victims.clear(), give_back(block))
    victims.pop()
    pool.release()
    assert (pool.used_bytes, pool.held_bytes, memory.sizes) == (0, 0, {})


def test_threads_never_share_a_block(pool):
    owners = {}

    def churn(thread):
        generator = random.Random(thread)
        for step in range(3000):
            buffer = pool.allocate(generator.choice([64, 4096, 2 * MB]))
            assert owners.setdefault(buffer.address, thread) == thread
            if step % 100 == 0:
                pool.release()
            del owners[buffer.address]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(churn, range(4)))
    finally:
        sys.setswitchinterval(interval)
    pool.release()
    assert (pool.used_bytes, pool.held_bytes) == (0, 0)


def test_misuse(pool):
    with pytest.raises(ValueError, match="got -1"):
        pool.allocate(-1)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(pool.allocate(1))
