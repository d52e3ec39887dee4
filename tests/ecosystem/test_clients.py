"""Real libraries on the CuPy door's arrays. They take other routes when the door stands in for `cupy` itself."""

from importlib.util import find_spec
from pathlib import Path

import pytest
from cli.running import output

from frit._runtime.choosing import gpu_count

CLIENTS = Path(__file__).with_name("clients")
NAMES = sorted(program.stem.removeprefix("with_") for program in CLIENTS.glob("with_*.py"))
STRICT = {"FRIT_FALLBACK": "error", "SCIPY_ARRAY_API": "1"}


def require(name):
    """A machine with a card may have no way to install it."""
    if find_spec(name) is None and gpu_count():
        pytest.skip(f"needs {name}")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("door", ["frit.cupy", "cupy"])
@pytest.mark.parametrize("name", NAMES)
def test_client(project, name, door, device):
    require(name)
    program = CLIENTS / f"with_{name}.py"
    if door == "cupy":
        output(project.frit("--device", device, "--redirect", "cupy", program, door, **STRICT))
    else:
        output(project.python(program, door, FRIT_DEVICE=device, **STRICT))


@pytest.mark.parametrize(
    "imports", ["import dask.array, frit.cupy", "from frit.cupy import ndarray; import dask.array"]
)
def test_dask_knows_the_arrays_whichever_is_imported_first(project, imports):
    require("dask")
    script = f"""{imports}
import frit.cupy as cp
x = cp.ones(1000)
assert dask.sizeof.sizeof(x) == x.nbytes
assert float((dask.array.from_array(x, 500) + x).var().compute()) == 0
"""
    output(project.python("-c", script, FRIT_JIT="never"))
