"""PyTorch's type promotion, and elementwise calls that follow it."""

from collections.abc import Callable, Sequence
from functools import cache, reduce, wraps
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.exchange import from_host, peek
from frit._graph.value import Value
from frit._memo import Memo
from frit._ops.autograd.tape import is_tracked
from frit._ops.elementwise import Rule, copy, full, laid_out, rule_for
from frit._ops.exchange.transfer import moved
from frit._ops.fused import fused
from frit._primitives.elementwise import UFUNCS, Elementwise
from frit._primitives.form import form_of
from frit._runtime.devices import get_device
from frit.torch._arguments import broadcast_shape, same_device
from frit.torch._dtype import defaults
from frit.torch._layout import pointwise_order
from frit.torch._tensor import Tensor

NUMBERS = (bool, int, float, complex, numpy.number, numpy.bool_)
_CATEGORY = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def can_cast(source: DType, target: DType) -> bool:
    return _CATEGORY[source.kind] <= _CATEGORY[target.kind]


@cache
def promote(a: DType, b: DType) -> DType:
    if a is b:
        return a
    low, high = sorted((a, b), key=lambda each: (_CATEGORY[each.kind], each.itemsize))
    if high.kind == "c":
        return dtypes.complex128 if dtypes.float64 in (a.real, b.real) else dtypes.complex64
    if high.kind == "f":
        return dtypes.float32 if low.is_half and high.is_half else high
    if any(each.kind == "u" and each.itemsize > 1 for each in (a, b)):
        raise RuntimeError(f"Promotion for uint16, uint32, uint64 types is not supported, attempted {a} and {b}")
    return dtypes.int16 if {a, b} == {dtypes.int8, dtypes.uint8} else high


def element_of_number(number: Any) -> DType:
    if isinstance(number, bool | numpy.bool_):
        return dtypes.bool_
    if isinstance(number, int | numpy.integer):
        return dtypes.int64
    if isinstance(number, float | numpy.floating):
        return defaults.floating
    if isinstance(number, complex | numpy.complexfloating):
        return defaults.complex
    raise TypeError(f"expected a Tensor or a number, got {type(number).__name__}")


def result_type(*operands: Any) -> DType:
    """Tensors with axes decide. Those without, and then numbers, count only if they are of a higher kind."""
    tiers: tuple[list[DType], ...] = ([], [], [])
    for each in operands:
        if isinstance(each, Value):
            tiers[not each._form.shape].append(each._form.dtype)
        else:
            tiers[2].append(element_of_number(each))
    found, *weaker = [reduce(promote, tier) for tier in tiers if tier]
    for other in weaker:
        if _CATEGORY[other.kind] > _CATEGORY[found.kind]:
            found = promote(found, dtypes.complex64 if found.kind == "f" else other)
    return found


def inexact(element: DType) -> DType:
    return element if element.kind in "fc" else defaults.floating


def together(*operands: Any) -> list[Any]:
    """Tensors and plain numbers, of which the tensors broadcast and are on one device. At least one is a tensor.

    A tensor with no axes may come from the CPU.
    """
    found = [_plain(each) for each in operands]
    forms = [each._form for each in found if isinstance(each, Value)]
    if not forms:
        return [full(Tensor, form_of(get_device("cpu"), result_type(*found), ()), found[0]), *found[1:]]
    cpu = get_device("cpu")
    device = next((form.device for form in forms if form.device is not cpu), cpu)
    for place, each in enumerate(found):
        if isinstance(each, Value) and each._form.device is cpu is not device and not each._form.shape:
            form = form_of(device, each._form.dtype, ())
            found[place] = moved(each, device) if is_tracked(each) else full(Tensor, form, peek(each).item())
    same_device(*(each for each in found if isinstance(each, Value)))
    broadcast_shape([form.shape for form in forms])
    return found


def _plain(given: Any) -> Any:
    if isinstance(given, numpy.ndarray):
        return from_host(Tensor, given, get_device("cpu"))
    if not isinstance(given, Value):
        element_of_number(given)
    return given.item() if isinstance(given, numpy.generic) else given


def order_among(operands: Sequence[Any]) -> Sequence[int] | None:
    """That of an elementwise result's axes in memory, or None where NumPy's rule gives the same."""
    forms = tuple([each._form for each in operands if isinstance(each, Value)])
    return pointwise_order(forms) if len(forms) > 1 and not all(form.contiguous for form in forms) else None


def pointwise_formula(formula: Callable[..., Any]) -> Callable[..., Any]:
    """`fused`, with the result laid out as that of one elementwise operation on all the tensors."""
    computed = fused(formula)

    @wraps(formula)
    def call(*arguments: Any) -> Any:
        result, order = computed(*arguments), order_among(arguments)
        form = result._form
        if order is None or form is laid_out(form.device, form.dtype, form.shape, order):
            return result
        return copy(result, None, order)

    return call


class Pointwise:
    """One primitive with PyTorch's promotion. Calling it on tensors and numbers is a dictionary lookup and a record.

    `floating` turns integers into the default float, and `boolean` makes the result bool. `kinds` has the letters of
    the promoted types that it takes. `result` gives the result's type from the promoted one, or raises.
    """

    def __init__(
        self,
        primitive: str | Elementwise,
        floating: bool = False,
        boolean: bool = False,
        kinds: str = "buifc",
        result: Callable[[DType], DType] | None = None,
    ) -> None:
        self._primitive = UFUNCS[primitive] if isinstance(primitive, str) else primitive
        self._floating, self._boolean, self._kinds, self._result = floating, boolean, kinds, result
        self._rules: Memo[tuple[Any, ...], Rule] = Memo(1024)

    def __call__(self, *operands: Any) -> Tensor:
        key = (defaults.floating, *[each._form if isinstance(each, Value) else type(each) for each in operands])
        rule = self._rules.get(key)
        if rule is not None:
            return rule.apply(Tensor, operands)
        ready = together(*operands)
        rule = self._rule(ready)
        if all(a is b for a, b in zip(ready, operands)):
            self._rules.keep(key, rule)
        return rule.apply(Tensor, ready)

    def _rule(self, operands: Sequence[Any]) -> Rule:
        common = result_type(*operands)
        common = inexact(common) if self._floating else common
        if common.kind not in self._kinds:
            raise RuntimeError(f"{self._primitive.name} is not implemented for {common} tensors")
        result = self._result(common) if self._result else dtypes.bool_ if self._boolean else common
        order = order_among(operands)
        if common.is_integer and common.itemsize < 8 and any(type(each) is int for each in operands):
            return rule_for(self._primitive, operands, (dtypes.int64,) * len(operands), result, order)  # It wraps.
        # Beside a half tensor, a single number keeps the precision that the arithmetic is done in.
        single = [not isinstance(each, Value) or not each._form.shape for each in operands]
        loop = [common.working if is_single and not self._boolean else common for is_single in single]
        return rule_for(self._primitive, operands, loop, result, order)
