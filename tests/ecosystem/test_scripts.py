"""Scripts that mix NumPy with other libraries print the same under `frit run` as under `python`."""

from pathlib import Path

import pytest
from cli.running import output

from frit._config import settings
from frit._runtime.devices import gpu_count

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
