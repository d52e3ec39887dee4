"""The base of all layers and models. Its four larger jobs are in the classes that it derives from."""

from collections import OrderedDict
from typing import Any, Self

from frit.torch.nn.modules import _calling
from frit.torch.nn.modules._calling import Hook, Hooked, add_global_hook
from frit.torch.nn.modules._conversion import Convertible
from frit.torch.nn.modules._printing import nested_repr
from frit.torch.nn.modules._state import Stateful
from frit.torch.nn.modules._state import _IncompatibleKeys as _IncompatibleKeys
from frit.torch.nn.utils._gradients import clear_gradients

_HOOK_TABLES = (
    "_backward_pre_hooks",
    "_backward_hooks",
    "_forward_hooks",
    "_forward_hooks_with_kwargs",
    "_forward_hooks_always_called",
    "_forward_pre_hooks",
    "_forward_pre_hooks_with_kwargs",
    "_state_dict_hooks",
    "_state_dict_pre_hooks",
    "_load_state_dict_pre_hooks",
    "_load_state_dict_post_hooks",
)


def _empty_attributes() -> dict[str, Any]:
    """These are all of PyTorch's, so that either library can unpickle the other's modules."""
    return {
        "training": True,
        "_parameters": {},
        "_buffers": {},
        "_non_persistent_buffers_set": set(),
        "_is_full_backward_hook": None,
        **{name: OrderedDict() for name in _HOOK_TABLES},
        "_modules": {},
    }


class Module(Hooked, Stateful, Convertible):
    call_super_init = False
    dump_patches = False
    training: bool

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if (args or kwargs) and not self.call_super_init:
            raise TypeError(f"{type(self).__name__}.__init__() takes no arguments, got {len(args) + len(kwargs)}")
        self.__dict__.update(_empty_attributes())
        if self.call_super_init:
            super().__init__(*args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__.copy()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(_empty_attributes() | state)

    def train(self, mode: bool = True) -> Self:
        if not isinstance(mode, bool):
            raise ValueError(f"Module.train: expected a bool, got {type(mode).__name__}")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        clear_gradients(self.parameters(), set_to_none)

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """Every module is fused already, and the arguments are hints about speed."""

    def _get_name(self) -> str:
        return type(self).__name__

    def extra_repr(self) -> str:
        return ""

    def __repr__(self) -> str:
        children = [(name, repr(child)) for name, child in self._modules.items()]
        return nested_repr(self._get_name(), self.extra_repr(), children)


def register_module_forward_pre_hook(hook: Hook) -> Any:
    return add_global_hook(_calling.global_forward_pre_hooks, hook)


def register_module_forward_hook(hook: Hook, *, with_kwargs: bool = False, always_call: bool = False) -> Any:
    return add_global_hook(_calling.global_forward_hooks, hook, with_kwargs, always_call)


def register_module_full_backward_pre_hook(hook: Hook) -> Any:
    return add_global_hook(_calling.global_backward_pre_hooks, hook)


def register_module_full_backward_hook(hook: Hook) -> Any:
    return add_global_hook(_calling.global_backward_hooks, hook)
