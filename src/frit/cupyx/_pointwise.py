"""Makes a function like a ufunc from a formula of Operands."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit.cupy._ndarray import DOOR
from frit.numpy._door import Foreign, dtype_of, promoted


def operands_of(*given: Any) -> tuple[list[Any], DType]:
    """As arrays, with the inexact type that they make together."""
    try:
        operands = list(map(DOOR.operand, given))
    except Foreign as error:
        raise TypeError(*error.args) from None
    common = promoted(*operands)
    return list(map(DOOR.array, operands)), common.working if common.kind in "fc" else dtypes.float64


def pointwise(name: str, formula: Callable[..., Operand], widens: bool = False, kinds: str = "f") -> Callable[..., Any]:
    count = len(signature(formula).parameters)

    @fused
    def rounded_once(element: DType, *operands: Operand) -> Operand:
        return formula(*(each.to(dtypes.float64 if widens else element.working) for each in operands)).to(element)

    def function(*args: Any, out: Any = None, dtype: Any = None) -> Any:
        if len(args) == count + 1 and out is None:
            args, out = args[:-1], args[-1]
        if len(args) != count:
            raise TypeError(f"{name} takes {count} arguments, and perhaps an output; got {len(args)}")
        operands, common = operands_of(*args)
        element = common if dtype is None else dtype_of(dtype)
        if common.kind not in kinds or element.kind not in kinds:
            raise TypeError(f"frit has {name} for real floats only, not from {common} to {element}")
        try:
            return DOOR.result(rounded_once(element, *operands), out, "same_kind")
        except Foreign as error:
            raise TypeError(*error.args) from None

    function.__name__ = function.__qualname__ = name
    return function
