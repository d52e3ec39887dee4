"""Where `frit.cupy` differs from `frit.numpy`. The tables in `numpy_door` hold its values to NumPy's."""

import pickle
from importlib import import_module

import numpy
import pytest
from numpy_door.oracle import fallback

import frit.cupy as cp
import frit.numpy
from frit._graph.evaluate import is_computed


def test_results_with_no_axes_are_lazy_arrays(quick):
    x = cp.array([1.0, 2.0]) * 2
    results = [x.sum(), x[1], x @ x, cp.sqrt(4.0), x.max() + 1, cp.allclose(x, x)]
    assert {(type(result), result.shape) for result in results} == {(cp.ndarray, ())}
    assert not is_computed(x)
    assert list(map(float, results)) == [6, 4, 20, 2, 5, 1]
    x[0][...] = 7
    assert x.tolist() == [7, 4]


@pytest.mark.parametrize(
    "line",
    [
        *(
            "x + host",
            "host + x",
            "x + [1, 2]",
            "x @ host",
            "cp.cumsum(host)",
            "cp.exp([1.0])",
            "cp.add(x, x, out=host)",
        ),
        *("cp.concatenate([x, host])", "x[:] = host", "x + other", "cp.array(['a'])", "x.astype(object)"),
    ],
)
def test_host_data_is_refused(quick, line):
    names = {"cp": cp, "x": cp.ones(2), "host": numpy.ones(2), "other": frit.numpy.ones(2)}
    with pytest.raises(TypeError, match=r"(?i)unsupported"):
        exec(line, names)


def test_summaries_serve_host_arrays_too(quick):
    assert type(cp.std(numpy.arange(3))) is numpy.float64 and cp.sum(numpy.ones((2, 3)), axis=1).tolist() == [3, 3]


def test_transfers_copy(engine):
    host = numpy.arange(6.0).reshape(2, 3)
    x = cp.asarray(host)
    host[0, 0] = 9
    for fetched in (x.get(), cp.asnumpy(x), x.get(out=numpy.empty((2, 3)))):
        assert type(fetched) is numpy.ndarray and fetched[0, 0] == 0
        fetched[0, 0] = 8
    assert x[0, 0] == 0
    assert x.T.get().flags.c_contiguous and x.T.get(order="A").flags.f_contiguous
    x.set(host)
    host[0, 0] = 1
    assert x[0, 0] == 9
    assert type(pickle.loads(pickle.dumps(x))) is cp.ndarray
    assert cp.asnumpy([1]).tolist() == [1]
    with pytest.raises(TypeError):
        x.set(host.astype("float32"))
    with pytest.raises(ValueError):
        x.set(host.T)


def test_the_real_numpy_hands_calls_over(quick):
    x = cp.ones(2)
    with fallback("error"):
        assert {type(result) for result in (numpy.sum(x), numpy.exp(x), numpy.float32(2) < x)} == {cp.ndarray}
    assert cp.get_array_module(1, x) is cp and cp.get_array_module(numpy.ones(1)) is numpy
    assert not isinstance(numpy.ones(1), cp.ndarray) and not isinstance(x, frit.numpy.ndarray)


@pytest.mark.parametrize(
    "wait",
    [
        "Device().synchronize",
        "Stream.null.synchronize",
        "get_current_stream().synchronize",
        "runtime.deviceSynchronize",
    ],
)
def test_synchronising_computes_what_is_held(quick, wait):
    x = cp.ones(4) + 1
    eval(f"cp.cuda.{wait}()")
    assert is_computed(x)


def test_the_device_and_its_pool(engine):
    pool = cp.get_default_memory_pool()
    with cp.cuda.Device(0) as device:
        x = cp.empty(1 << 20, "uint8")
    assert x.device == device and device.id == 0
    assert cp.is_available() and cp.cuda.runtime.getDeviceCount() >= 1
    used = pool.used_bytes()
    assert pool.total_bytes() >= used >= x.nbytes
    del x
    assert pool.used_bytes() <= used - (1 << 20) and pool.free_bytes() >= 1 << 20
    pool.free_all_blocks()
    assert pool.free_bytes() == 0
    pool.set_limit(size=pool.total_bytes() + 4096)
    try:
        with pytest.raises(MemoryError):
            cp.empty(1 << 27)
    finally:
        pool.set_limit(size=0)
    assert pool.get_limit() == 0


@pytest.mark.parametrize(
    "use",
    ["cp.cuda.Stream().begin_capture()", "cp.cuda.malloc_managed(1)", "cp.cuda.nccl.groupStart"],
)
def test_what_frit_lacks_says_so(use):
    with pytest.raises(NotImplementedError, match="frit does not have"):
        eval(use)


def test_what_cupy_lacks_is_missing():
    assert cp.__version__ == "14.2.0"
    assert not any(hasattr(cp, name) for name in ("ma", "matrix", "errstate", "nonsense"))
    with pytest.raises(ModuleNotFoundError):
        import_module("frit.cupy.ma")


@pytest.mark.parametrize("name", ["", ".cuda", ".cuda.runtime", ".linalg", ".fft", ".random", ".testing", ".lib"])
def test_every_listed_name_can_be_imported(name):
    module, starred = import_module(f"frit.cupy{name}"), {}
    exec(f"from {module.__name__} import *", starred)
    assert starred.keys() - {"__builtins__"} == set(dir(module))


@pytest.mark.filterwarnings("ignore:frit has no version")
def test_linalg_fft_and_some_others_take_host_data():
    assert cp.linalg.inv([[2.0, 0], [0, 4]]).tolist() == [[0.5, 0], [0, 0.25]]
    assert cp.fft.fft(numpy.ones(2)).tolist() == [2, 0]
    assert cp.convolve(cp.array([1, 2]), [1, 1]).tolist() == [1, 3, 2]
    assert cp.modf([1.5])[0].tolist() == [0.5]
