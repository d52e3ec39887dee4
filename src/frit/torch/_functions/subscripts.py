"""`tensor[key]` and `tensor[key] = value`.

Integers, slices and None make a view first. Arrays then pick from that view, so unlike in NumPy an integer never
decides where their axes go.
"""

import operator
import warnings
from collections.abc import Sequence
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.exchange import from_host, to_host
from frit._graph.value import Value
from frit._ops.access.along import add_to_picked, take_slices
from frit._ops.access.indexing import Selection, is_known_in_bounds
from frit._ops.access.positions import gather, scatter
from frit._ops.access.slicing import BASIC
from frit._ops.elementwise import assign, cast, copy
from frit._ops.exchange.transfer import moved
from frit._ops.update import assign_where
from frit._ops.views import reshape, restrided
from frit._primitives.form import Form, Shape, form_of
from frit.torch._arguments import broadcast_shape, require_tensor, same_device
from frit.torch._bounds import in_bounds, index_error
from frit.torch._flags import flags
from frit.torch._functions.conversion import assignable
from frit.torch._inplace import note_change, require_changeable
from frit.torch._registry import method, operation
from frit.torch._scalars import fitting
from frit.torch._tensor import Tensor

_ALL = slice(None)


def _too_many(rank: int) -> IndexError:
    hint = "" if rank else ". Use `tensor.item()` to convert a 0-dim tensor to a number"
    return IndexError(f"too many indices for tensor of dimension {rank}{hint}")


def _sliced(form: Form, key: Sequence[Any]) -> tuple[Form, int]:
    """The type of each item is one of BASIC."""
    shape, strides = list(form.shape), list(form.strides)
    axis = shift = 0
    spare = len(shape) - len(key) + key.count(None) + key.count(...)
    if spare < 0:
        raise _too_many(len(shape))
    for item in key:
        if type(item) is slice:
            start, stop, step = item.indices(shape[axis])
            if step < 0:
                raise ValueError("step must be greater than zero")
            shift += start * strides[axis]
            shape[axis] = (stop - start + step - 1) // step if stop > start else 0
            strides[axis] *= step
            axis += 1
        elif type(item) is int:
            extent = shape.pop(axis)
            if not -extent <= item < extent:
                dimension = axis + len(form.shape) - len(shape) - 1
                raise IndexError(f"index {item} is out of bounds for dimension {dimension} with size {extent}")
            shift += item % extent * strides.pop(axis)
        elif item is None:
            strides.insert(axis, shape[axis] * strides[axis] if axis < len(shape) else 1)
            shape.insert(axis, 1)
            axis += 1
        else:
            axis, spare = axis + spare, 0
    return form_of(form.device, form.dtype, tuple(shape), tuple(strides)), shift


def _stands_for_a_tuple(key: list[Any]) -> bool:
    nested = (Value, list, tuple, range, numpy.ndarray, slice)
    return len(key) < 32 and any(item is None or item is ... or isinstance(item, nested) for item in key)


def _items(key: Any) -> Sequence[Any]:
    if isinstance(key, list) and _stands_for_a_tuple(key):
        warnings.warn("Using a non-tuple sequence for multidimensional indexing is deprecated", stacklevel=3)
        return key
    return key if isinstance(key, tuple) else (key,)


def _array_of(index: Value, form: Form) -> Any:
    """An index on the indexed tensor's device, or one on the host, which is checked there at once."""
    if index._form.dtype is dtypes.uint8:
        warnings.warn("indexing with dtype torch.uint8 is deprecated, please use torch.bool instead", stacklevel=2)
        index = cast(index, dtypes.bool_)
    if index._form.dtype not in (dtypes.int64, dtypes.int32, dtypes.bool_):
        raise IndexError("tensors used as indices must be long, int, byte or bool tensors")
    if index._form.device is form.device:
        return index
    if not index._form.device.is_host:
        raise RuntimeError("indices should be either on cpu or on the same device as the indexed tensor")
    return to_host(index)


def _plain(item: Any, form: Form) -> Any:
    """One of BASIC, a bool, or an array with axes."""
    if type(item) in BASIC or type(item) is bool:
        return item
    if isinstance(item, Value):
        if item._form.shape or item._form.dtype.kind in "fc":
            return _array_of(item, form)
        number = to_host(item).item()
        return bool(number) if item._form.dtype is dtypes.uint8 else number
    if isinstance(item, int | numpy.integer):
        return operator.index(item)
    if isinstance(item, list | tuple | range | numpy.ndarray | numpy.bool_):
        if isinstance(item, list | tuple) and any(isinstance(each, Tensor) for each in item):
            item = [each.tolist() if isinstance(each, Tensor) else each for each in item]
        array = numpy.asarray(item)
        if array.dtype.kind in "biuf":
            array = array.astype(bool if array.dtype in (bool, numpy.uint8) else numpy.int64)
            return array if array.ndim else array.item()
    raise (TypeError if isinstance(item, str) else IndexError)(
        "only integers, slices (`:`), ellipsis (`...`), None and long or byte Variables are valid indices "
        f"(got {type(item).__name__})"
    )


def _mask_shape(item: Any) -> Shape | None:
    if isinstance(item, Value):
        return item._form.shape if item._form.dtype is dtypes.bool_ else None
    return item.shape if isinstance(item, numpy.ndarray) and item.dtype == bool else None


def _axes_used(item: Any) -> int:
    shape = _mask_shape(item)
    return len(shape) if shape else not (item is None or item is ... or type(item) is bool)


def _parsed(tensor: Tensor, key: Sequence[Any]) -> tuple[Tensor, list[Any]]:
    """The view that the key's basic items give, and a key of arrays and whole slices for that. It may be empty."""
    form = tensor._form
    items = [_plain(item, form) for item in key]
    spare = len(form.shape) - sum(map(_axes_used, items))
    if spare < 0:
        raise _too_many(len(form.shape))
    basic: list[Any] = []
    arrays: list[Any] = []
    for item in items:
        if type(item) in BASIC:
            basic.append(item)
            arrays += [_ALL] * (spare if item is ... else type(item) is not int)
            spare *= item is not ...
        elif type(item) is bool:
            basic.append(None)
            arrays.append(numpy.zeros(int(item), numpy.int64))
        else:
            basic += [_ALL] * _axes_used(item)
            arrays.append(item)
    while arrays and arrays[-1] is _ALL:
        arrays.pop()
    return restrided(tensor, _sliced, basic), arrays


def _slices_at(source: Tensor, axis: int, index: Any) -> Tensor:
    """The commonest use of an array is one node. One position from the host needs no upload."""
    form = source._form
    if isinstance(index, Value):
        return take_slices(source, axis, in_bounds(index, form.shape[axis], axis, index_error, wraps=True))
    if index.shape == (1,):
        return copy(restrided(source, _sliced, (*(_ALL,) * axis, index.item(), None)), None, range(len(form.shape)))
    is_known_in_bounds(index, form.shape[axis], axis)
    return take_slices(source, axis, from_host(Tensor, index, form.device))


@method()
def __getitem__(self: Tensor, key: Any) -> Tensor:
    if type(key) in BASIC:
        return restrided(self, _sliced, (key,))
    if type(key) is tuple and BASIC.issuperset(map(type, key)):
        return restrided(self, _sliced, key)
    source, arrays = _parsed(self, _items(key))
    if not arrays:
        return source
    if _mask_shape(arrays[-1]) is None and all(item is _ALL for item in arrays[:-1]):
        return _slices_at(source, len(arrays) - 1, arrays[-1])
    selection = Selection(source, arrays)
    return gather(selection.view, selection.picks, selection.place, selection.trusted)  # type: ignore[return-value]


def _fill_under_mask(target: Tensor, arrays: list[Any], value: Any) -> bool:
    """With one mask, and the same value for all that it picks, nothing needs to count them."""
    *leading, mask = arrays
    if not isinstance(mask, Value) or _mask_shape(mask) is None or any(item is not _ALL for item in leading):
        return False
    shape, own = target._form.shape[len(leading) :], mask._form.shape
    trailing = shape[len(own) :]
    if shape[: len(own)] != own:
        return False
    if isinstance(value, Value):
        given = value._form.shape
        if any(extent != 1 for extent in given[: max(len(given) - len(trailing), 0)]):
            return False
        value = assignable(target, value)
    assign_where(target, value, reshape(mask, own + (1,) * len(trailing)))
    return True


def _put(target: Tensor, arrays: list[Any], value: Any, accumulate: bool = False) -> None:
    form = target._form
    is_single = not isinstance(value, Value) or value._form.size == 1
    is_alike = not isinstance(value, Value) or value._form.dtype is form.dtype
    if not accumulate and (is_single or is_alike) and _fill_under_mask(target, arrays, value):
        return
    if not is_alike:
        raise RuntimeError(
            f"Index put requires the source and destination dtypes match, got {form.dtype} for the destination "
            f"and {value._form.dtype} for the source."
        )
    selection = Selection(target, arrays)
    picks, place = selection.picks, selection.place
    if isinstance(value, Value):
        value = moved(value, form.device) if is_single and value._form.device is not form.device else value
        same_device(target, value)
        rest = [extent for axis, extent in enumerate(selection.view._form.shape) if axis not in dict(picks)]
        shape, given = (*rest[:place], *selection.picked, *rest[place:]), value._form.shape
        extra = max(len(given) - len(shape), 0)
        if set(given[:extra]) - {1} or broadcast_shape([shape, given[extra:]]) != shape:
            raise RuntimeError(
                f"shape mismatch: value tensor of shape {list(given)} cannot be broadcast to indexing result of "
                f"shape {list(shape)}"
            )
    if accumulate:
        add_to_picked(selection.view, picks, place, value, selection.trusted)
    else:
        scatter(selection.view, picks, place, value, selection.trusted, selection.distinct or not flags.deterministic)


@method()
def __setitem__(self: Tensor, key: Any, value: Any) -> None:
    if not isinstance(value, Value):
        value = fitting(value, self._form.dtype)
    target, arrays = _parsed(self, _items(key))
    require_changeable(target, repeats=bool(arrays) or not isinstance(value, Value) or not value._form.shape)
    if arrays:
        _put(target, arrays, value)
    else:
        assign(target, assignable(target, value))
    note_change(self)


@method()
def __delitem__(self: Tensor, key: Any) -> None:
    raise TypeError("Tensor does not support deleting items")


@operation(out=False)
def index_put_(input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> Tensor:
    if not isinstance(indices, list | tuple) or not indices:
        raise TypeError("index_put(): argument 'indices' must be a tuple of at least one tensor")
    arrays = [_array_of(require_tensor(index, "index_put", "indices"), input._form) for index in indices]
    require_changeable(input, repeats=True)
    _put(input, arrays, require_tensor(values, "index_put", "values"), accumulate)
    note_change(input)
    return input


@operation(out=False)
def index_put(input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> Tensor:
    return index_put_(input.clone(), indices, values, accumulate)
