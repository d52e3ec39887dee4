"""Turns a list of samples into one batch of the same structure, with a tensor at each leaf."""

import copy
from collections.abc import Callable, Mapping, MutableMapping, MutableSequence, Sequence
from typing import Any

import numpy

from frit import torch
from frit._graph.value import Value

_NOT_NUMBERS = "OSU"  # NumPy's kinds for objects and strings


def _is_record(sample: object) -> bool:
    return isinstance(sample, tuple) and hasattr(sample, "_fields")


def _like(model: Any, parts: Any) -> Any:
    """A container of the model's own type where one can be made. A copy keeps the attributes that it may have."""
    if _is_record(model):
        return type(model)(*parts)
    if isinstance(model, tuple):
        return parts
    try:
        if not isinstance(model, MutableMapping | MutableSequence):
            return type(model)(parts)
        made = copy.copy(model)
        for key, part in parts.items() if isinstance(parts, dict) else enumerate(parts):
            made[key] = part
    except TypeError:
        return parts
    return made


def default_convert(data: Any) -> Any:
    """Makes tensors of the NumPy arrays and scalars in one sample."""
    if isinstance(data, numpy.ndarray | numpy.generic):
        return data if data.dtype.kind in _NOT_NUMBERS else torch.as_tensor(data, device="cpu")
    if isinstance(data, Value) and not isinstance(data, torch.Tensor):
        return torch.as_tensor(data).cpu()
    if isinstance(data, Mapping):
        return _like(data, {key: default_convert(data[key]) for key in data})
    if isinstance(data, Sequence) and not isinstance(data, str | bytes):
        return _like(data, [default_convert(part) for part in data])
    return data


def collate(batch: Sequence[Any], *, collate_fn_map: Mapping[Any, Callable[..., Any]] | None = None) -> Any:
    """`collate_fn_map` gives the function for each type of leaf, or tuple of types. An exact type comes first."""
    first, functions = batch[0], collate_fn_map or {}
    function = functions.get(type(first)) or next((f for kind, f in functions.items() if isinstance(first, kind)), None)
    if function is not None:
        return function(batch, collate_fn_map=collate_fn_map)
    if isinstance(first, Mapping):
        columns = {key: [sample[key] for sample in batch] for key in first}
        return _like(first, {key: collate(column, collate_fn_map=collate_fn_map) for key, column in columns.items()})
    if isinstance(first, Sequence):
        if len(lengths := set(map(len, batch))) > 1:
            raise RuntimeError(f"cannot make a batch of samples whose lengths differ: {sorted(lengths)}")
        return _like(first, [collate(column, collate_fn_map=collate_fn_map) for column in zip(*batch)])
    raise TypeError(f"default_collate: expected tensors, arrays, numbers, dicts or lists, got {type(first)}")


def collate_tensor_fn(batch: Sequence[Any], *, collate_fn_map: Any = None) -> Any:
    return torch.stack(batch)


def _collate_other_door(batch: Sequence[Any], *, collate_fn_map: Any = None) -> Any:
    """With NumPy redirected too, a data set's arrays are frit's."""
    return torch.stack([torch.as_tensor(array).cpu() for array in batch])


def collate_numpy_array_fn(batch: Sequence[Any], *, collate_fn_map: Any = None) -> Any:
    first = batch[0]
    if first.dtype.kind in _NOT_NUMBERS:
        raise TypeError(f"default_collate: expected arrays of numbers, got one of {first.dtype}")
    if all(isinstance(a, numpy.ndarray) and a.shape == first.shape and a.dtype == first.dtype for a in batch):
        return torch.from_numpy(numpy.array(batch, order="C"))
    return collate([torch.as_tensor(array, device="cpu") for array in batch], collate_fn_map=collate_fn_map)


def collate_numpy_scalar_fn(batch: Sequence[Any], *, collate_fn_map: Any = None) -> Any:
    return torch.from_numpy(numpy.array(batch))


def collate_float_fn(batch: Sequence[float], *, collate_fn_map: Any = None) -> Any:
    return torch.tensor(batch, dtype=torch.float64, device="cpu")


def collate_int_fn(batch: Sequence[int], *, collate_fn_map: Any = None) -> Any:
    return torch.tensor(batch, device="cpu")


def collate_str_fn(batch: Sequence[str], *, collate_fn_map: Any = None) -> Any:
    return batch


default_collate_fn_map: dict[Any, Callable[..., Any]] = {
    torch.Tensor: collate_tensor_fn,
    Value: _collate_other_door,
    numpy.ndarray: collate_numpy_array_fn,
    (numpy.bool_, numpy.number): collate_numpy_scalar_fn,
    float: collate_float_fn,
    int: collate_int_fn,
    str: collate_str_fn,
    bytes: collate_str_fn,
}


def default_collate(batch: Sequence[Any]) -> Any:
    """Stacks the samples' tensors, arrays and numbers along a new first axis. Strings stay as they are."""
    return collate(batch, collate_fn_map=default_collate_fn_map)
