"""Triton's math functions. Older kernels also find libdevice's here."""

# ruff: noqa: F401

from frit._compiler.language.library.libdevice import function_named as __getattr__
from frit._compiler.language.library.math import (
    abs,
    ceil,
    cos,
    div_rn,
    erf,
    exp,
    exp2,
    fdiv,
    floor,
    fma,
    log,
    log2,
    rsqrt,
    sin,
    sqrt,
    sqrt_rn,
    umulhi,
)
