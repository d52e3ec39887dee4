"""Checks and normalises the arguments that many functions share, with PyTorch's exception types."""

from collections.abc import Sequence
from operator import index
from typing import Any

from frit._graph.value import Value
from frit._ops.elementwise import broadcast_shapes
from frit._primitives.form import Form, Shape
from frit._runtime.device import Device
from frit.torch._device import device_of
from frit.torch._tensor import Tensor


def require_tensor(given: Any, function: str, argument: str = "input") -> Tensor:
    if not isinstance(given, Tensor):
        raise TypeError(f"{function}(): argument {argument!r} must be Tensor, not {type(given).__name__}")
    return given


def axis_of(dim: Any, rank: int) -> int:
    """A tensor with no axes takes 0 and -1, as if it had one."""
    dim, count = index(dim), rank or 1
    if not -count <= dim < count:
        raise IndexError(f"Dimension out of range (expected to be in range of [{-count}, {count - 1}], but got {dim})")
    return dim % count


def axes_of(dims: Any, rank: int) -> tuple[int, ...]:
    """Of an integer or a sequence, in the order given. None names all. Empty for a tensor with no axes."""
    if dims is None:
        return tuple(range(rank))
    axes = tuple([axis_of(dim, rank) for dim in (dims if isinstance(dims, list | tuple) else (dims,))])
    if len(set(axes)) < len(axes):
        raise RuntimeError(f"a dim appears multiple times in the list of dims {tuple(dims)}")
    return axes if rank else ()


def integers_of(given: Sequence[Any]) -> Shape:
    """For a `*size` parameter, which takes integers or one sequence of them."""
    if len(given) == 1 and isinstance(given[0], list | tuple):
        given = given[0]
    return tuple(map(index, given))


def broadcast_shape(shapes: Sequence[Shape]) -> Shape:
    try:
        return broadcast_shapes(shapes)
    except ValueError:
        listed = " and ".join(str(list(shape)) for shape in shapes)
        raise RuntimeError(f"The sizes of tensors must match, or be 1, at each dimension; got {listed}") from None


def one_device(forms: Sequence[Form]) -> Device:
    first = forms[0].device
    for form in forms:
        if form.device is not first:
            raise RuntimeError(
                "Expected all tensors to be on the same device, but found at least two devices, "
                f"{device_of(first)} and {device_of(form.device)}!"
            )
    return first


def same_device(*tensors: Value | None) -> Device:
    return one_device([tensor._form for tensor in tensors if tensor is not None])
