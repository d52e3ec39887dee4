"""Runs programs in a folder, under `python` and under `frit run`."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import frit

REPOSITORY = Path(__file__).parents[2]
FRIT_RUN = ("-m", "frit", "run")


class Project:
    def __init__(self, folder):
        self.folder = folder
        # The programs run in `folder`, where a relative PYTHONPATH would no longer lead to frit.
        self.path = [str(Path(frit.__file__).parents[1]), *filter(None, os.getenv("PYTHONPATH", "").split(os.pathsep))]

    def write(self, name, text=""):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"))
        return path

    def install(self, name, text=""):
        """Writes a file of an installed package."""
        self.path.append(str(self.folder / "site-packages"))
        return self.write(f"site-packages/{name}", text)

    def python(self, *arguments, stdin="", **variables):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(self.path)} | variables
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.folder, env=environment, input=stdin, capture_output=True, text=True, timeout=900
        )

    def frit(self, *arguments, **options):
        return self.python(*FRIT_RUN, *arguments, **options)


def output(done):
    """What a successful run printed."""
    assert done.returncode == 0, done.stderr
    return done.stdout
