"""The methods and switches that concern gradients."""

from typing import Any

from frit.torch import _backward, _grad_mode
from frit.torch._registry import NAMESPACE, method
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
