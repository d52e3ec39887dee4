"""Reads elements at the positions that a tensor of indices or a mask gives."""

from typing import Any

from frit import _dtypes as dtypes
from frit._graph.value import alias
from frit._ops.access.along import take_along, take_slices
from frit._ops.access.compaction import flat_nonzero
from frit._ops.access.indexing import unravel
from frit._ops.autograd.unchecked import unchecked
from frit._ops.elementwise import cast
from frit._ops.views import reshape
from frit.torch._arguments import axis_of, broadcast_shape, integers_of, require_tensor, same_device
from frit.torch._bounds import in_bounds, index_error, runtime_error
from frit.torch._functions.joining import stack
from frit.torch._functions.reshaping import atleast_1d, broadcast_tensors, expand, flat
from frit.torch._registry import function, method, operation
from frit.torch._tensor import Tensor

_INDEX_TYPES = (dtypes.int64, dtypes.int32)


def require_index(index: Any, input: Tensor, name: str, error: type[Exception] = RuntimeError) -> Tensor:
    if require_tensor(index, name, "index")._form.dtype not in _INDEX_TYPES and index._form.size:
        raise error(f"{name}(): Expected dtype int32 or int64 for index, but got {index.dtype}")
    same_device(input, index)
    return index if index._form.size else cast(alias(Tensor, index), dtypes.int64)


def index_vector(index: Any, input: Tensor, name: str, error: type[Exception] = RuntimeError) -> Tensor:
    if require_tensor(index, name, "index").ndim > 1:
        raise IndexError(f"{name}(): Index is supposed to be a vector, but has the shape {list(index.shape)}")
    return atleast_1d(require_index(index, input, name, error))


@operation()
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    axis, index, source = axis_of(dim, input.ndim), index_vector(index, input, "index_select"), atleast_1d(input)
    if not input.ndim and index._form.size != 1:
        raise RuntimeError(f"index_select(): Index to scalar can have only 1 value, got {index._form.size}")
    index = in_bounds(index, source._form.shape[axis], axis, runtime_error if axis else index_error)
    result = take_slices(source, axis, index)
    return result if input.ndim else reshape(result, ())


def index_along(input: Tensor, axis: int, index: Any, name: str) -> Tensor:
    """Checks an index that has an element for each one that is moved. It and the input have at least one axis."""
    index, shape = atleast_1d(require_index(index, input, name)), input._form.shape
    given = index._form.shape
    fits = len(given) == len(shape) and all(given[each] <= shape[each] for each in range(len(shape)) if each != axis)
    if index._form.size and not fits:
        raise RuntimeError(
            f"{name}(): expected index {list(given)} to have the dimensions of input {list(shape)}, "
            f"and to be no larger apart from dimension {axis}"
        )
    return in_bounds(index, shape[axis], axis, runtime_error)


@operation()
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    if sparse_grad:
        raise NotImplementedError("frit has no sparse gradients")
    axis, source = axis_of(dim, input.ndim), atleast_1d(input)
    safe = index_along(source, axis, index, "gather")
    if not safe._form.size:
        return reshape(flat(input)[:0].clone(), safe._form.shape)
    result = take_along(source, axis, safe)
    return result if index.ndim else reshape(result, ())


@operation()
def take(input: Tensor, index: Tensor) -> Tensor:
    index = in_bounds(require_index(index, input, "take"), input._form.size, 0, index_error, wraps=True)
    return take_slices(flat(input), 0, index)


@operation()
@unchecked
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    indices = require_index(indices, input, "take_along_dim")
    if dim is None:
        return gather(flat(input), 0, flat(indices))
    if input.ndim != indices.ndim or not input.ndim:
        raise RuntimeError("torch.take_along_dim(): input and indices should have the same number of dimensions")
    axis = axis_of(dim, input.ndim)
    indices = in_bounds(indices, input.shape[axis], axis, runtime_error, wraps=True)
    shape = broadcast_shape([(*each.shape[:axis], 1, *each.shape[axis + 1 :]) for each in (input, indices)])
    sizes = (*shape[:axis], -1, *shape[axis + 1 :])
    return take_along(expand(input, sizes), axis, expand(indices, sizes))


def require_mask(mask: Any, input: Tensor, name: str) -> Tensor:
    if require_tensor(mask, name, "mask")._form.dtype is not dtypes.bool_:
        raise RuntimeError(f"{name}: expected BoolTensor for mask, but got {mask.dtype}")
    same_device(input, mask)
    return mask


@operation()
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    input, mask = broadcast_tensors(atleast_1d(input), require_mask(mask, input, "masked_select"))
    return input[mask]


@method()
@function(out=True)
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    found = flat_nonzero(cast(atleast_1d(alias(Tensor, input)), dtypes.bool_))
    columns = unravel(found, input._form.shape) if found._form.size else [found] * (input.ndim or 1)
    table = stack(columns).t()
    return table.unbind(1) if as_tuple else table if input.ndim else table[:, :0]


@operation(out=False)
def argwhere(input: Tensor) -> Tensor:
    return nonzero(input)


@function()
def unravel_index(indices: Tensor, shape: Any) -> tuple[Tensor, ...]:
    if not require_tensor(indices, "unravel_index", "indices")._form.dtype.is_integer:
        raise TypeError(f"expected 'indices' to be integer dtype, but got {indices.dtype}")
    extents = integers_of((shape,))
    if min(extents, default=0) < 0:
        raise ValueError(f"'shape' cannot have negative values, but got {extents}")
    return tuple(unravel(cast(indices, dtypes.int64), (1, *extents))[1:])
