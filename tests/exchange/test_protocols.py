"""Pickling, buffers, and the protocols by which other code finds frit's functions."""

import inspect
import pickle
import sys

import joblib
import numpy
import pytest
from engine.support import counting
from engines import GPU, using

import frit.cupy as cp
import frit.numpy as np

DOORS = pytest.mark.parametrize("xp", [np, cp], ids=["numpy", "cupy"])


def test_a_pickle_of_the_cupy_door_gives_its_array_back(engine):
    x = cp.asfortranarray(cp.arange(600.0).reshape(20, 30))
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        again, same = pickle.loads(pickle.dumps([x, x], protocol))
        assert type(again) is cp.ndarray and again is same
        assert (again.tolist(), again.flags.f_contiguous) == (x.tolist(), True)
        with counting() as spent:
            again += 1
        assert spent.launches == spent.interpreted == 0


@DOORS
def test_buffers_can_travel_beside_a_pickle(quick, xp):
    buffers = []
    pickled = pickle.dumps(xp.arange(1000), 5, buffer_callback=buffers.append)
    again = pickle.loads(pickled, buffers=[bytes(buffer) for buffer in buffers])
    assert len(pickled) < 1000 and (again + 1).tolist() == list(range(1, 1001))


def test_a_pickle_can_be_read_without_frit(quick):
    pickled = pickle.dumps(np.ones(2) + 1)
    assert b"frit" not in pickled
    assert pickle.loads(pickled).tolist() == [2, 2]


def test_joblib_can_read_a_saved_array(quick, tmp_path):
    joblib.dump(np.arange(3), tmp_path / "saved")
    assert joblib.load(tmp_path / "saved", mmap_mode="r").tolist() == [0, 1, 2]


def test_older_pickles_still_load(quick):
    plain = pickle.dumps(numpy.arange(2), 0)  # What the NumPy door writes, and the CuPy door wraps.
    assert pickle.loads(plain).tolist() == [0, 1]
    again = pickle.loads(b"cfrit.cupy._ndarray\n_unpickle\n(" + plain[:-1] + b"tR.")
    assert (type(again), again.tolist()) == (cp.ndarray, [0, 1])


@DOORS
def test_a_buffer_shares_memory_on_the_cpu(xp):
    with using("never"):
        x = xp.zeros(2)
        buffer = memoryview(x) if sys.version_info >= (3, 12) else x.__buffer__(0)
        buffer[0] = 1
        x += 1
        assert buffer.tolist() == [2, 1]


def test_cupys_array_on_a_gpu_has_no_buffer():
    with using(GPU), pytest.raises(TypeError, match="no buffer"):
        cp.ones(2).__buffer__(0)


def test_numpys_own_functions_give_cupy_arrays(quick):
    x = cp.arange(4.0)
    for result in numpy.exp(x), numpy.add.reduce(x), numpy.concatenate([x, x]), numpy.linalg.norm(x):
        assert type(result) is cp.ndarray
    assert type(numpy.ones(2, like=x)) is cp.ndarray


def test_another_array_type_gets_its_turn(quick):
    class Wrapper(numpy.lib.mixins.NDArrayOperatorsMixin):
        def __array_ufunc__(self, *args, **kwargs):
            return "served"

        __array_function__ = __array_ufunc__

    x = cp.ones(2)
    assert numpy.add(x, Wrapper()) == numpy.concatenate([x, Wrapper()]) == x + Wrapper() == "served"


def test_the_standards_namespace(quick):
    x = cp.ones(2)
    info = cp.__array_namespace_info__()
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2023.12") is cp
    assert x.to_device(x.device) is x and info.devices() == [x.device] == [info.default_device()]
    assert info.default_dtypes(device=x.device)["indexing"] == cp.int64
    assert list(info.dtypes(kind="real floating")) == ["float32", "float64"]
    assert "descending" in inspect.signature(cp.sort).parameters
    for refused in lambda: x.__array_namespace__(api_version="1.0"), lambda: x.to_device("cpu"):
        with pytest.raises(ValueError):
            refused()
