import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import frit
from frit._runtime.hip.api import runtime
from frit._toolchain.host import find_command
from frit._toolchain.vendor import open_library


@pytest.fixture
def python():
    """Runs a script in a fresh interpreter that must exit cleanly, and gives what it printed."""

    def run(script, **environment):
        path = [str(Path(frit.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
        done = subprocess.run(
            [sys.executable, "-W", "ignore:This process:DeprecationWarning", "-c", textwrap.dedent(script)],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(path), **environment},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run


@pytest.fixture(scope="session")
def fake_hip_path(tmp_path_factory):
    """Needs HIP's headers, which are Debian's libamdhip64-dev."""
    path = tmp_path_factory.mktemp("rocm") / "libamdhip64.so.6.3.1"
    source = Path(__file__).with_name("fake_hip.cc")
    subprocess.run([*find_command("c++"), "-D__HIP_PLATFORM_AMD__", "-shared", "-fPIC", source, "-o", path], check=True)
    return str(path)


@pytest.fixture(scope="session")
def fake_hip(fake_hip_path):
    """The library, which this process's hip devices use from now on."""
    open_library.cache_clear()
    runtime.cache_clear()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FRIT_HIP_PATH", fake_hip_path)
        return runtime()
