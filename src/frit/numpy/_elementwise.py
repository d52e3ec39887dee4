"""Calls of ufuncs: NumPy's promotion and keyword arguments, over the engine's elementwise primitives."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import Value
from frit._graph.write import require_writable
from frit._memo import Memo
from frit._ops.access.positions import checked
from frit._ops.dispatch import Dispatcher
from frit._ops.elements import at_hand
from frit._ops.elementwise import Rule, assign, broadcast_shapes, full, rule_for, spelled, where
from frit._ops.update import assign_where
from frit._primitives import bits
from frit._primitives.elementwise import POWERS, UFUNCS
from frit._primitives.form import form_of
from frit._runtime.choosing import default_device
from frit.numpy._arguments import common_order, mask_of
from frit.numpy._door import NUMBERS, Door, Foreign, dtype_of, numpy_dtype
from frit.numpy._tracking import holds_tracked

COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
# The primitives of each ufunc, one for each of its results.
PRIMITIVES = {
    **{name: (primitive,) for name, primitive in UFUNCS.items()},
    "float_power": (UFUNCS["power"],),
    "divmod": (UFUNCS["floor_divide"], UFUNCS["remainder"]),
    "degrees": (UFUNCS["rad2deg"],),
    "radians": (UFUNCS["deg2rad"],),
    "frexp": (bits.MANTISSA, bits.EXPONENT),
    "ldexp": (bits.LDEXP,),
    "modf": (bits.FRACTION, UFUNCS["trunc"]),
    "spacing": (bits.SPACING,),
    "bitwise_count": (bits.BITWISE_COUNT,),
}
_WEAK = (int, float, complex)


def _kind(operand: Any) -> Any:
    """An operand as `resolve_dtypes` takes it."""
    if isinstance(operand, Value):
        return operand._form.dtype.numpy
    return type(operand) if type(operand) in _WEAK else numpy.dtype(type(operand))


def loop_of(real: numpy.ufunc, operands: Sequence[Any], outs: Sequence[Any] = (), **options: Any) -> list[DType]:
    """The dtypes of the operands and then of the results, in the loop that NumPy would choose."""
    kinds = [*map(_kind, operands), *(out if out is None else _kind(out) for out in outs or [None] * real.nout)]
    loop = list(real.resolve_dtypes(tuple(kinds), **options))
    for position, kind in enumerate(kinds):
        if kind is int and loop[position].kind == "O" and real.__name__ in COMPARISONS:
            loop[position] = loop[1 - position]  # NumPy compares with a Python integer as an object.
    return list(map(dtype_of, loop))


def _negative_power(exponent: int, greatest: int, detail: int) -> ValueError:
    return ValueError("Integers to negative integer powers are not allowed.")


def whole_exponent(exponent: Any) -> Any:
    """The exponent of an integer power, checked now if it is at hand and else by its kernel."""
    if isinstance(exponent, Value) and exponent._form.dtype.kind != "i":
        return exponent
    known = at_hand(exponent) if isinstance(exponent, Value) else exponent
    if known is None:
        return checked(exponent, 0, dtypes.int64.limits[1], _negative_power)
    if numpy.any(known < 0):
        raise _negative_power(0, 0, 0)
    return exponent


class Elementwise:
    """One ufunc in one door."""

    def __init__(self, door: Door, name: str) -> None:
        self.door, self.name, self.real = door, name, getattr(numpy, name)
        self.primitives = PRIMITIVES[name]
        self.is_power = self.primitives[0] is UFUNCS["power"]
        self._constant_powers: Memo[tuple[Any, ...], Rule] = Memo(256)
        # For decompositions: takes arrays and numbers, and always gives a lazy array.
        self.lazy = self._quick(Dispatcher(door.cls, self._resolve, self._compute))

    def shortcut(self, otherwise: Callable[..., Any], keeps_lazy: bool = False) -> Callable[..., Any]:
        """The fastest function of the operands. It leaves to `otherwise` whatever gives no lazy array."""
        door = self.door

        def resolve(*operands: Any) -> Rule | None:
            rule = None if door.reports_errors else self._resolve(*operands)
            return rule if rule and (rule.form.shape or keeps_lazy or not door.is_numpy) else None

        dispatcher = Dispatcher(door.cls, resolve, otherwise)
        door.on_new_errstate.append(dispatcher.forget)
        return self._quick(dispatcher)

    def _quick(self, dispatcher: Dispatcher) -> Callable[..., Any]:
        if self.real.nin == 1:
            return dispatcher.unary()
        binary, otherwise = dispatcher.binary(), dispatcher.otherwise

        def compare(a: Any, b: Any) -> Any:
            try:
                return binary(a, b)
            except OverflowError:  # a Python integer outside the array's dtype
                return otherwise(a, b)

        def power(a: Any, b: Any) -> Any:
            if type(b) not in NUMBERS or b not in POWERS or type(a) is not self.door.cls:
                return binary(a, b)
            rule = self._constant_powers.get((a._form, type(b), b))
            if rule is None or not rule.form.shape or self.door.reports_errors:
                return otherwise(a, b)
            return rule.apply(type(a), (a,))

        return compare if self.name in COMPARISONS else power if self.is_power else binary

    def _resolve(self, *operands: Any) -> Rule | None:
        cls, kinds = self.door.cls, set(map(type, operands))
        if cls not in kinds or not kinds - {cls} <= NUMBERS or len(self.primitives) > 1:
            return None
        *loop, result = loop_of(self.real, operands)
        if self.is_power and result.kind == "i":  # Its exponent must be checked at each call.
            return None
        return rule_for(self.primitives[0], operands, loop, result)

    def _compute(self, *operands: Any) -> Any:
        operands = tuple(map(self.door.operand, operands))
        return self._results(list(operands), loop_of(self.real, operands), None)[0]

    def _results(self, operands: list[Any], loop: Sequence[DType], order: Any) -> list[Any]:
        cls, inputs, outputs = self.door.cls, loop[: len(operands)], loop[len(operands) :]
        if not any(isinstance(operand, Value) for operand in operands):
            operands[0] = full(cls, form_of(default_device(), loop[0], ()), operands[0])
        forms = [operand._form for operand in operands if isinstance(operand, Value)]
        shape = broadcast_shapes([form.shape for form in forms])
        axes = common_order(order, forms, shape)
        if self.is_power:
            base, exponent = operands
            if outputs[0].kind == "i" and all(form.size for form in forms):
                operands[1] = whole_exponent(exponent)
            is_common = type(exponent) in NUMBERS and exponent in POWERS
            if is_common and (outputs[0].kind == "f" or (outputs[0].is_integer and exponent > 0)):
                rule = rule_for(POWERS[exponent], (base,), inputs[:1], outputs[0], axes)
                if order is None and loop == loop_of(self.real, operands):
                    self._constant_powers.keep((base._form, type(exponent), exponent), rule)
                return [rule.apply(cls, (base,))]
        if self.name in COMPARISONS and inputs[0].is_integer:
            low, high = inputs[0].limits
            if any(type(operand) is int and not low <= operand <= high for operand in operands):
                answer = self.real(*(inputs[0].numpy.type(0) if isinstance(x, Value) else x for x in operands))
                return [full(cls, rule_for(self.primitives[0], operands, inputs, outputs[0], axes).form, answer)]
        return [
            rule_for(primitive, operands, inputs, result, axes).apply(cls, operands)
            for primitive, result in zip(self.primitives, outputs)
        ]

    def call(
        self, door: Door, *args: Any, out: Any = None, where: Any = True, order: Any = None, **options: Any
    ) -> Any:
        """The ufunc with all of its arguments."""
        real = self.real
        if not real.nin <= len(args) <= real.nargs or (out is not None and len(args) > real.nin):
            raise TypeError(f"{self.name}() takes from {real.nin} to {real.nargs} arrays, with each output given once")
        if out is Ellipsis:  # It asks for arrays, even where NumPy would give scalars.
            found = self.call(door, *args, where=where, order=order, **options)
            return tuple(map(door.convert, found)) if real.nout > 1 else door.convert(found)
        given = args[real.nin :] if out is None else out if type(out) is tuple else (out,)
        if out is not None and len(given) != real.nout:
            raise ValueError("The 'out' tuple must have exactly one entry per ufunc output")
        outs = [target if target is None else door.target(target) for target in given]
        outs += [None] * (real.nout - len(outs))
        operands, mask = list(map(door.operand, args[: real.nin])), mask_of(door, where)
        is_scalar = door.is_numpy and not given and not any(isinstance(x, Value) and x._form.shape for x in operands)
        if is_scalar and not holds_tracked(operands):
            raise Foreign("The result is a NumPy scalar")
        if order is None and not options and not given and real.nout == 1:
            results = [self.lazy(*operands)]
        else:
            results = self._results(operands, loop_of(real, operands, outs, **self._choices(**options)), order)
        del operands
        results = [_deliver(door, result, target, mask) for result, target in zip(results, outs)]
        return results[0] if real.nout == 1 else tuple(results)

    def _choices(self, dtype: Any = None, casting: Any = "same_kind", subok: bool = True, signature: Any = None) -> Any:
        """The options of `resolve_dtypes`. Subclasses never get this far, so `subok` has nothing to decide."""
        if dtype is not None:
            if signature is not None:
                raise TypeError("cannot specify both 'signature' and 'dtype'")
            signature = (None,) * self.real.nin + (numpy_dtype(dtype),) * self.real.nout
        return {"casting": casting} if signature is None else {"casting": casting, "signature": signature}


def _deliver(door: Door, result: Any, out: Any, mask: Any) -> Any:
    if out is None:
        return door.result(result if mask is None else where(mask, result, False, result._form.dtype))
    require_writable(out)
    shape = broadcast_shapes([value._form.shape for value in (result, out, mask) if value is not None])
    if shape != out._form.shape:
        raise ValueError(
            f"non-broadcastable output operand with shape {spelled(out._form.shape)} "
            f"doesn't match the broadcast shape {spelled(shape)}"
        )
    if mask is None:
        assign(out, result)
    else:
        assign_where(out, result, mask)
    return out


@cache
def elementwise(door: Door, name: str) -> Elementwise:
    return Elementwise(door, name)


class Lazy:
    """A door's ufuncs as attributes, for decompositions: of arrays and numbers, and always giving a lazy array."""

    def __init__(self, door: Door) -> None:
        self._find = partial(elementwise, door)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = self.__dict__[name] = self._find(name).lazy
        return function


lazy = cache(Lazy)
