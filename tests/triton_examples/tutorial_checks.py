"""Runs each tutorial as a script, in one process because importing PyTorch is slow. Runs under `frit run`."""

import runpy
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path

from frit._records import counts

for path in map(Path, sys.argv[1:]):
    try:
        start = counts.launches
        with redirect_stdout(sys.stderr):
            names = runpy.run_path(str(path), run_name="__main__")
        assert counts.launches > start, "frit launched nothing"
        print(f"{path.stem} on {names['DEVICE']}: passed")
    except Exception:
        print(f"{path.stem}: FAILED")
        traceback.print_exc()
