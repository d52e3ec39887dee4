"""Elementwise choices between operands: by a condition, by size, or within bounds."""

import math
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import Value
from frit._memo import Memo
from frit._ops.elementwise import Rule, cast, rule_for
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._primitives.elementwise import WHERE
from frit._primitives.special import AT_LEAST, AT_MOST
from frit.torch._arguments import require_tensor
from frit.torch._functions.binary import define
from frit.torch._functions.complex_numbers import joined
from frit.torch._functions.unary import share_in_place
from frit.torch._promotion import Pointwise, order_among, result_type, together
from frit.torch._registry import function, method, operation
from frit.torch._scalars import LARGEST, fitting
from frit.torch._tensor import Tensor

_rules: Memo[tuple[Any, ...], Rule] = Memo(1024)

for _name in ("maximum", "minimum", "fmax", "fmin"):
    define(Pointwise(_name, kinds="buif"), _name, inplace=False)


def _chosen(operands: list[Any], element: DType, contiguous: bool = False) -> Tensor:
    """`operands` are a condition and two choices, of which any number fits the type."""
    key = (element, contiguous, *[each._form if isinstance(each, Value) else type(each) for each in operands])
    rule = _rules.get(key)
    if rule is not None:
        return rule.apply(Tensor, operands)
    ready = together(*operands)
    rank = max(len(each._form.shape) for each in ready if isinstance(each, Value))
    order = range(rank) if contiguous else order_among(ready)
    rule = rule_for(WHERE, ready, (dtypes.bool_, element, element), element, order)
    if all(a is b for a, b in zip(ready, operands)):
        _rules.keep(key, rule)
    return rule.apply(Tensor, ready)


@function(out=True)
def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    require_tensor(condition, "where", "condition")
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    if condition._form.dtype not in (dtypes.bool_, dtypes.uint8):
        raise RuntimeError(f"where expected condition to be a boolean tensor, but got one of {condition.dtype}")
    element = result_type(input, other)
    choices = [each if isinstance(each, Value) else fitting(each, element) for each in (input, other)]
    return _chosen([condition, *choices], element)


@method("where")
def kept_where(self: Tensor, condition: Tensor, other: Any) -> Tensor:
    return where(condition, self, other)


@operation(inplace=True, out=False)
def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    element = input._form.dtype
    if require_tensor(mask, "masked_fill", "mask")._form.dtype is not dtypes.bool_:
        raise RuntimeError(f"masked_fill only supports boolean masks, but got one of {mask.dtype}")
    if isinstance(value, Value) and value._form.shape:
        raise RuntimeError("masked_fill only supports a 0-dimensional value tensor")
    return _chosen([mask, value if isinstance(value, Value) else fitting(value, element), input], element, True)


_at_least, _at_most = Pointwise(AT_LEAST, kinds="buif"), Pointwise(AT_MOST, kinds="buif")


@operation("clamp", "clip", inplace=True)
def clamp(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    if min is None and max is None:
        raise RuntimeError("torch.clamp: At least one of 'min' or 'max' must not be None")
    if min is not None and max is not None:
        input = cast(input, result_type(input, min, max))
    if min is not None:
        input = _at_least(input, min)
    return input if max is None else _at_most(input, max)


@operation(inplace=True)
def clamp_min(input: Tensor, min: Any) -> Tensor:
    return _at_least(input, min)


@operation(inplace=True)
def clamp_max(input: Tensor, max: Any) -> Tensor:
    return _at_most(input, max)


@fused
def _finite(x: Operand, nan: Any, above: Any, below: Any) -> Operand:
    return x.call("isnan").where(nan, x.equals(math.inf).where(above, x.equals(-math.inf).where(below, x))).to(x.dtype)


@operation(inplace=True)
def nan_to_num(input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None) -> Any:
    element = input._form.dtype
    if element.kind == "c":
        return joined(*(nan_to_num(part, nan, posinf, neginf) for part in (input.real, input.imag)))
    if element.kind != "f":
        return input.clone()
    above, below = LARGEST[element] if posinf is None else posinf, -LARGEST[element] if neginf is None else neginf
    return _finite(input, float(nan or 0), float(above), float(below))


share_in_place("clamp", "clip", "clamp_min", "clamp_max", "nan_to_num")
