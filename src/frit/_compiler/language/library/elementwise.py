"""Casts, selections, and the arithmetic that has a name as well as an operator."""

import enum
from typing import Any

from frit._compiler.language import arithmetic, types
from frit._compiler.language.conversions import convert_toward_zero
from frit._compiler.language.library.validation import one_of
from frit._compiler.language.tensor import aligned, binary, either, promoted, tensor, to_tensor


class PropagateNan(enum.Enum):
    NONE = 0
    ALL = 0xFFFF


def cast(input: Any, dtype: Any, fp_downcast_rounding: str | None = None, bitcast: bool = False) -> tensor:
    input, target = to_tensor(input), types.checked_type(dtype).scalar
    source = input.dtype
    if source == target:
        return input
    if bitcast and not (source.is_ptr() or target.is_ptr()):
        if source.primitive_bitwidth != target.primitive_bitwidth:
            raise ValueError(f"cannot bitcast {source} to {target}: their widths differ")
        return tensor(input.tile.bitcast(types.ir_type(target)), target)
    if one_of("fp_downcast_rounding", fp_downcast_rounding, None, "rtne", "rtz") is None:
        return input.converted(target)
    if not (source.is_floating() and target.is_floating() and target.primitive_bitwidth < source.primitive_bitwidth):
        raise ValueError(f"fp_downcast_rounding is for casts to a narrower float, got {source} to {target}")
    if fp_downcast_rounding == "rtz":
        return tensor(convert_toward_zero(input.tile, source, target), target)
    return input.converted(target)


def where(condition: Any, x: Any, y: Any) -> tensor:
    if not (isinstance(x, tensor) and isinstance(y, tensor) and x.dtype == y.dtype):
        x, y = promoted(x, y)
    mask, yes, no = aligned(to_tensor(condition).converted(types.int1), x, y)
    return tensor(mask.where(yes, no), x.dtype, either(x.origins, y.origins))


def add(x: Any, y: Any, sanitize_overflow: bool = True) -> tensor:
    """Integers wrap: frit has no sanitiser for overflow, which in Triton is a debugging aid."""
    return binary("add", x, y)


def sub(x: Any, y: Any, sanitize_overflow: bool = True) -> tensor:
    return binary("sub", x, y)


def mul(x: Any, y: Any, sanitize_overflow: bool = True) -> tensor:
    return binary("mul", x, y)


def cdiv(x: Any, div: Any) -> Any:
    return (x + (div - 1)) // div


def without_bfloat16(x: Any) -> tensor:
    """Triton's extremes and scans of bfloat16 give float32."""
    x = to_tensor(x)
    return x.widened() if x.dtype.is_bf16() else x


def _extreme(name: str, x: Any, y: Any, propagate_nan: PropagateNan) -> tensor:
    x, y = promoted(without_bfloat16(x), without_bfloat16(y))
    a, b = aligned(x.widened(), y.widened())
    result = arithmetic.extreme(name, a, b)
    if one_of("propagate_nan", propagate_nan, *PropagateNan) is PropagateNan.ALL and x.dtype.is_floating():
        result = (a.ne(a) | b.ne(b)).where(float("nan"), result)
    return x.widened().with_tile(result).converted(x.dtype)


def maximum(x: Any, y: Any, propagate_nan: PropagateNan = PropagateNan.NONE) -> tensor:
    return _extreme("max", x, y, propagate_nan)


def minimum(x: Any, y: Any, propagate_nan: PropagateNan = PropagateNan.NONE) -> tensor:
    return _extreme("min", x, y, propagate_nan)


def clamp(x: Any, min: Any, max: Any, propagate_nan: PropagateNan = PropagateNan.NONE) -> tensor:
    return minimum(maximum(x, min, propagate_nan), max, propagate_nan)
