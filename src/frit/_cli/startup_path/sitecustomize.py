"""Imported by every Python that starts under `frit run`, which puts this folder first on PYTHONPATH."""

import os
import sys

_FOLDER = os.path.dirname(__file__)


def _start_frit() -> None:
    # The frit that holds this file may have been found through a relative path, and the program may have moved since.
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(_FOLDER))))
    try:
        from frit._cli.startup import start
    finally:
        sys.path.pop()
    start()
    if "_FRIT_RANK_NOTES" in os.environ:
        from frit._runtime.collectives.notes import note_uncaught

        note_uncaught()


def _import_hidden_namesake() -> None:
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]
try:
    # Another installation of Python has other packages, and is left alone.
    if os.environ.get("_FRIT_RUN_PYTHON") == f"{sys.prefix} {sys.hexversion}":
        _start_frit()
finally:
    _import_hidden_namesake()
