"""The methods and switches that concern gradients."""

from collections.abc import Callable
from typing import Any

from frit._ops.autograd.tape import origin_of
from frit.torch import _backward, _grad_mode, _nodes, _tensor_hooks
from frit.torch._hooks import RemovableHandle, add_hook
from frit.torch._registry import NAMESPACE, attribute, method, operation
from frit.torch._tensor import Tensor

_SWITCHES = ("no_grad", "enable_grad", "set_grad_enabled", "inference_mode")
for _name in (*_SWITCHES, "is_grad_enabled", "is_inference_mode_enabled"):
    NAMESPACE[_name] = getattr(_grad_mode, _name)


@method()
def requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
    if self.is_leaf or not requires_grad:
        self.requires_grad = requires_grad
    return self


@method()
def backward(
    self: Tensor, gradient: Any = None, retain_graph: bool | None = None, create_graph: bool = False, inputs: Any = None
) -> None:
    _backward.backward(self, gradient, retain_graph, create_graph, inputs=inputs)


@attribute()
def grad_fn(self: Tensor) -> _nodes.Node | None:
    return None if self.is_leaf else _nodes.node_of(self._origin)


@attribute()
def output_nr(self: Tensor) -> int:
    return _nodes.output_number(origin_of(self))


def _tracked_origin(tensor: Tensor, action: str) -> Any:
    origin = origin_of(tensor)
    if origin is None:
        raise RuntimeError(f"cannot {action} a tensor that doesn't require gradient")
    return origin


@method()
def register_hook(self: Tensor, hook: Callable[[Tensor], Any]) -> RemovableHandle:
    return _tensor_hooks.add_gradient_hook(_tracked_origin(self, "register a hook on"), hook)


@method()
def register_post_accumulate_grad_hook(self: Tensor, hook: Callable[[Tensor], None]) -> RemovableHandle:
    leaf = _tracked_origin(self, "register a hook on")
    if not self.is_leaf:
        raise RuntimeError("post accumulate grad hooks cannot be registered on non-leaf tensors")
    return add_hook(leaf.listeners, hook)


@method()
def retain_grad(self: Tensor) -> None:
    _tracked_origin(self, "retain_grad on")
    if not self.is_leaf:
        _tensor_hooks.retain(self)


@attribute()
def retains_grad(self: Tensor) -> bool:
    return _tensor_hooks.is_retained(self)


@operation(out=False)
def detach_(input: Tensor) -> Tensor:
    if input._node is None:
        if input._base is not None:
            raise RuntimeError("Can't detach views in-place. Use detach() instead.")
        _tensor_hooks.stop_retaining(input)
        input._origin = None
    return input
