"""Changes to tensors: what PyTorch forbids, and the version that tells the tape that a saved value is stale."""

from collections.abc import Callable
from typing import Any

from frit._graph.value import Value
from frit._ops.autograd.backward import Leaf
from frit._ops.autograd.tape import PassedOn, mode, origin_of, origins_of, tape
from frit._ops.elementwise import copy
from frit._ops.update import overwrite
from frit.torch._arguments import same_device
from frit.torch._promotion import can_cast
from frit.torch._tensor import Tensor, rebind


def require_changeable(target: Tensor, repeats: bool = False) -> None:
    """`repeats` allows a target whose elements share memory, for a change that gives them all one value."""
    if target._node is not None:
        return
    if not target._writable:
        raise RuntimeError("the tensor's memory is read-only; clone() it before changing it")
    form = target._form
    if not (form.contiguous or repeats or form.distinct == form.size):
        raise RuntimeError(
            "unsupported operation: more than one element of the written-to tensor refers to a single memory location. "
            "Please clone() the tensor before performing the operation."
        )
    if mode.enabled and origin_of(target) is not None:
        if type(target._origin) is Leaf:
            raise RuntimeError("a leaf Variable that requires grad is being used in an in-place operation.")
        if target._base is not None and type(target._base._origin) is Leaf:
            raise RuntimeError("a view of a leaf Variable that requires grad is being used in an in-place operation.")
        if type((target if target._base is None else target._base)._origin) is PassedOn:
            raise RuntimeError(
                "a custom Function's result is a view of its input, and is being modified inplace; clone() it first"
            )


def counts_versions(tensor: Tensor) -> bool:
    """For a tensor that has a storage."""
    return tensor._counts_versions and getattr(tensor._base, "_counts_versions", True)


def note_change(target: Tensor) -> None:
    """Follows every write. A tensor that has no storage yet has never been saved."""
    if target._node is None:
        if counts_versions(target):
            target._storage.version += 1
        else:
            target._storage.is_edited = True


def put(target: Tensor, result: Value) -> Tensor:
    """Gives a changeable target the elements of a result of its shape."""
    own, given = target._form, result._form
    if own is not given:
        same_device(target, result)
        if own.shape != given.shape:
            raise RuntimeError(f"output with shape {list(own.shape)} doesn't match the shape {list(given.shape)}")
        if not can_cast(given.dtype, own.dtype):
            raise RuntimeError(f"result type {given.dtype} can't be cast to the desired output type {own.dtype}")
    overwrite(target, result)
    note_change(target)
    return target


def update(target: Tensor, function: Callable[..., Any], *args: Any, **keywords: Any) -> Tensor:
    """`target[...] = function(target, ...)`. A gradient that needs the old elements gets them from a copy."""
    require_changeable(target)
    if tape.in_use and origins_of((target, *args, *keywords.values())):
        return put(target, function(copy(target), *args, **keywords))
    return put(target, function(target, *args, **keywords))


def put_out(out: Any, result: Any) -> Any:
    """For the `out` argument, which takes the result's shape if it has another."""
    if isinstance(result, tuple):
        if not isinstance(out, list | tuple) or len(out) != len(result):
            raise TypeError(f"argument 'out' must be a tuple of {len(result)} tensors")
        filled = list(map(put_out, out, result))
        return type(result)(*filled) if hasattr(result, "_fields") else type(result)(filled)
    if not isinstance(out, Tensor):
        raise TypeError(f"argument 'out' must be Tensor, not {type(out).__name__}")
    if origins_of((out, result)):
        raise RuntimeError("functions with out=... arguments don't support automatic differentiation")
    if out._form.shape != result._form.shape and can_cast(result._form.dtype, out._form.dtype):
        same_device(out, result)
        rebind(out, copy(result, out._form.dtype))
        return out
    require_changeable(out)
    return put(out, result)
