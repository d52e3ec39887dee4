"""The hooks that a backward pass calls with a tensor's gradient. None keeps its tensor alive."""

from collections.abc import Callable
from typing import Any
from weakref import ref

from frit._graph.value import Value
from frit._ops.autograd.tape import Origin, origin_of
from frit._primitives.form import Form
from frit.torch._gradient import accumulate, own
from frit.torch._hooks import RemovableHandle, add_hook
from frit.torch._tensor import Tensor


class _Hooks(dict[int, Callable[[Tensor], Any]]):
    """Those that the program has put on one origin. Each sees what the one before it left."""

    def __init__(self, form: Form) -> None:
        self.form = form

    def __call__(self, gradient: Value) -> Tensor | None:
        if not self:
            return None
        current = own(gradient, self.form)
        for hook in tuple(self.values()):
            changed = hook(current)
            if changed is not None:
                current = _checked(changed, current, hook)
        return current


def _checked(changed: Any, original: Tensor, hook: Any) -> Tensor:
    name = getattr(hook, "__name__", "<unknown>")
    if not isinstance(changed, Tensor):
        raise TypeError(f"expected a Tensor or None, but hook {name!r} returned {type(changed).__name__!r}")
    was, now = original._form, changed._form
    if (was.shape, was.dtype, was.device) != (now.shape, now.dtype, now.device):
        raise RuntimeError(f"hook {name!r} has changed a {was} on {original.device} into a {now} on {changed.device}")
    return changed


def add_gradient_hook(origin: Origin, hook: Callable[[Tensor], Any]) -> RemovableHandle:
    hooks = origin.hooks = origin.hooks or []
    if not hooks or type(hooks[0]) is not _Hooks:
        hooks.insert(0, _Hooks(origin.form))
    return add_hook(hooks[0], hook)


class _Retainer:
    """Puts the gradient of a tensor that is no leaf into its `grad`."""

    def __init__(self, tensor: Tensor) -> None:
        key = id(tensor)
        self.tensor = ref(tensor, lambda _: _retainers.pop(key, None))
        self.origin: Callable[[], Origin | None] = lambda: None  # the one among whose hooks it is

    def __call__(self, gradient: Value) -> None:
        if (tensor := self.tensor()) is not None:
            accumulate(tensor, gradient)


_retainers: dict[int, _Retainer] = {}  # by the tensor's id


def is_retained(tensor: Tensor) -> bool:
    return id(tensor) in _retainers


def retain(tensor: Tensor) -> None:
    if not is_retained(tensor):
        _retainers[id(tensor)] = _Retainer(tensor)


def stop_retaining(tensor: Tensor) -> None:
    if (retainer := _retainers.pop(id(tensor), None)) is not None:
        retainer.tensor = lambda: None  # type: ignore[assignment]


def follow_retained() -> None:
    """Comes before a pass. A change in place gives a tensor another origin, and its `grad` is that of the latest."""
    for retainer in tuple(_retainers.values()):
        tensor = retainer.tensor()
        origin = None if tensor is None else origin_of(tensor)
        earlier = retainer.origin()
        if origin is not None and origin is not earlier:
            if earlier is not None and earlier.hooks:
                earlier.hooks = [hook for hook in earlier.hooks if hook is not retainer]
            origin.hooks, retainer.origin = [*(origin.hooks or ()), retainer], ref(origin)
