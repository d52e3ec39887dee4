"""What a formula needs, besides operators, to run both on tiles and on NumPy's arrays."""

from collections.abc import Sequence
from typing import Any

import numpy

from frit._compiler.builder import Tile
from frit._dtypes import DType


def to(x: Any, dtype: DType) -> Any:
    return x.to(dtype) if isinstance(x, Tile) else x.astype(dtype.numpy)


def bitcast(x: Any, dtype: DType) -> Any:
    return x.bitcast(dtype) if isinstance(x, Tile) else x.view(dtype.numpy)


def call(function: str, x: Any, *others: Any) -> Any:
    """For the functions that the IR and NumPy name alike."""
    return x.call(function, *others) if isinstance(x, Tile) else getattr(numpy, function)(x, *others)


def where(condition: Any, yes: Any, no: Any) -> Any:
    return condition.where(yes, no) if isinstance(condition, Tile) else numpy.where(condition, yes, no)


def equals(x: Any, other: Any) -> Any:
    return x.eq(other) if isinstance(x, Tile) else x == other


def polynomial(coefficients: Sequence[float], x: Any) -> Any:
    """The constant term comes first."""
    total: Any = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total
