"""Scripts that mix NumPy with other libraries print the same under `frit run` as under `python`."""

from pathlib import Path

import pytest
from cli.running import output
from engines import using
from scipy import sparse
from scipy.sparse import linalg

import frit.numpy as np
from frit._config import settings
from frit._runtime.choosing import gpu_count

SCRIPTS = sorted(Path(__file__).with_name("scripts").glob("*.py"))
DEVICES = sorted({"cpu", settings.device or ("cuda" if gpu_count() else "cpu")})


def cases():
    for script in SCRIPTS:
        # Another library can write into an array only where the two share memory.
        for device in ["cpu"] if script.stem.startswith("writes_") else DEVICES:
            yield pytest.param(script, device, id=f"{script.stem}-{device}")


@pytest.mark.parametrize(("script", "device"), list(cases()))
def test_same_output(project, script, device):
    expected = output(project.python(script))
    assert expected
    assert output(project.frit("--device", device, script)) == expected


def test_c_code_that_checks_for_an_ndarray_refuses_a_lazy_one_and_takes_its_export():
    factors = linalg.splu(sparse.csc_array([[2.0, 0.0], [0.0, 4.0]]))
    with using("auto"):
        loads = np.arange(2) + 2.0
        with pytest.raises(TypeError, match=r"must be numpy\.ndarray"):
            factors.solve(loads)
        assert factors.solve(loads.__array__()).tolist() == [1.0, 0.75]
