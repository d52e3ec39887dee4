"""The checks of arguments that collectives and messages share."""

import warnings
from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any, TypeVar

from frit._runtime.collectives.group import Group
from frit.torch._tensor import Tensor
from frit.torch.distributed._groups import resolved

F = TypeVar("F", bound=Callable[..., Any])
LARGEST_TAG = 32765  # MPI promises no more than 32767.


def for_members(function: F) -> F:
    """On a rank outside its `group`, the function only warns."""
    position = list(signature(function).parameters).index("group")

    @wraps(function)
    def guarded(*args: Any, **keywords: Any) -> Any:
        if resolved(args[position] if len(args) > position else keywords.get("group")) is not None:
            return function(*args, **keywords)
        warnings.warn(f"{function.__name__} does nothing on a rank that is not in the group", stacklevel=2)
        return None

    return guarded  # type: ignore[return-value]


def checked(what: str, group: Any, *tensors: Any) -> Group:
    for tensor in tensors:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{what}: expected a tensor, got {type(tensor).__name__}")
        if tensor.dtype != tensors[0].dtype:
            raise ValueError(f"{what}: expected tensors of one dtype, got {tensors[0].dtype} and {tensor.dtype}")
        if tensor.device != tensors[0].device:
            raise ValueError(f"{what}: expected tensors on one device, got {tensors[0].device} and {tensor.device}")
    found = resolved(group)
    assert found is not None
    return found
