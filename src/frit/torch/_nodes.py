"""`grad_fn`: the tape's origins, as a program sees them."""

from collections.abc import Callable
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

from frit._ops.autograd.backward import Leaf
from frit._ops.autograd.tape import Origin, Output
from frit.torch._hooks import RemovableHandle, add_hook

# PyTorch's words, where they are not the operation's own.
_WORDS = {
    **{"subtract": "Sub", "multiply": "Mul", "divide": "Div", "negative": "Neg", "power": "Pow", "absolute": "Abs"},
    **{"square": "Pow", "copy": "Clone", "moved": "ToCopy", "product": "Mm", "gather": "Index"},
    **{"reduce_sum": "Sum", "reduce_prod": "Prod", "reduce_max": "Amax", "reduce_min": "Amin", "deviation": "Std"},
    **{"scan_cumsum": "Cumsum", "scan_cumprod": "Cumprod", "variance": "Var", "scattered": "IndexPut"},
}
_WHOLE_NAMES = {"leaf": "AccumulateGrad", "write": "CopySlices"}


class Node:
    """Its class has the operation's name. That of a custom Function also shows the attributes of its `ctx`."""

    __module__ = "frit.torch.autograd.graph"

    def __init__(self, origin: Origin) -> None:
        self._origin = origin

    def name(self) -> str:
        return f"torch::autograd::{type(self).__name__}" if type(self._origin) is Leaf else type(self).__name__

    @property
    def next_functions(self) -> "tuple[tuple[Node | None, int], ...]":
        inputs = self._origin.inputs
        places = getattr(self._origin, "tensor_places", range(len(inputs)))
        return tuple((node_of(inputs[place]), output_number(inputs[place])) for place in places)

    def register_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        if type(self._origin) is not Leaf:
            raise NotImplementedError("frit has hooks on tensors and on AccumulateGrad, but not on other nodes")
        return add_hook(self._origin.listeners, lambda tensor: hook((), (tensor.grad,)))

    def __getattr__(self, name: str) -> Any:
        origin: Any = vars(self).get("_origin")
        if type(origin) is Leaf and name == "variable":
            return origin.value()
        if not hasattr(origin, "context"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r} in frit")
        return getattr(origin.context, name)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} object at {id(self):#x}>"


def _plain(name: str) -> str:
    return name.removeprefix("reduce_").title().replace("_", "")


@cache
def _class_named(name: str, is_custom: bool) -> type[Node]:
    if not is_custom:
        name = _WHOLE_NAMES.get(name) or f"{_WORDS.get(name) or _plain(name)}Backward0"
    return type(name, (Node,), {})


_shown: WeakValueDictionary[int, Node] = WeakValueDictionary()  # by the origin's number


def node_of(origin: Origin | None) -> Node | None:
    if isinstance(origin, Output):
        origin = origin.inputs[0]
    if origin is None:
        return None
    return _shown.setdefault(origin.number, _class_named(origin.name, hasattr(origin, "context"))(origin))


def output_number(origin: Origin | None) -> int:
    return origin.index if isinstance(origin, Output) else 0
