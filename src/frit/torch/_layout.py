"""`torch.layout` and `torch.memory_format`, and the order in memory that each format asks for."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from frit._ops.elementwise import RULES_KEPT, broadcast_shapes, result_order
from frit._primitives.form import Form


class _Named:
    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> str:
        return self._name


class layout(_Named):
    __module__ = "frit.torch"


class memory_format(_Named):
    __module__ = "frit.torch"


strided, sparse_coo = layout("strided"), layout("sparse_coo")
contiguous_format, preserve_format = memory_format("contiguous_format"), memory_format("preserve_format")
channels_last, channels_last_3d = memory_format("channels_last"), memory_format("channels_last_3d")
NAMED = {
    **{"layout": layout, "memory_format": memory_format},
    **{
        each._name: each
        for each in (strided, sparse_coo, contiguous_format, preserve_format, channels_last, channels_last_3d)
    },
}


def require_strided(given: Any) -> None:
    if given is not None and given is not strided:
        raise NotImplementedError(f"frit has only the strided layout; got {given}")


def _goes_inside(axis: int, other: int, forms: Sequence[Form]) -> bool | None:
    """None if no form says."""
    for form in forms:
        stride, others = form.strides[axis], form.strides[other]
        if stride and others and (stride != others or form.shape[axis] < form.shape[other]):
            return stride <= others
    return None


@lru_cache(RULES_KEPT)
def pointwise_order(forms: tuple[Form, ...]) -> tuple[int, ...]:
    """The axes of an elementwise result, outermost first. Where operands disagree the first wins, unlike in NumPy."""
    shape = broadcast_shapes([form.shape for form in forms])
    spread = [form.broadcast(shape) for form in forms]
    inward = [axis for axis in reversed(range(len(shape))) if shape[axis] != 1]
    for start in range(1, len(inward)):
        place = start
        for earlier in reversed(range(start)):
            goes = _goes_inside(inward[place], inward[earlier], spread)
            if goes:
                inward[place], inward[earlier], place = inward[earlier], inward[place], earlier
            elif goes is not None:
                break
    return tuple([axis if extent == 1 else inward.pop() for axis, extent in enumerate(shape)])


def order_of(given: Any, form: Form) -> Sequence[int]:
    """The axes, outermost first, of a new tensor in that format. `form` has its shape, and the order to preserve."""
    rank = len(form.shape)
    if given is None or given is preserve_format:
        return result_order([form])
    if given is contiguous_format:
        return range(rank)
    if not isinstance(given, memory_format):
        raise TypeError(f"argument 'memory_format' must be torch.memory_format, not {type(given).__name__}")
    wanted = 4 if given is channels_last else 5
    if rank != wanted:
        raise RuntimeError(f"required rank {wanted} tensor to use {given._name} format")
    return (0, *range(2, rank), 1)
