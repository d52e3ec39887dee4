"""Writes elements at the positions that a tensor of indices or a mask gives."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from frit import _dtypes as dtypes
from frit._ops.access import positions
from frit._ops.access.along import add_to_picked, coordinates, picks_along, take_slices
from frit._ops.access.indexing import unravel
from frit._ops.access.positions import Pick
from frit._ops.access.scatter_folds import FOLDS, scatter_fold
from frit._ops.autograd.tape import origins_of
from frit._ops.elementwise import assign, copy, full
from frit._ops.operand import operand
from frit._ops.reduce import scan
from frit._ops.update import assign_where
from frit._ops.views import reshape
from frit.torch._arguments import axis_of, require_tensor, same_device
from frit.torch._bounds import in_bounds, index_error, runtime_error
from frit.torch._flags import flags
from frit.torch._functions.gathering import index_along, index_vector, require_index, require_mask
from frit.torch._functions.reshaping import atleast_1d, broadcast_tensors, expand, flat
from frit.torch._inplace import note_change, require_changeable
from frit.torch._registry import method, operation
from frit.torch._scalars import fitting
from frit.torch._tensor import Tensor

Writer = Callable[..., None]


def writes(definition: Writer) -> Writer:
    """From a function that changes a tensor with axes: the method `name_`, and `name`, which changes a copy."""
    name = definition.__name__

    @wraps(definition)
    def in_place(input: Tensor, *args: Any, **keywords: Any) -> Tensor:
        require_changeable(input)
        definition(atleast_1d(input), *args, **keywords)
        note_change(input)
        return input

    @wraps(definition)
    def on_a_copy(input: Tensor, *args: Any, **keywords: Any) -> Tensor:
        result = copy(input, None, range(input.ndim))
        definition(atleast_1d(result), *args, **keywords)
        return result

    method(f"{name}_")(in_place)
    operation(name)(on_a_copy)
    return definition


def _source(source: Any, input: Tensor, name: str) -> Tensor:
    if require_tensor(source, name, "source")._form.dtype is not input._form.dtype:
        raise RuntimeError(f"{name}(): self ({input.dtype}) and source ({source.dtype}) must have the same dtype")
    same_device(input, source)
    return atleast_1d(source)


def _assign(target: Tensor, picks: Sequence[Pick], place: int, source: Any) -> None:
    """Which of several values for one element stays is left open on a GPU, as it is in PyTorch."""
    positions.scatter(target, picks, place, source, trusted=True, distinct=not flags.deterministic)


def _fold(target: Tensor, picks: Sequence[Pick], source: Tensor, fold: str, include_self: bool) -> None:
    if fold not in FOLDS:
        raise RuntimeError(f"reduce argument must be either sum, prod, mean, amax or amin, got {fold}")
    if fold in ("amax", "amin") and target._form.dtype.kind == "c":
        raise NotImplementedError(f"{fold} is not implemented for complex tensors")
    if source._form.size:
        start = copy(target) if origins_of((target, source)) else target  # A gradient may need the old elements.
        assign(target, scatter_fold(start, picks, source, fold, include_self))


def _elementwise(input: Tensor, dim: int, index: Any, src: Any, name: str) -> tuple[list[Pick], Tensor]:
    """The picks of a scatter, and the part of the source that they take."""
    axis = axis_of(dim, input.ndim)
    index, src = index_along(input, axis, index, name), _source(src, input, name)
    shape, given = index._form.shape, src._form.shape
    if not index._form.size:
        shape = (0,) * input.ndim
        return picks_along(axis, reshape(index, shape)), reshape(flat(src)[:0], shape)
    if len(shape) != len(given) or any(wanted > extent for wanted, extent in zip(shape, given)):
        raise RuntimeError(f"{name}(): expected index {list(shape)} to be no larger than src {list(given)}")
    return picks_along(axis, index), src if shape == given else src[tuple(map(slice, shape))]


@writes
def scatter(
    input: Tensor, dim: int, index: Tensor, src: Any = None, *, value: Any = None, reduce: str | None = None
) -> None:
    if not isinstance(src, Tensor):
        shape = require_tensor(index, "scatter", "index")._form.shape
        number = fitting(value if src is None else src, input._form.dtype)
        src = expand(full(Tensor, input._form.viewed(()), number), shape)
    picks, src = _elementwise(input, dim, index, src, "scatter")
    if reduce is None:
        _assign(input, picks, 0, src)
    elif reduce in ("add", "multiply"):
        _fold(input, picks, src, "sum" if reduce == "add" else "prod", True)
    else:
        raise RuntimeError("reduce argument must be either add or multiply.")


@writes
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> None:
    picks, src = _elementwise(input, dim, index, src, "scatter_add")
    add_to_picked(input, picks, 0, src)


@writes
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> None:
    fold = {"max": "amax", "min": "amin"}.get(reduce, reduce)
    _fold(input, *_elementwise(input, dim, index, src, "scatter_reduce"), fold, include_self)


def _slices(input: Tensor, dim: int, index: Any, source: Any, name: str) -> tuple[int, Tensor, Tensor]:
    """The axis, the index and the source of a write of whole slices."""
    axis, index, source = axis_of(dim, input.ndim), index_vector(index, input, name), _source(source, input, name)
    shape, given, is_copy = input._form.shape, source._form.shape, name == "index_copy"
    if len(shape) != len(given) or given[axis] != index._form.size:
        raise (IndexError if is_copy else RuntimeError)(
            f"{name}(): expected a source with {len(shape)} dimensions and a slice for each of the "
            f"{index._form.size} indices, but got the shape {list(given)}"
        )
    if shape[:axis] != given[:axis] or shape[axis + 1 :] != given[axis + 1 :]:
        raise RuntimeError(f"{name}(): the slices of self {list(shape)} and source {list(given)} must have one shape")
    complaint = runtime_error if name == "index_add" and len(shape) > 1 else index_error
    return axis, in_bounds(index, shape[axis], axis, complaint), source


@writes
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> None:
    axis, index, source = _slices(input, dim, index, source, "index_add")
    addend = source if alpha == 1 else operand(source) * fitting(alpha, input._form.dtype)
    add_to_picked(input, [(axis, index)], axis, addend)


@writes
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> None:
    axis, index, source = _slices(input, dim, index, source, "index_copy")
    _assign(input, [(axis, index)], axis, source)


@writes
def index_reduce(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> None:
    axis, index, source = _slices(input, dim, index, source, "index_reduce")
    if reduce == "sum":
        raise RuntimeError("index_reduce(): Expected reduce to be one of prod, mean, amax or amin but got sum.")
    shape, device = source._form.shape, source._form.device
    index = reshape(index, (shape[axis], *(1,) * (len(shape) - 1 - axis)))
    picks = [(each, index if each == axis else coordinates(shape, each, device)) for each in range(len(shape))]
    _fold(input, picks, source, reduce, include_self)


@writes
def index_fill(input: Tensor, dim: int, index: Tensor, value: Any) -> None:
    axis, index = axis_of(dim, input.ndim), index_vector(index, input, "index_fill", IndexError)
    if isinstance(value, Tensor) and value.ndim:
        raise RuntimeError(f"index_fill_ only supports a 0-dimensional value tensor, but got {value.ndim} dimensions")
    value = value.to(input.device) if isinstance(value, Tensor) else fitting(value, input._form.dtype)
    _assign(input, [(axis, in_bounds(index, input.shape[axis], axis, index_error, wraps=True))], axis, value)


def _too_few(count: int, available: int, _: int) -> Exception:
    return RuntimeError(f"Number of elements of source ({available}) < number of ones in mask ({count})")


def _spread_under(mask: Tensor, source: Tensor) -> Any:
    """Where the mask is true, the source's elements in turn. Nothing is read back."""
    available = source._form.size
    counts = scan("add", flat(mask), 0, dtypes.int64)
    positions.checked(counts[-1], 0, available, _too_few)
    turns = (operand(counts) - 1).call("minimum", available - 1).call("maximum", 0).reshape(mask._form.shape)
    return take_slices(flat(source), 0, turns) if available else 0


@method()
def masked_scatter_(self: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    require_changeable(self)
    mask = expand(require_mask(mask, self, "masked_scatter"), self._form.shape)
    source = _source(source, self, "masked_scatter")
    if self._form.size:
        assign_where(self, _spread_under(mask, source), mask)
    note_change(self)
    return self


@operation(out=False)
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    input, mask = broadcast_tensors(input, mask)
    return masked_scatter_(copy(input, None, range(input.ndim)), mask, source)


@writes
def put(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> None:
    index, source = flat(require_index(index, input, "put")), flat(_source(source, input, "put"))
    if index._form.size != source._form.size:
        raise IndexError(f"put_(): got {index._form.size} indices and {source._form.size} elements of source")
    index = in_bounds(index, input._form.size, 0, index_error, wraps=True)
    if index._form.size:
        picks = list(enumerate(unravel(operand(index) % input._form.size, input._form.shape)))
        (add_to_picked if accumulate else _assign)(input, picks, 0, source)


def _with_part(input: Tensor, src: Tensor, part_of: Callable[[Tensor], Tensor]) -> Tensor:
    """A copy, in which one view has the source's elements."""
    result = copy(input)
    part = part_of(result)
    same_device(part, require_tensor(src, "scatter", "src"))
    if part.shape != src.shape:
        raise RuntimeError(f"expected src to have the size of the slice, {list(part.shape)}; got {list(src.shape)}")
    assign(part, src)
    return result


@operation(out=False)
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    return _with_part(input, src, lambda whole: whole.select(dim, index))


@operation(out=False)
def slice_scatter(
    input: Tensor, src: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: int = 1
) -> Tensor:
    key = (*[slice(None)] * axis_of(dim, input.ndim), slice(start, end, step))
    return _with_part(input, src, lambda whole: whole[key])


@operation(out=False)
def diagonal_scatter(input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    return _with_part(input, src, lambda whole: whole.diagonal(offset, dim1, dim2))
