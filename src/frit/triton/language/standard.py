"""Triton's composite operations."""

# ruff: noqa: F401

from frit._compiler.language.library.elementwise import cdiv
from frit._compiler.language.library.folds import (
    argmax,
    argmin,
    cumprod,
    cumsum,
    max,
    min,
    reduce_or,
    softmax,
    sum,
    xor_sum,
)
from frit._compiler.language.library.grid import swizzle2d
from frit._compiler.language.library.math import sigmoid
from frit._compiler.language.library.ordering import bitonic_merge, flip, sort, topk
from frit._compiler.language.library.ordering import log2 as _log2
from frit._compiler.language.library.shapes import interleave, ravel, zeros, zeros_like
