"""`triton.language`: what kernels are written with. It is all defined in `frit._compiler.language`."""

# ruff: noqa: F401, F403

from frit.triton.language import core, extra, math, random, standard
from frit.triton.language.core import *
from frit.triton.language.math import *
from frit.triton.language.random import *
from frit.triton.language.standard import *


def __getattr__(name: str) -> object:
    raise AttributeError(f"frit's triton.language has no `{name}`")
