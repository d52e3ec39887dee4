"""Einstein summation."""

from operator import index
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from frit._ops import einsum as summation
from frit._ops.elementwise import cast, copy
from frit.numpy._arguments import is_fortran, order_letter
from frit.numpy._door import Door, dtype_of, promoted, require_cast
from frit.numpy._left_to_numpy import when_small
from frit.numpy._registry import native

_LETTERS = ascii_uppercase + ascii_lowercase


def _spelled(sublist: Any) -> str:
    if not all(each is Ellipsis or 0 <= index(each) < len(_LETTERS) for each in sublist):
        raise ValueError(f"subscript is not within the valid range [0, {len(_LETTERS)})")
    return "".join("..." if each is Ellipsis else _LETTERS[each] for each in sublist)


def _subscripts_and_operands(given: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
    if len(given) < 2:
        raise ValueError("must specify the einstein sum subscripts and at least one operand")
    if isinstance(given[0], str | bytes):
        return given[0] if isinstance(given[0], str) else given[0].decode(), given[1:]
    output = "->" + _spelled(given[-1]) if len(given) % 2 else ""
    return ",".join(map(_spelled, given[1::2])) + output, given[:-1:2]


@native(left_to_numpy=when_small)
def einsum(
    door: Door,
    *operands: Any,
    out: Any = None,
    optimize: Any = False,
    dtype: Any = None,
    order: Any = "K",
    casting: Any = "safe",
) -> Any:
    """`optimize` is only a hint, since an order for the contractions is always chosen."""
    text, operands = _subscripts_and_operands(operands)
    arrays = list(map(door.array, operands))
    equation, letter = summation.parsed(text, tuple([each.ndim for each in arrays])), order_letter(order, "K")
    if "->" in text and "..." not in text.partition("->")[2] and any(min(each, default=0) < 0 for each in equation[0]):
        raise ValueError("output has more dimensions than subscripts given, but no '...' ellipsis to broadcast them")
    if len(arrays) == 1 and out is None and set(equation.inputs[0]) == set(equation.output):
        return door.result(summation.einsum(equation, arrays, arrays[0]._form.dtype))
    dtype = promoted(*arrays, *(() if out is None else [door.target(out)])) if dtype is None else dtype_of(dtype)
    for each in arrays:
        if each._form.dtype is not dtype:
            require_cast(each._form.dtype, dtype, casting)
    result = summation.einsum(equation, [cast(each, dtype) for each in arrays], dtype)
    if out is not None:
        return door.result(result, out, casting)
    axes = range(result.ndim)
    if letter == "F" or (letter == "A" and all(is_fortran(each._form) for each in arrays)):
        return door.result(copy(result, order=axes[::-1]))
    return door.result(copy(result, order=None if letter == "K" else axes))
