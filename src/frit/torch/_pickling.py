"""Takes a tensor apart for a pickle, into the same parts as PyTorch does."""

from collections import OrderedDict
from typing import Any

from frit import torch
from frit._graph.value import locate
from frit.torch import _utils
from frit.torch.nn.parameter import Parameter
from frit.torch.storage import _CLASSES, TypedStorage, UntypedStorage


def _state(tensor: Any) -> Any:
    if type(tensor).__getstate__ is not object.__getstate__:
        return tensor.__getstate__()
    attributes, slots = (
        {name: value for name, value in (part or {}).items() if not hasattr(torch.Tensor, name)}
        for part in object.__getstate__(tensor)  # type: ignore[attr-defined]
    )
    return (attributes or None, slots) if slots else attributes or None


def reduce_tensor(tensor: Any, protocol: int) -> tuple[Any, tuple[Any, ...]]:
    state = _state(tensor)
    no_hooks: OrderedDict[int, Any] = OrderedDict()
    if isinstance(tensor, Parameter):
        parts = (tensor.detach(), tensor.requires_grad, no_hooks)
        return (_utils._rebuild_parameter_with_state, (*parts, state)) if state else (_utils._rebuild_parameter, parts)
    data = tensor.detach().contiguous() if tensor._form.low else tensor  # Files have no negative strides.
    form, dtype = data._form, data.dtype
    layout = (locate(data)[1], form.shape, tuple(map(abs, form.strides)), tensor.requires_grad, no_hooks)
    plain: tuple[Any, tuple[Any, ...]]
    if dtype in _CLASSES:
        plain = _utils._rebuild_tensor_v2, (TypedStorage._behind(data, dtype), *layout)
    else:
        plain = _utils._rebuild_tensor_v3, (UntypedStorage._behind(data), *layout, dtype)
    if type(tensor) is torch.Tensor and not state:
        return plain
    return _utils._rebuild_from_type_v2, (plain[0], type(tensor), plain[1], state)
