import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import frit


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
