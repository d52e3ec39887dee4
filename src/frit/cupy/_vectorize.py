"""`cupy.vectorize`, which turns a Python function of numbers into array operations, and `cupy.broadcast`.

The function is run on stand-ins for whole arrays, once for each way through its branches, and `where` joins the
results. It sees only what cannot tell the difference: numbers, ufuncs, `math`, casts and other such functions. One
that uses anything else, or loops for as long as its data say, takes the fallback.
"""

import builtins
import dis
import math
import sys
from collections.abc import Callable, Iterator
from functools import partial
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy

from frit._ops import elementwise as ops
from frit._ops.views import broadcast_to
from frit.cupy._ndarray import DOOR
from frit.numpy import _classes
from frit.numpy._door import NUMBERS, Foreign, Unsupported, dtype_of, promoted
from frit.numpy._elementwise import PRIMITIVES, elementwise
from frit.numpy._host import fall_back
from frit.numpy._ufunc import ufunc

_MOST_WAYS, _MOST_BRANCHES = 256, 64
_EFFECTS = ("STORE_ATTR", "STORE_GLOBAL", "STORE_DEREF", "STORE_SUBSCR", "IMPORT_NAME")
_BUILTINS = (abs, min, max, pow, divmod, range, len, sum)
_CASTS = {
    float: numpy.float64,
    int: numpy.int64,
    bool: numpy.bool_,
    **{kind: kind for kind in NUMBERS - {bool, int, float, complex}},
}
_MATH = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh degrees exp exp2 expm1 fabs floor fmod gcd hypot
    isfinite isinf isnan ldexp log log10 log1p log2 pow radians sin sinh sqrt tan tanh trunc
"""
_UFUNCS = {getattr(math, name): getattr(numpy, name) for name in _MATH.split()}


class _Way:
    """One run of the function. It takes the `planned` branches, and then the true side of each."""

    def __init__(self, planned: list[bool]) -> None:
        self.taken, self.conditions = list(planned), []  # type: ignore[var-annotated]

    def decide(self, condition: Any) -> bool:
        self.conditions.append(condition)
        if len(self.conditions) > _MOST_BRANCHES:
            raise Unsupported
        if len(self.conditions) > len(self.taken):
            self.taken.append(True)
        return self.taken[len(self.conditions) - 1]


class _Element:
    """Stands for any one element of an array."""

    __slots__ = ("_array", "_way")
    __array_ufunc__ = None  # so that NumPy's scalars leave the operators to it

    def __init__(self, array: Any, way: _Way) -> None:
        self._array, self._way = array, way

    def __bool__(self) -> bool:
        return self._way.decide(self._array)

    real = property(lambda self: _Element(self._array.real, self._way))
    imag = property(lambda self: _Element(self._array.imag, self._way))


def _bare(item: Any) -> Any:
    return item._array if type(item) is _Element else item


def _applied(function: Callable[..., Any], otherwise: Callable[..., Any], *operands: Any) -> Any:
    way = next((operand._way for operand in operands if type(operand) is _Element), None)
    if way is None:
        return otherwise(*operands)
    found = function(*map(_bare, operands))
    return tuple(_Element(each, way) for each in found) if type(found) is tuple else _Element(found, way)


def _operator(name: str) -> Callable[..., Any]:
    method = getattr(DOOR.cls, name)

    def checked(*operands: Any) -> Any:
        if (found := method(*operands)) is NotImplemented:
            raise Unsupported
        return found

    return lambda *operands: _applied(checked, checked, *operands)


_REFLECTED = "add sub mul truediv floordiv mod divmod pow lshift rshift and or xor"
_PLAIN = "neg pos abs invert eq ne lt le gt ge"
for _name in (*_PLAIN.split(), *(side + name for name in _REFLECTED.split() for side in ("", "r"))):
    setattr(_Element, f"__{_name}__", _operator(f"__{_name}__"))


class _Module:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return _stand_in(getattr(self._module, name))


def _stand_in(item: Any) -> Any:
    """What the function sees in place of a global, an attribute of a module or a variable of its closure."""
    if type(item) in NUMBERS or item is None or any(item is each for each in _BUILTINS):
        return item
    if type(item) is tuple:
        return tuple(map(_stand_in, item))
    if any(item is each for each in (math, numpy, sys.modules["frit.cupy"], sys.modules["frit.numpy"])):
        return _Module(item)
    if type(item) is FunctionType:
        return lambda *args, **kwargs: _rebuilt(item)(*args, **kwargs)
    if type(item) is type and item in _CASTS:
        return partial(_applied, lambda array: array.astype(_CASTS[item]), item)
    if isinstance(item, ufunc) or (type(item) is type(math.sin) and item in _UFUNCS):
        real = getattr(numpy, _UFUNCS.get(item, item).__name__)
        if real.__name__ in PRIMITIVES:
            return partial(_applied, partial(_call, real), item if item in _UFUNCS else real)
    raise Unsupported


def _call(real: numpy.ufunc, *operands: Any) -> Any:
    if len(operands) != real.nin:
        raise Unsupported
    return elementwise(DOOR, real.__name__).call(DOOR, *operands)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _rebuilt(function: FunctionType) -> FunctionType:
    names: dict[str, Any] = {"__builtins__": {}}
    for instruction in _instructions(function.__code__):
        if instruction.opname in _EFFECTS:
            raise Unsupported
        if instruction.opname == "LOAD_GLOBAL":
            name = instruction.argval
            names[name] = _stand_in(function.__globals__.get(name, getattr(builtins, name, ...)))
    cells = tuple(CellType(_stand_in(cell.cell_contents)) for cell in function.__closure__ or ())
    rebuilt = FunctionType(function.__code__, names, function.__name__, _stand_in(function.__defaults__), cells)
    rebuilt.__kwdefaults__ = {name: _stand_in(value) for name, value in (function.__kwdefaults__ or {}).items()}
    return rebuilt


def _joined(condition: Any, yes: Any, no: Any) -> Any:
    return ops.where(condition, yes, no, promoted(yes, no))


def _traced(function: Callable[..., Any], arrays: list[Any]) -> list[Any]:
    """Each of the function's results."""
    budget = iter(range(_MOST_WAYS))

    def results(planned: list[bool]) -> list[Any]:
        if next(budget, None) is None:
            raise Unsupported
        way = _Way(planned)
        returned = function(*(_Element(array, way) for array in arrays))
        found = [DOOR.operand(_bare(each)) for each in (returned if type(returned) is tuple else [returned])]
        for depth in reversed(range(len(planned), len(way.taken))):
            others = results([*way.taken[:depth], False])
            found = [_joined(way.conditions[depth], *pair) for pair in zip(found, others, strict=True)]
        return found

    return results([])


class vectorize(numpy.vectorize):
    __module__ = "frit.cupy"  # type: ignore[assignment]

    def _on_device(self, args: tuple[Any, ...]) -> Any:
        arrays = list(map(DOOR.convert, args))
        shape = ops.broadcast_shapes([array.shape for array in arrays])
        found = [broadcast_to(DOOR.convert(each), shape) for each in _traced(_stand_in(self.pyfunc), arrays)]
        dtypes = [each.dtype for each in found] if self.otypes is None else self.otypes
        found = [ops.copy(each, dtype_of(dtype)) for each, dtype in zip(found, dtypes, strict=True)]
        return found[0] if len(found) == 1 else tuple(found)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if callable(self.pyfunc) and not (kwargs or self.excluded or self.signature):
            try:
                return self._on_device(args)
            except (Unsupported, Foreign, ArithmeticError, AttributeError, RecursionError, TypeError, ValueError):
                pass  # If the fault is the function's own, NumPy meets it too.
        return fall_back(DOOR, "vectorize", super().__call__, args, kwargs)


class broadcast(_classes.broadcast):
    __module__ = "frit.cupy"
    _door = DOOR
