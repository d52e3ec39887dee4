"""The values that formulas are written with. They have operators, and work in at least float32."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import Value, fresh
from frit._memo import Memo
from frit._ops.autograd.tape import recast
from frit._ops.elementwise import RULES_KEPT, Rule, cast, full, rule_for
from frit._ops.reduce import reduce
from frit._ops.views import broadcast_to, permute, reshape
from frit._primitives.elementwise import POWERS, UFUNCS, WHERE, Elementwise
from frit._primitives.form import Shape, form_of
from frit._runtime.device import Device

_TESTS = {
    *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "isnan", "isinf", "isfinite", "signbit"),
    *("logical_and", "logical_or", "logical_xor", "logical_not"),
}
_rules: Memo[tuple[Any, ...], Rule] = Memo(RULES_KEPT)


def _working_dtype(operands: Sequence[Any], inexact: bool) -> DType:
    found = [each._form.dtype for each in operands if isinstance(each, Value)]
    numbers = [each for each in operands if not isinstance(each, Value)]
    floats = [dtype for dtype in found if dtype.kind in "fc"]
    if floats or inexact or not all(isinstance(each, int) for each in numbers):
        is_double = any(dtype.real is dtypes.float64 for dtype in floats)
        if any(dtype.kind == "c" for dtype in floats) or any(isinstance(each, complex) for each in numbers):
            return dtypes.complex128 if is_double else dtypes.complex64
        return dtypes.float64 if is_double else dtypes.float32
    if len(set(found)) == 1 and (found[0].is_integer or all(isinstance(each, bool) for each in numbers)):
        return found[0]
    return dtypes.int64


def _rule(primitive: Elementwise, operands: Sequence[Any]) -> Rule:
    if primitive is WHERE:
        dtype = _working_dtype(operands[1:], False)
        return rule_for(WHERE, operands, (dtypes.bool_, dtype, dtype), dtype)
    dtype = _working_dtype(operands, primitive.name == "divide")
    result = dtypes.bool_ if primitive.name in _TESTS else dtype.real if primitive.name == "absolute" else dtype
    return rule_for(primitive, operands, (dtype,) * len(operands), result)


def _applied(primitive: Elementwise, *operands: Any) -> "Operand":
    key = (primitive, *[each._form if isinstance(each, Value) else type(each) for each in operands])
    return (_rules.get(key) or _rules.keep(key, _rule(primitive, operands))).apply(Operand, operands)


def _operators(ufunc: str) -> tuple[Callable[[Any, Any], "Operand"], Callable[[Any, Any], "Operand"]]:
    primitive = UFUNCS[ufunc]
    return lambda a, b: _applied(primitive, a, b), lambda a, b: _applied(primitive, b, a)


class Operand(Value):
    """`==` is Python's own; use `equals`. The other operand may be any Value, or a number."""

    __slots__ = ()
    __array_ufunc__ = None  # so that NumPy's scalars leave the operators to it

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("subtract")
    __mul__, __rmul__ = _operators("multiply")
    __truediv__, __rtruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__ = _operators("floor_divide")
    __mod__, __rmod__ = _operators("remainder")
    __and__, __rand__ = _operators("bitwise_and")
    __or__, __ror__ = _operators("bitwise_or")
    __xor__, __rxor__ = _operators("bitwise_xor")
    __rshift__, __rrshift__ = _operators("right_shift")
    __lt__, __gt__ = _operators("less")
    __le__, __ge__ = _operators("less_equal")
    equals, differs = _operators("equal")[0], _operators("not_equal")[0]

    @property
    def shape(self) -> Shape:
        return self._form.shape

    @property
    def dtype(self) -> DType:
        return self._form.dtype

    @property
    def device(self) -> Device:
        return self._form.device

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch on its data")

    def __neg__(self) -> "Operand":
        return self.call("negative")

    def __invert__(self) -> "Operand":
        return self.call("invert")

    def __abs__(self) -> "Operand":
        return self.call("absolute")

    def __pow__(self, exponent: Any) -> "Operand":
        if isinstance(exponent, int | float) and exponent in POWERS and self.dtype.kind == "f":
            return _applied(POWERS[exponent], self)
        return self.call("power", exponent)

    def __rpow__(self, base: Any) -> "Operand":
        return _applied(UFUNCS["power"], base, self)

    def call(self, function: str | Elementwise, *others: Any) -> "Operand":
        """`function` is a primitive, or the name of one in UFUNCS."""
        return _applied(UFUNCS[function] if isinstance(function, str) else function, self, *others)

    def where(self, yes: Any, no: Any) -> "Operand":
        return _applied(WHERE, self, yes, no)

    def conjugate(self) -> "Operand":
        return self.call("conjugate") if self.dtype.kind == "c" else self

    def to(self, dtype: DType) -> "Operand":
        return cast(self, dtype)

    def filled(self, number: Any) -> "Operand":
        """A constant of its shape and dtype."""
        return full(Operand, form_of(self.device, self.dtype, self.shape), number)

    def sum(self, axes: Sequence[int], keepdims: bool = False) -> "Operand":
        return reduce("add", self, axes, self.dtype.working if self.dtype.kind in "fc" else dtypes.int64, keepdims)

    def mean(self, axes: Sequence[int], keepdims: bool = False) -> "Operand":
        return self.sum(axes, keepdims) / prod(self.shape[axis] for axis in axes)

    def max(self, axes: Sequence[int], keepdims: bool = False) -> "Operand":
        return reduce("maximum", self, axes, self.dtype.working, keepdims)

    def min(self, axes: Sequence[int], keepdims: bool = False) -> "Operand":
        return reduce("minimum", self, axes, self.dtype.working, keepdims)

    def reshape(self, shape: Sequence[int]) -> "Operand":
        return self if self.shape == tuple(shape) else reshape(self, tuple(shape))

    def permute(self, axes: Sequence[int]) -> "Operand":
        return permute(self, axes)

    def broadcast(self, shape: Sequence[int]) -> "Operand":
        return self if self.shape == tuple(shape) else broadcast_to(self, tuple(shape))


def as_class(cls: type[Value], value: Value) -> Any:
    """For reading the value, or for handing on one that nothing else refers to."""
    if type(value) is cls:
        return value
    return recast(cls, value) if value._node is None else fresh(cls, value._form, value._node)


def operand(value: Value) -> Operand:
    return as_class(Operand, value)
