"""The language's run-time value: a tile with a Triton type, and its operators."""

from collections.abc import Callable
from typing import Any

from frit._compiler import ir
from frit._compiler.builder import Tile
from frit._compiler.language import arithmetic, promotion, types
from frit._compiler.language.conversions import constant, convert, known, working_type
from frit._compiler.language.program import Origin

Origins = frozenset[Origin] | None  # None if a pointer may point anywhere
_SYMBOLS = {"floordiv": "//", "and": "&", "or": "|", "xor": "^", "shl": "<<", "shr": ">>"}  # those for integers only


def _operator(name: str, swap: bool = False) -> Callable[[Any, Any], "tensor"]:
    return lambda self, other: binary(name, other, self) if swap else binary(name, self, other)


def _comparison(name: str, swap: bool = False) -> Callable[[Any, Any], Any]:
    """In a comparison a Python number keeps its own type."""
    return lambda self, other: _operator(name, swap)(self, to_tensor(other))


class tensor:
    """The functions of the library that are also its methods are listed in `library/methods.py`."""

    __slots__ = ("dtype", "origins", "tile")

    def __init__(self, tile: Tile, dtype: types.dtype, origins: Origins = None) -> None:
        self.tile, self.dtype, self.origins = tile, dtype, origins

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("truediv"), _operator("truediv", True)
    __floordiv__, __rfloordiv__ = _operator("floordiv"), _operator("floordiv", True)
    __mod__, __rmod__ = _operator("rem"), _operator("rem", True)
    __and__ = __rand__ = _operator("and")
    __or__ = __ror__ = _operator("or")
    __xor__ = __rxor__ = _operator("xor")
    __lshift__, __rlshift__ = _operator("shl"), _operator("shl", True)
    __rshift__, __rrshift__ = _operator("shr"), _operator("shr", True)
    __lt__, __gt__ = _comparison("lt"), _comparison("lt", True)
    __le__, __ge__ = _comparison("le"), _comparison("le", True)
    __eq__, __ne__ = _comparison("eq"), _comparison("ne")

    def __neg__(self) -> "tensor":
        return tensor(constant(0, self.dtype), self.dtype) - self

    def __pos__(self) -> "tensor":
        return self

    def __invert__(self) -> "tensor":
        if not self.dtype.is_int():
            raise TypeError(f"~ expected integers, got {self.dtype}")
        return self.with_tile(~self.tile)

    def __bool__(self) -> bool:
        return bool(self._constant())

    def __index__(self) -> int:
        return int(self._constant())

    def _constant(self) -> int:
        if not self.is_constant:
            raise TypeError(f"expected a constexpr, got a run-time value of type {self}")
        return known(self.tile)

    def __getitem__(self, index: Any) -> "tensor":
        shape = list(self.shape)
        for axis, entry in enumerate(index if isinstance(index, tuple) else (index,)):
            if entry is None:
                shape.insert(axis, 1)
            elif not isinstance(entry, slice) or entry != slice(None):
                raise IndexError(f"a tensor can only be indexed with None and `:`; got {entry!r}")
        return self.reshaped(tuple(shape))

    def __iter__(self) -> Any:
        raise TypeError(f"cannot unpack or loop over a tensor ({self})")

    def __repr__(self) -> str:
        return f"{self.dtype}{list(self.shape) or ''}"

    @property
    def shape(self) -> ir.Shape:
        return self.tile.shape

    @property
    def numel(self) -> int:
        return self.tile.size

    @property
    def type(self) -> types.dtype:
        return types.block_type(self.dtype, self.shape) if self.shape else self.dtype

    @property
    def is_constant(self) -> bool:
        """Whether it is one integer or boolean that is known at compile time."""
        return self.dtype.is_int() and not self.shape and known(self.tile) is not None

    def with_tile(self, tile: Tile) -> "tensor":
        return tensor(tile, self.dtype, self.origins)

    def reshaped(self, shape: ir.Shape) -> "tensor":
        return self.with_tile(self.tile.reshape(shape) if self.shape else self.tile.broadcast(shape))

    def converted(self, type: types.dtype) -> "tensor":
        return tensor(convert(self.tile, self.dtype, type), type, self.origins if type.is_ptr() else None)

    def widened(self) -> "tensor":
        return self.converted(working_type(self.dtype))


def is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def described(value: Any) -> str:
    return f"a tensor of type {value}" if isinstance(value, tensor) else repr(value)


def to_tensor(x: Any) -> tensor:
    if isinstance(x, tensor):
        return x
    if not is_number(x):
        raise TypeError(f"expected a tensor or a number, got {x!r}")
    return typed(x, promotion.literal_type(x))


def typed(value: Any, type: types.dtype) -> tensor:
    """A number goes straight to the type, and so is rounded once."""
    return tensor(constant(value, type), type) if is_number(value) else to_tensor(value).converted(type)


def either(a: Origins, b: Origins) -> Origins:
    return None if a is None or b is None else a | b


def aligned(*values: tensor) -> list[Tile]:
    """Their tiles at one rank, ready for the builder to broadcast. Scalars stay scalars."""
    rank = len(promotion.common_shape([value.shape for value in values]))
    return [v.tile.reshape((1,) * (rank - len(v.shape)) + v.shape) if v.shape else v.tile for v in values]


def promoted(a: Any, b: Any, divides: bool = False) -> tuple[tensor, tensor]:
    if is_number(a) == is_number(b):
        type = promotion.common_type(to_tensor(a).dtype, to_tensor(b).dtype, divides)
    else:
        number, other = (a, b) if is_number(a) else (b, a)
        type = promotion.with_literal(to_tensor(other).dtype, number, divides)
        if type.is_int() and not promotion.fits(number, type):
            raise ValueError(f"the number {number} is out of range for {type}: cast the tensor or the number")
    return typed(a, type), typed(b, type)


def _is_pointer(value: Any) -> bool:
    return isinstance(value, tensor) and value.dtype.is_ptr()


def _on_pointers(name: str, a: tensor, b: tensor) -> tensor:
    if name in ir.COMPARISONS:
        return binary(name, a.converted(types.int64), b.converted(types.int64))
    pointers, distance = (b, a) if name == "add" and b.dtype.is_ptr() else (a, b)
    if name not in ("add", "sub") or not distance.dtype.is_int():
        raise TypeError(f"an integer can be added to a pointer or subtracted from it; got {a} and {b}")
    if name == "sub":
        distance = -distance.converted(types.int64)
    elif distance.dtype.int_bitwidth < 32:
        distance = distance.converted(types.int32)
    base, elements = aligned(pointers, distance)
    return pointers.with_tile(base.offset(elements))


def binary(name: str, a: Any, b: Any) -> tensor:
    if _is_pointer(a) or _is_pointer(b):
        return _on_pointers(name, to_tensor(a), to_tensor(b))
    a, b = promoted(a, b, divides=name in ("truediv", "floordiv", "rem"))
    if name in _SYMBOLS and not a.dtype.is_int():
        raise TypeError(f"{_SYMBOLS[name]} expected integers, got {a.dtype}")
    type = types.float32 if name == "truediv" and a.dtype.is_int() else a.dtype
    working = working_type(type)
    left, right = aligned(a.converted(working), b.converted(working))
    tile = arithmetic.apply("div" if name.endswith("div") else name, left, right)
    return tensor(tile, types.int1) if name in ir.COMPARISONS else tensor(tile, working).converted(type)
