"""Promise 3: foreign code never sees stale data or loses a write."""

import numpy as np
import pytest
from engine.support import assert_same, counting, host
from engines import GPU, using

import frit
import frit.cupy as cp
import frit.numpy as fnp

EXPORTS = {
    "asarray": np.asarray,
    "dlpack": np.from_dlpack,
    "buffer": lambda array: np.asarray(array.data),
    "view of an export": lambda array: np.asarray(array)[:],
}


@pytest.fixture(params=["never", "always"])
def cpu(request):
    with using(request.param):
        yield


@pytest.fixture
def gpu():
    with using(GPU):
        yield


@pytest.fixture(params=[6, 300_000])
def size(request):
    return request.param


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_finishes_the_writer_and_the_readers_first(cpu, size, export):
    a = fnp.arange(size) + 1
    earlier, copy = a * 2, a.copy()
    foreign = EXPORTS[export](a)
    assert_same(foreign, np.arange(size) + 1)
    foreign[...] = -1
    assert_same(earlier, 2 * np.arange(size) + 2)
    assert_same(copy, np.arange(size) + 1)
    assert_same(a, np.full(size, -1))


@pytest.mark.parametrize("export", EXPORTS)
def test_writes_happen_at_the_call_while_an_export_lives(cpu, size, export):
    a, wanted = fnp.zeros(size), np.zeros(size)
    foreign = EXPORTS[export](a)
    writes = ["x += 1", "x[...] = xp.arange(x.size)", "x[1:-1] = x[2:] + x[:-2]", "x[x > 5] = 3", "x[[0, 1]] = 7"]
    for write in [*writes, "x[2] = 9", "xp.negative(x, out=x)", "x.fill(4)"]:
        exec(write, {"xp": fnp, "x": a})
        exec(write, {"xp": np, "x": wanted})
        assert_same(foreign, wanted, write)


@pytest.mark.parametrize(
    "read",
    [
        "x + 1",
        "x.copy()",
        "x[::-1].astype('float32')",
        "x[:5, None] * xp.ones(7)",
        "x.reshape(2, -1).max(1)",
        "x[xp.arange(4)]",
        "xp.arange(9)[x[:3].astype('int64')]",
        "x.reshape(-1, 2) @ xp.ones((2, 9))",
        "xp.concatenate([x, x])",
    ],
)
@pytest.mark.parametrize("way", ["exported", "imported"])
def test_reads_see_shared_memory_as_it_was_at_the_call(cpu, size, way, read):
    foreign = np.arange(float(size))
    wanted = eval(read, {"xp": np, "x": foreign})
    if way == "exported":
        a = fnp.array(foreign)
        foreign = np.asarray(a)
    else:
        a = fnp.asarray(foreign)
    result = eval(read, {"xp": fnp, "x": a})
    foreign[...] = 0
    assert_same(result, wanted)
    assert_same(a, foreign)


def test_a_host_operand_is_read_at_the_call(engine):
    foreign = np.ones(6)
    total = fnp.zeros(6) + foreign
    foreign[...] = 5
    assert_same(total, np.ones(6))


def test_two_imports_of_one_memory_see_each_other(cpu, size):
    foreign, wanted = np.arange(float(size)), np.arange(float(size))
    later, earlier = fnp.asarray(foreign[1:]), fnp.asarray(foreign[:-1])
    del foreign
    doubled = earlier * 2
    later += earlier
    assert_same(doubled, wanted[:-1] * 2)
    wanted[1:] += wanted[:-1]
    assert_same(earlier, wanted[:-1])


def test_an_import_of_an_export_is_the_same_memory(cpu, size):
    a = fnp.zeros(size)
    again = fnp.asarray(np.asarray(a))
    before = again + 1
    a += 2
    again += 3
    assert_same(before, np.ones(size))
    assert_same(a, np.full(size, 5.0))


def test_an_export_outlives_its_array(cpu, size):
    a = fnp.ones(size) * 3
    foreign = np.asarray(a)
    a = a + 1
    for _ in range(3):
        frit.eval(a := a * 2)
    assert_same(foreign, np.full(size, 3.0))


def test_work_is_lazy_again_once_the_export_is_gone(cpu):
    a = fnp.ones(6)
    foreign = np.asarray(a)
    del foreign
    with counting() as spent:
        a += 1
    assert spent.launches == spent.interpreted == 0


def test_arrays_that_come_from_numpy_itself_are_lazy(cpu):
    a = fnp.random.default_rng(0).random(6)
    with counting() as spent:
        b = a + 1
    assert spent.launches == spent.interpreted == 0
    assert_same(b, np.random.default_rng(0).random(6) + 1)


def test_a_read_only_import_stays_so(cpu):
    foreign = np.ones(6)
    foreign.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        fnp.asarray(foreign)[0] = 2
    assert_same(foreign, np.ones(6))


def test_a_dropped_import_is_not_reused_for_a_result(cpu, size):
    memory = bytes(8 * size)
    a = fnp.frombuffer(memory) + 1
    assert_same(a, np.ones(size))
    assert memory == bytes(8 * size)


def test_a_gpu_exports_a_read_only_copy(gpu):
    a = fnp.arange(6) + 1
    foreign = np.asarray(a)
    with pytest.raises(ValueError, match="read-only"):
        foreign[0] = 5
    assert_same(foreign, np.arange(6) + 1)


def test_cupy_copies_both_ways(engine):
    foreign = np.ones(6)
    a = cp.asarray(foreign)
    foreign[0] = 2
    cp.asnumpy(a)[1] = 3
    a.get()[2] = 4
    assert_same(host(a), np.ones(6))
