"""Triton's random numbers."""

# ruff: noqa: F401

from frit._compiler.language.library.random import (
    pair_uniform_to_normal,
    philox,
    philox_impl,
    rand,
    rand4x,
    randint,
    randint4x,
    randn,
    randn4x,
    uint_to_uniform_float,
)
