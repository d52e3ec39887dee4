"""Views of part of a tensor along one axis, and ways to cut it into such parts."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import index
from typing import Any

from frit._ops.elementwise import RULES_KEPT
from frit._ops.views import restrided
from frit._primitives.form import Form
from frit.torch._arguments import axis_of, require_tensor
from frit.torch._registry import function, method, operation
from frit.torch._tensor import Tensor


def _axis(tensor: Tensor, dim: Any, name: str, error: type[Exception] = RuntimeError) -> tuple[int, int]:
    """With its extent."""
    shape = tensor._form.shape
    if not shape:
        raise error(f"{name}() cannot be applied to a 0-dim tensor")
    axis = axis_of(dim, len(shape))
    return axis, shape[axis]


@lru_cache(RULES_KEPT)
def _resized(form: Form, axis: int, extent: int | None) -> Form:
    """None drops the axis."""
    if extent is None:
        return form.permuted([other for other in range(len(form.shape)) if other != axis])
    return form.viewed((*form.shape[:axis], extent, *form.shape[axis + 1 :]), form.strides)


def _part(form: Form, axis: int, start: int, extent: int | None) -> tuple[Form, int]:
    return _resized(form, axis, extent), start * form.strides[axis]


@operation(out=False)
def narrow(input: Tensor, dim: int, start: Any, length: int) -> Tensor:
    (axis, extent), start, length = _axis(input, dim, "narrow"), index(start), index(length)
    if length >= 0 and not -extent <= start <= extent:
        raise IndexError(f"start out of range (expected to be in range of [{-extent}, {extent}], but got {start})")
    start += extent if start < 0 else 0
    if length < 0 or start + length > extent:
        raise RuntimeError(f"narrow(): start ({start}) and length ({length}) do not fit in a dimension of {extent}")
    return restrided(input, _part, axis, start, length)


@operation(out=False)
def select(input: Tensor, dim: int, index: Any) -> Tensor:
    (axis, extent), position = _axis(input, dim, "select", IndexError), range(index).stop
    if not -extent <= position < extent:
        raise IndexError(f"index {position} is out of bounds for dimension {axis} with size {extent}")
    return restrided(input, _part, axis, position % extent, None)


@operation(out=False)
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    axis, extent = _axis(input, dim, "unbind", IndexError)
    return tuple([restrided(input, _part, axis, position, None) for position in range(extent)])


@method()
def __iter__(self: Tensor) -> Iterator[Tensor]:
    if not self._form.shape:
        raise TypeError("iteration over a 0-d tensor")
    return (restrided(self, _part, 0, position, None) for position in range(self._form.shape[0]))


def _cut(tensor: Tensor, axis: int, sizes: Sequence[int]) -> tuple[Tensor, ...]:
    return tuple([restrided(tensor, _part, axis, *part) for part in zip(accumulate(sizes, initial=0), sizes)])


@operation(out=False)
def split_with_sizes(input: Tensor, split_sizes: Any, dim: int = 0) -> tuple[Tensor, ...]:
    (axis, extent), sizes = _axis(input, dim, "split"), list(map(index, split_sizes))
    if sum(sizes) != extent or min(sizes, default=0) < 0:
        raise RuntimeError(f"split expects sizes that are not negative and sum exactly to {extent}, but got {sizes}")
    return _cut(input, axis, sizes)


@method("split")
def split(self: Tensor, split_size: Any, dim: int = 0) -> tuple[Tensor, ...]:
    if isinstance(split_size, list | tuple):
        return split_with_sizes(self, split_size, dim)
    (axis, extent), size = _axis(self, dim, "split"), index(split_size)
    if size < 0 or (extent and not size):
        raise RuntimeError(f"split expects a positive split_size for a dimension of {extent}, but got {size}")
    whole, rest = divmod(extent, size or 1)
    return _cut(self, axis, [size] * whole + [rest] * (rest > 0 or not whole))


@function("split")
def split_function(tensor: Tensor, split_size_or_sections: Any, dim: int = 0) -> tuple[Tensor, ...]:
    return split(require_tensor(tensor, "split", "tensor"), split_size_or_sections, dim)


@operation(out=False)
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    axis, extent = _axis(input, dim, "chunk")
    if index(chunks) <= 0:
        raise RuntimeError(f"chunk expects `chunks` to be greater than 0, got: {chunks}")
    return split(input, -(-extent // chunks), axis) if extent else _cut(input, axis, [0] * chunks)


@operation(out=False)
def tensor_split(
    input: Tensor, indices_or_sections: Any = None, dim: int = 0, *, sections: Any = None, indices: Any = None
) -> tuple[Tensor, ...]:
    axis, extent = _axis(input, dim, "tensor_split")
    given = next((each for each in (indices_or_sections, sections) if each is not None), indices)
    given = given.tolist() if isinstance(given, Tensor) else given
    if isinstance(given, list | tuple):
        spans = [range(extent)[start:stop] for start, stop in pairwise([0, *given, extent])]
        return tuple([restrided(input, _part, axis, span.start, len(span)) for span in spans])
    if index(given) <= 0:
        raise RuntimeError(f"number of sections must be larger than 0, got {given}")
    size, longer = divmod(extent, given)
    return _cut(input, axis, [size + (number < longer) for number in range(given)])


def _even_split(name: str, rank: int, dim: int) -> Callable[..., tuple[Tensor, ...]]:
    def even_split(input: Tensor, indices_or_sections: Any) -> tuple[Tensor, ...]:
        if input.ndim < rank:
            raise RuntimeError(f"torch.{name} requires a tensor with at least {rank} dimensions, got {input.ndim}")
        axis, given = min(dim, input.ndim - 1), indices_or_sections
        if not isinstance(given, list | tuple) and (not given or input.shape[axis] % given):
            raise RuntimeError(f"torch.{name}: the size {input.shape[axis]} is not divisible by {given}")
        return tensor_split(input, given, axis)

    return operation(name, out=False)(even_split)


hsplit, vsplit, dsplit = _even_split("hsplit", 1, 1), _even_split("vsplit", 2, 0), _even_split("dsplit", 3, 2)
