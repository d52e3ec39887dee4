"""Matrix products."""

from math import prod
from typing import Any

from frit._compiler.language import promotion, types
from frit._compiler.language.library.ordering import placed
from frit._compiler.language.library.shapes import positions, take, zeros
from frit._compiler.language.library.validation import one_of
from frit._compiler.language.program import current
from frit._compiler.language.tensor import described, tensor, to_tensor

# For each type of factor, the IR's format and the type of the sum.
_FORMATS = {
    types.float16: ("float16", types.float32),
    types.bfloat16: ("bfloat16", types.float32),
    types.float32: ("float32", types.float32),
    types.float8e4nv: ("e4m3", types.float32),
    types.float8e5: ("e5m2", types.float32),
    types.int8: ("int8", types.int32),
    types.float64: ("float64", types.float64),
}


def _is_tf32(input_precision: str | None, allow_tf32: bool | None) -> bool:
    """The precisions that Triton builds from three or six narrower products get full float32."""
    if input_precision is None:
        return allow_tf32 is None or bool(allow_tf32)
    if allow_tf32 is not None:
        raise ValueError("dot takes `input_precision` or `allow_tf32`, not both")
    return one_of("input_precision", input_precision.lower(), "tf32", "tf32x3", "ieee", "bf16x3", "bf16x6") == "tf32"


def _product(a: tensor, b: tensor, total: tensor, format: str) -> tensor:
    if len(total.shape) == 2:
        return total.with_tile(current().dot(a.tile, b.tile, total.tile, format))
    count = prod(total.shape[:-2])
    stacks = [x.reshaped((count, *x.shape[-2:])) for x in (a, b, total)]

    def one(place: tensor) -> tensor:
        left, right, first = (take(stack, 0, place).reshaped(stack.shape[1:]) for stack in stacks)
        return _product(left, right, first, format)[None]

    return placed(stacks[2], positions(stacks[2].shape, 0), count, one).reshaped(total.shape)


def dot(
    input: tensor,
    other: tensor,
    acc: tensor | None = None,
    input_precision: str | None = None,
    allow_tf32: bool | None = None,
    max_num_imprecise_acc: int | None = None,
    out_dtype: Any = types.float32,
) -> tensor:
    """As in Triton, `out_dtype` counts only for float16 and float8 factors.

    `max_num_imprecise_acc` is a hint for speed.
    """
    a, b = to_tensor(input), to_tensor(other)
    if len(a.shape) < 2 or len(a.shape) != len(b.shape) or a.shape[:-2] != b.shape[:-2] or a.shape[-1] != b.shape[-2]:
        raise ValueError(f"dot expected shapes [..., M, K] and [..., K, N], got {list(a.shape)} and {list(b.shape)}")
    if a.dtype != b.dtype and a.dtype.is_fp8() and b.dtype.is_fp8():
        a, b = a.converted(types.float16), b.converted(types.float16)
    if a.dtype != b.dtype or a.dtype not in _FORMATS:
        offered = ", ".join(map(str, _FORMATS))
        raise TypeError(f"dot expected two operands of the same type, one of {offered}; got {a.dtype} and {b.dtype}")
    format, summed = _FORMATS[a.dtype]
    if _is_tf32(input_precision, allow_tf32) and a.dtype.is_fp32():
        format = "tf32"
    if out_dtype == types.bfloat16:
        raise ValueError("dot cannot give bfloat16: leave out `out_dtype`, and cast the result")
    result = summed
    if a.dtype.is_fp16() or a.dtype.is_fp8():
        result = one_of("out_dtype", out_dtype, types.float32, types.float16)
    shape = promotion.checked_shape((*a.shape[:-1], b.shape[-1]))
    if acc is None:
        acc = zeros(shape, summed)
    elif not isinstance(acc, tensor) or acc.shape != shape or acc.dtype != result:
        raise TypeError(f"dot expected an accumulator of type {result}{list(shape)}, got {described(acc)}")
    return _product(a, b, acc.converted(summed), format).converted(result)
