"""Writes coverage.md from what the two doors are made of. Run it after adding a function."""

import textwrap
from operator import attrgetter
from pathlib import Path
from types import ModuleType

import numpy

import frit.cupy
import frit.numpy
from frit.cupy._names import _Lacking
from frit.numpy._elementwise import PRIMITIVES
from frit.numpy._functions.describing import DESCRIBING
from frit.numpy._namespace import is_quiet
from frit.numpy._registry import NATIVE

PAGE = Path(__file__).with_suffix(".md")
NAMES = PAGE.with_name("coverage_names.txt").read_text().split()
DOORS = (frit.numpy, frit.cupy)

DEVICE, DESCRIBES, HOST, FALLBACK, MISSING = KINDS = {
    "On the device": "Composed from frit's primitives and kernels, or from a vendor library's routines.",
    "NumPy's own": "Types, constants, modules, and functions that only describe types or format text.",
    "On the host by design": "Files, buffers, NumPy's random streams, and a Python call for each element.",
    "Through the host": "The fallback, which warns once and which `FRIT_FALLBACK=error` forbids.",
    "Missing": "Using one raises an error that says so.",
}
_READERS_AND_WRITERS = ("load", "save", "genfromtxt", "frombuffer", "fromfile", "fromiter", "fromstring")


def kind_of(door, name):
    if name in NATIVE and not hasattr(numpy, name.partition(".")[0]):  # The installed NumPy has dropped it.
        return DEVICE
    try:
        found = attrgetter(name)(door)
    except AttributeError:
        return MISSING
    real = attrgetter(name)(numpy)
    if isinstance(found, _Lacking):
        return MISSING
    if name.startswith(_READERS_AND_WRITERS) or (door is frit.numpy and name.startswith(("random.", "vectorize"))):
        return HOST
    if found is real or isinstance(found, ModuleType) or name in (*DESCRIBING, "mintypecode", "isfortran"):
        return DESCRIBES
    if isinstance(real, numpy.ufunc):
        return DEVICE if real.__name__ in PRIMITIVES or real.__name__ in NATIVE else FALLBACK
    if name in NATIVE or getattr(found, "__wrapped__", None) is not real:
        return DEVICE
    return DESCRIBES if is_quiet(name) else FALLBACK


def _listed(names):
    """A paragraph for the top level and for each module."""
    for module in dict.fromkeys(name.rpartition(".")[0] for name in names):
        inside = " ".join(f"`{name.rpartition('.')[2]}`" for name in names if name.rpartition(".")[0] == module)
        yield textwrap.fill(f"In `{module}`: {inside}" if module else inside, 120)


def page():
    kinds = {name: [kind_of(door, name) for door in DOORS] for name in NAMES}
    counts = [[sum(found[door] == kind for found in kinds.values()) for door in range(2)] for kind in KINDS]
    parts = [
        "# Coverage of NumPy's names",
        f"The {len(NAMES)} names that CuPy shares with NumPy 2, by where their work is done. `python docs/coverage.py` "
        "writes this\npage from the code. [The doors](numpy.md) lists the arguments that still take the fallback.",
        "| Where | `frit.numpy` | `frit.cupy` |\n|---|---|---|\n"
        + "\n".join(f"| {kind} | {first} | {second} |" for kind, (first, second) in zip(KINDS, counts)),
    ]
    for kind, meaning in KINDS.items():
        if any(kind in found for found in kinds.values()):
            parts += [f"## {kind}", meaning, *_listed([name for name in NAMES if kinds[name] == [kind, kind]])]
        for position, door in enumerate(DOORS):
            if only := [name for name in NAMES if kinds[name][position] == kind != kinds[name][1 - position]]:
                parts += [f"### Only in `{door.__name__}`", *_listed(only)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
