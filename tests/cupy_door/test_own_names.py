"""Streams, events, memory, timing, `cupy.testing` and the small functions that only CuPy has."""

import threading

import numpy
import pytest

import frit.cupy as cp
from frit import cupyx
from frit._graph.evaluate import is_computed
from frit.cupy import testing


def test_events_enclose_the_work_between_them(engine):
    start, end = cp.cuda.Event(), cp.cuda.Event()
    before = cp.ones(8) + 1
    start.record()
    between = before * 2
    assert is_computed(before) and not is_computed(between)
    cp.cuda.Stream().record(end).synchronize()
    assert is_computed(between) and end.done and cp.cuda.get_elapsed_time(start, end) >= 0
    for other in (cp.cuda.Event(), cp.cuda.Stream.null.record()):
        with pytest.raises(RuntimeError):
            cp.cuda.get_elapsed_time(start, other)


def test_the_current_stream(quick):
    outer, inner, seen = cp.cuda.Stream(non_blocking=True), cp.cuda.stream.Stream(), []
    with outer:
        x = cp.arange(3)
        with inner:
            inner.wait_event(outer.record())
            y = x + 1
            thread = threading.Thread(target=lambda: seen.append(cp.cuda.get_current_stream()))
            thread.start()
            thread.join()
            inner.launch_host_func(seen.append, cp.cuda.get_current_stream())
        assert cp.cuda.get_current_stream() == outer != inner
    assert seen == [cp.cuda.Stream(null=True), inner] and cp.cuda.get_current_stream() is cp.cuda.Stream.null
    assert y.get(stream=inner).tolist() == [1, 2, 3]


def test_pointers(engine):
    x = cp.arange(6, dtype="int32")
    assert x[2:].data.ptr == x.data.ptr + 8 == int(x.data + 8) and x[2:].data.mem.size == 24
    columns = cp.ndarray((2, 2), "int32", x[1:].data, strides=(4, 12))
    columns[0] = -1
    assert x.tolist() == [0, -1, 2, 3, -1, 5]
    fresh = cp.ndarray((2, 3), "int32", cp.cuda.alloc(24), order="F")
    fresh[...] = x.reshape(2, 3)
    unowned = cp.cuda.MemoryPointer(cp.cuda.UnownedMemory(fresh.data.ptr, 24, fresh), 4)
    assert cp.ndarray(2, "int32", unowned).tolist() == [3, -1]
    for bad in ((7, "int32", x.data), (1, "int32", x.data + 1), (2, "int32", x.data, (-4,)), (6, "int32", unowned)):
        with pytest.raises(ValueError):
            cp.ndarray(*bad)


def test_the_device_and_the_pools(quick):
    pool, (free, total) = cp.cuda.MemoryPool(), cp.cuda.Device().mem_info
    cp.cuda.set_allocator(pool.malloc)
    try:
        pool.set_limit(fraction=0.5)
        assert 0 < free <= total and cp.get_default_memory_pool().get_limit() == total // 2
    finally:
        pool.set_limit(0)
    pool.free_all_blocks()
    pool.malloc(100)
    assert pool.n_free_blocks() == 1
    facts = cp.cuda.runtime.getDeviceProperties(0)
    assert f"{facts['major']}{facts['minor']}" == cp.cuda.Device().compute_capability and facts["name"]
    pinned = cp.cuda.alloc_pinned_memory(16)
    host = cp.ones(2).get(out=numpy.frombuffer(pinned))
    assert host.ctypes.data == pinned.ptr and host.tolist() == [1, 1]
    assert cupyx.zeros_like_pinned(cp.ones((2, 3)).T).flags.f_contiguous
    with pytest.raises(NotImplementedError):
        cp.cuda.set_allocator(lambda size: None)


def test_benchmark_computes_what_it_times(quick):
    results = []
    timings = cupyx.profiler.benchmark(lambda x: results.append(x + 1), (cp.ones(4),), n_repeat=3, n_warmup=1, name="f")
    assert len(results) == 4 and all(map(is_computed, results))
    assert timings.cpu_times.shape == (3,) and timings.gpu_times.shape == (1, 3) and "GPU-0" in str(timings)
    assert cupyx.profiler.benchmark(cp.ones, (2,), max_duration=0).cpu_times.shape == (1,)


def test_small_functions(quick):
    x = cp.zeros(3)
    cupyx.scatter_add(x, cp.array([0, 2, 0]), cp.array([1.0, 16, 3]))
    cupyx.scatter_max(x, [1, 1], 1)
    assert cupyx.rsqrt(x).tolist() == [0.5, 1, 0.25] and cupyx.rsqrt(cp.array(-4 + 0j)) == -0.5j
    assert cp.fuse(kernel_name="k")(lambda a: (a * a).sum())(x) == cp.fuse(cp.sum)(x * x) == 273
    made = cp.memoize(for_each_device=True)(lambda size: object())
    first = made(1)
    assert made(1) is first is not made(2)
    cp.clear_memo()
    assert made(1) is not first
    assert cupyx.scipy.get_array_module(x) is cupyx.scipy and cupyx.scipy.get_array_module(1).__name__ == "scipy"


@testing.for_all_dtypes()
@testing.for_CF_orders()
@testing.numpy_cupy_allclose(rtol={numpy.float16: 1e-3, "default": 1e-6})
def test_decorators_work_under_pytest(quick, xp, dtype, order):
    x = testing.shaped_arange((2, 3), xp, dtype, order)
    return x * testing.shaped_random((3,), xp, dtype), testing.shaped_reverse_arange((2,), xp, dtype)


@pytest.mark.parametrize(
    "body",
    [
        lambda xp: xp.array([xp is cp]),
        lambda xp: xp.ones(1, "f" if xp is cp else "d"),
        lambda xp: xp.ones(1 if xp is cp else ()),
        lambda xp: xp.ones(1).reshape(1 + (xp is cp)),
    ],
)
def test_decorators_notice_differences(quick, body):
    with pytest.raises(AssertionError):
        testing.numpy_cupy_array_equal(accept_error=ValueError)(body)()
    testing.numpy_cupy_array_equal(accept_error=ValueError)(lambda xp: xp.ones(2).reshape(3))()
