"""The door's modules: their names, their imports, and what importing them costs."""

import pickle
import subprocess
import sys
from importlib import import_module

import numpy
import pytest
from engines import environment

import frit.numpy as np

SUBMODULES = (
    "linalg fft random typing testing ma lib lib.stride_tricks lib.recfunctions polynomial.chebyshev exceptions"
)


@pytest.mark.parametrize("name", ["", *SUBMODULES.split()])
def test_each_module_has_numpys_names_and_no_others(name):
    mine, real = (import_module(f"{package}.{name}".rstrip(".")) for package in ("frit.numpy", "numpy"))
    assert set(dir(mine)) <= set(dir(real))
    starred, expected = {}, {}
    exec(f"from {mine.__name__} import *", starred)
    exec(f"from {real.__name__} import *", expected)
    assert starred.keys() == expected.keys()


def test_arrays_have_numpys_names_and_no_others():
    def public(cls):
        return {name for name in dir(cls) if not name.startswith("_")}

    assert public(np.ndarray) == public(numpy.ndarray)


def test_what_numpy_lacks_is_missing():
    with pytest.raises(AttributeError, match="nonsense"):
        _ = np.nonsense
    with pytest.raises(ModuleNotFoundError):
        import_module("frit.numpy.nonsense")


def test_names_stand_for_numpys():
    assert np.__version__ == numpy.__version__
    assert np.float32 is numpy.float32 and np.linalg.LinAlgError is numpy.linalg.LinAlgError
    assert np.linalg is import_module("frit.numpy.linalg")
    assert (np.sum.__name__, np.sum.__doc__) == ("sum", numpy.sum.__doc__)
    assert pickle.loads(pickle.dumps(np.linalg.norm)) is np.linalg.norm
    assert np.ndarray[int, int].__origin__ is np.ndarray


def test_importing_opens_no_device_and_bfloat16_loads_on_demand():
    script = """
import sys, frit.numpy as np, frit.cupy
from frit._runtime.devices import opened_devices
np.ndarray, np.add, frit.cupy.sum
assert not opened_devices()
assert (np.ones(2, "float16") + 1).sum() == 4 and "ml_dtypes" not in sys.modules
assert np.array([1.5], dtype="bfloat16").dtype == np.ones(1).astype("bfloat16").dtype == "bfloat16"
"""
    subprocess.run([sys.executable, "-c", script], env=environment("never"), check=True)
