"""The part of Module that registers parameters, buffers and children, and walks the tree that they form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from frit.torch._tensor import Tensor
from frit.torch.nn.parameter import Buffer, Parameter

TABLES = ("_parameters", "_buffers", "_modules")


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class ModuleTree:
    """Members live only in the three tables, since libraries swap weights by writing to those directly."""

    _parameters: dict[str, Any]
    _buffers: dict[str, Any]
    _modules: dict[str, Any]
    _non_persistent_buffers_set: set[str]

    def __getattr__(self, name: str) -> Any:
        attributes = self.__dict__
        for table in TABLES:
            members = attributes.get(table, ())
            if name in members:
                return members[name]
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def __setattr__(self, name: str, value: Any) -> None:
        attributes = self.__dict__
        if isinstance(value, Parameter):
            self._release(name, keep="_parameters")
            self.register_parameter(name, value)
        elif name in attributes.get("_parameters", ()):
            self.register_parameter(name, value)
        elif isinstance(value, ModuleTree) or name in attributes.get("_modules", ()):
            self._require_kind(name, value, "_modules", ModuleTree, "Module")
            self._release(name, keep="_modules")
            self._modules[name] = value
        elif isinstance(value, Buffer):
            self.register_buffer(name, value, value.persistent)
        elif name in attributes.get("_buffers", ()):
            self._require_kind(name, value, "_buffers", Tensor, "Tensor")
            self._buffers[name] = value
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if any(name in self.__dict__.get(table, ()) for table in TABLES):
            self._release(name)
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        names = {*super().__dir__(), *self._parameters, *self._buffers, *self._modules}
        return sorted(name for name in names if not name[0].isdigit())

    def _release(self, name: str, keep: str | None = None) -> None:
        """Frees a name, except in one table, where it keeps its place in the order."""
        self.__dict__.pop(name, None)
        self.__dict__.get("_non_persistent_buffers_set", set()).discard(name)
        for table in TABLES:
            if table != keep:
                self.__dict__.get(table, {}).pop(name, None)

    def _require_kind(self, name: str, value: Any, table: str, cls: type, kind: str) -> None:
        if table not in self.__dict__:
            raise AttributeError(f"cannot assign '{name}' before Module.__init__() has been called")
        if value is not None and not isinstance(value, cls):
            raise TypeError(f"cannot assign to '{name}': expected a {kind} or None, got {type(value).__name__}")

    def _register(self, name: str, value: Any, table: str, cls: type, kind: str) -> None:
        self._require_kind(name, value, table, cls, kind)
        if not isinstance(name, str):
            raise TypeError(f"expected a string as the name of a {kind}, got {type(name).__name__}")
        if not name or "." in name:
            raise KeyError(f"the name of a {kind} cannot be empty or contain a dot, got '{name}'")
        if name not in self.__dict__[table] and hasattr(self, name):
            raise KeyError(f"attribute '{name}' already exists")
        self.__dict__[table][name] = value

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        self._register(name, param, "_parameters", Parameter, "Parameter")

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        self._register(name, tensor, "_buffers", Tensor, "Tensor")
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: ModuleTree | None) -> None:
        self._register(name, module, "_modules", ModuleTree, "Module")

    def register_module(self, name: str, module: ModuleTree | None) -> None:
        self.add_module(name, module)

    def get_submodule(self, target: str) -> Any:
        module = self
        for name in target.split(".") if target else ():
            module = getattr(module, name)
            if not isinstance(module, ModuleTree):
                raise AttributeError(f"'{name}' in '{target}' is not a Module")
        return module

    def set_submodule(self, target: str, module: ModuleTree, strict: bool = False) -> None:
        if not target or not isinstance(module, ModuleTree):
            raise ValueError(f"set_submodule: expected a name and a Module, got '{target}' and {type(module).__name__}")
        path, _, name = target.rpartition(".")
        parent = self.get_submodule(path)
        if strict or hasattr(parent, name):
            parent.get_submodule(name)
        setattr(parent, name, module)

    def get_parameter(self, target: str) -> Parameter:
        path, _, name = target.rpartition(".")
        parameter = getattr(self.get_submodule(path), name)
        if not isinstance(parameter, Parameter):
            raise AttributeError(f"'{target}' is not a Parameter")
        return parameter

    def get_buffer(self, target: str) -> Tensor:
        path, _, name = target.rpartition(".")
        buffers = self.get_submodule(path)._buffers
        if name not in buffers:
            raise AttributeError(f"'{target}' is not a buffer")
        return buffers[name]

    def named_children(self) -> Iterator[tuple[str, Any]]:
        seen = set()
        for name, child in self._modules.items():
            if child is not None and id(child) not in seen:
                seen.add(id(child))
                yield name, child

    def children(self) -> Iterator[Any]:
        return (child for _, child in self.named_children())

    def named_modules(
        self, memo: set[Any] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        seen = set() if memo is None else memo
        if self in seen:
            return
        if remove_duplicate:
            seen.add(self)
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(seen, _joined(prefix, name), remove_duplicate)

    def modules(self, remove_duplicate: bool = True) -> Iterator[Any]:
        return (module for _, module in self.named_modules(remove_duplicate=remove_duplicate))

    def _named_members(
        self,
        get_members_fn: Callable[[Any], Iterable[tuple[str, Any]]],
        prefix: str = "",
        recurse: bool = True,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Any]]:
        seen = {}  # Holds what it has seen, so that no id is used again while the caller replaces members.
        owners = self.named_modules(prefix=prefix, remove_duplicate=remove_duplicate) if recurse else [(prefix, self)]
        for path, owner in owners:
            for name, member in get_members_fn(owner):
                if member is not None and id(member) not in seen:
                    if remove_duplicate:
                        seen[id(member)] = member
                    yield _joined(path, name), member

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._named_members(lambda owner: owner._parameters.items(), prefix, recurse, remove_duplicate)

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        if not recurse or type(self).named_parameters is not ModuleTree.named_parameters:
            return (parameter for _, parameter in self.named_parameters(recurse=recurse))
        # The same walk without the names, since a training loop makes it at every step.
        found, seen, stack = {}, {id(None)}, [self]
        while stack:
            module = stack.pop()
            if id(module) not in seen:
                seen.add(id(module))
                attributes = module.__dict__
                for parameter in attributes["_parameters"].values():
                    found[id(parameter)] = parameter
                stack += reversed(attributes["_modules"].values())
        return (parameter for parameter in found.values() if parameter is not None)

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named_members(lambda owner: owner._buffers.items(), prefix, recurse, remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def apply(self, fn: Callable[[Any], Any]) -> Self:
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self
