"""Reads seeds, sizes, dtypes and the parameters of distributions."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops.elementwise import broadcast_shapes, cast
from frit._ops.random import Stream
from frit._primitives.form import Shape
from frit.cupy._checks import refuse
from frit.cupy._ndarray import DOOR, ndarray
from frit.numpy._arguments import shape_of
from frit.numpy._door import Foreign, dtype_of


def stream_of(seed: Any) -> Stream:
    """None takes entropy from the system."""
    if not isinstance(seed, numpy.random.SeedSequence):
        seed = numpy.random.SeedSequence(seed.tolist() if hasattr(seed, "tolist") else seed)
    return Stream(int(seed.generate_state(1, numpy.uint64)[0]))


@cache
def element_of(dtype: Any, kinds: str) -> DType:
    if numpy.dtype(dtype).kind not in kinds or (kinds == "f" and numpy.dtype(dtype).char not in "fd"):
        raise TypeError(f"expected {'float32 or float64' if kinds == 'f' else 'a real dtype'}, got {dtype!r}")
    return dtype_of(dtype)


def array_of(given: Any) -> Any:
    try:
        return DOOR.convert(given)
    except Foreign as error:
        raise TypeError(*error.args) from None


def real(given: Any) -> Any:
    """A Python float, or an array of float64."""
    if isinstance(given, int | float | numpy.integer | numpy.floating):
        return float(given)
    if (array := array_of(given)).dtype.kind == "c":
        raise TypeError("expected real parameters for a distribution, got complex ones")
    return cast(array, dtypes.float64)


def shape_for(size: Any, parameters: Sequence[Any] = ()) -> Shape:
    if type(size) is int and size >= 0 and ndarray not in map(type, parameters):
        return (size,)
    shapes = [each.shape for each in parameters if type(each) is ndarray]
    if size is None:
        return broadcast_shapes(shapes)
    shape = shape_of(size)
    if shapes and broadcast_shapes([shape, *shapes]) != shape:
        raise ValueError(f"expected parameters that broadcast to the size {shape}, got shapes {shapes}")
    return shape


def positive(name: str, given: Any, least: float = 0) -> Any:
    refuse((value := real(given)) <= least, f"expected {name} > {least}")
    return value


def not_negative(name: str, given: Any) -> Any:
    refuse((value := real(given)) < 0, f"expected {name} >= 0")
    return value


def chance(name: str, given: Any, excluded: float | None = None) -> Any:
    value = real(given)
    is_bad = (value < 0) | (value > 1) | (value != value)
    if excluded is None:
        refuse(is_bad, f"expected {name} from 0 to 1")
    else:
        refuse(is_bad | (value == excluded), f"expected {name} from 0 to 1, and not {excluded}")
    return value
