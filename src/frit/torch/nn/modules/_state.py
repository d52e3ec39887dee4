"""The part of Module that saves and loads its state dict."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from frit import torch
from frit.torch._hooks import add_hook
from frit.torch._tensor import Tensor
from frit.torch.nn.modules._tree import ModuleTree
from frit.torch.nn.parameter import Parameter

EXTRA_STATE = "_extra_state"


class _IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if self.missing_keys or self.unexpected_keys:
            return f"_IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"
        return "<All keys matched successfully>"


def _without_module(hook: Callable[..., Any], module: Any, *args: Any) -> Any:
    return hook(*args)


def _listed(problem: str, keys: list[str]) -> list[str]:
    quoted = ", ".join(f'"{key}"' for key in keys)
    return [f"{problem} key(s) in state_dict: {quoted}. "] if keys else []


class Stateful(ModuleTree):
    _version = 1
    _state_dict_hooks: OrderedDict[int, Callable[..., Any]]
    _state_dict_pre_hooks: OrderedDict[int, Callable[..., Any]]
    _load_state_dict_pre_hooks: OrderedDict[int, Callable[..., Any]]
    _load_state_dict_post_hooks: OrderedDict[int, Callable[..., Any]]

    def get_extra_state(self) -> Any:
        raise RuntimeError(f"{type(self).__name__} does not define get_extra_state")

    def set_extra_state(self, state: Any) -> None:
        raise RuntimeError(f"{type(self).__name__} does not define set_extra_state")

    def register_state_dict_pre_hook(self, hook: Callable[..., Any]) -> Any:
        return add_hook(self._state_dict_pre_hooks, hook)

    def register_state_dict_post_hook(self, hook: Callable[..., Any]) -> Any:
        return add_hook(self._state_dict_hooks, hook)

    _register_state_dict_hook = register_state_dict_post_hook

    def register_load_state_dict_pre_hook(self, hook: Callable[..., Any]) -> Any:
        return add_hook(self._load_state_dict_pre_hooks, hook)

    def _register_load_state_dict_pre_hook(self, hook: Callable[..., Any], with_module: bool = False) -> Any:
        return self.register_load_state_dict_pre_hook(hook if with_module else partial(_without_module, hook))

    def register_load_state_dict_post_hook(self, hook: Callable[..., Any]) -> Any:
        return add_hook(self._load_state_dict_post_hooks, hook)

    def _persistent_tensors(self) -> dict[str, Tensor]:
        members = {**self._parameters, **self._buffers}
        left_out = self._non_persistent_buffers_set
        return {name: tensor for name, tensor in members.items() if tensor is not None and name not in left_out}

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        for name, tensor in self._persistent_tensors().items():
            destination[prefix + name] = tensor if keep_vars else tensor.detach()
        if type(self).get_extra_state is not Stateful.get_extra_state:
            destination[prefix + EXTRA_STATE] = self.get_extra_state()

    def state_dict(self, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> Any:
        if destination is None:
            destination = OrderedDict()
            vars(destination)["_metadata"] = OrderedDict()
        metadata = {"version": self._version}
        getattr(destination, "_metadata", {})[prefix[:-1]] = metadata
        for hook in self._state_dict_pre_hooks.values():
            hook(self, prefix, keep_vars)
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, child in self._modules.items():
            if child is not None:
                child.state_dict(destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
        for hook in self._state_dict_hooks.values():
            replacement = hook(self, destination, prefix, metadata)
            destination = destination if replacement is None else replacement
        return destination

    def _load_tensor(self, name: str, own: Tensor, given: Any, key: str, assign: bool) -> str | None:
        """What is wrong with `given`, if it could not be loaded."""
        if not isinstance(given, Tensor):
            return f'expected a Tensor for "{key}", got {type(given).__name__}'
        if own.dim() == 0 and given.shape == (1,):  # Old checkpoints have no 0-d tensors.
            given = given[0]
        if given.shape != own.shape:
            return f"size mismatch for {key}: the checkpoint has {given.shape} and the model has {own.shape}."
        if not assign:
            with torch.no_grad():
                own.copy_(given)
        elif isinstance(own, Parameter):
            parameter = given if isinstance(given, Parameter) else Parameter(given, requires_grad=False)
            setattr(self, name, parameter.requires_grad_(own.requires_grad))
        else:
            setattr(self, name, given)
        return None

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        for hook in self._load_state_dict_pre_hooks.values():
            hook(self, state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs)
        expected: dict[str, Any] = self._persistent_tensors()
        if type(self).set_extra_state is not Stateful.set_extra_state:
            expected[EXTRA_STATE] = None
        assign = local_metadata.get("assign_to_params_buffers", False)
        for name, own in expected.items():
            key = prefix + name
            if key not in state_dict:
                missing_keys += [key] if strict else []
            elif own is None:
                self.set_extra_state(state_dict[key])
            elif problem := self._load_tensor(name, own, state_dict[key], key, assign):
                error_msgs.append(problem)
        for key in state_dict if strict else ():
            name, dot, _ = key[len(prefix) :].partition(".")
            if key.startswith(prefix) and name not in (self._modules if dot else expected):
                unexpected_keys.append(key)

    def _load_tree(
        self, state: dict[str, Any], prefix: str, metadata: Any, assign: bool, keys: Any, errors: list[str]
    ) -> None:
        local_metadata = {**metadata.get(prefix[:-1], {}), **({"assign_to_params_buffers": True} if assign else {})}
        self._load_from_state_dict(state, prefix, local_metadata, True, keys.missing_keys, keys.unexpected_keys, errors)
        for name, child in self._modules.items():
            if child is not None:
                inner = f"{prefix}{name}."
                part = {key: value for key, value in state.items() if key.startswith(inner)}
                child._load_tree(part, inner, metadata, assign, keys, errors)
        for hook in self._load_state_dict_post_hooks.values():
            hook(self, keys)

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False) -> Any:
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"load_state_dict: expected a mapping, got {type(state_dict).__name__}")
        keys = _IncompatibleKeys([], [])
        errors: list[str] = []
        self._load_tree(OrderedDict(state_dict), "", getattr(state_dict, "_metadata", None) or {}, assign, keys, errors)
        if strict:
            errors[:0] = _listed("Missing", keys.missing_keys) + _listed("Unexpected", keys.unexpected_keys)
        if errors:
            raise RuntimeError("\n\t".join([f"Error(s) in loading state_dict for {type(self).__name__}:", *errors]))
        return keys
