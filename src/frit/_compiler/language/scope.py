"""The names that a jit function takes from outside itself. They are compiled in, so each is noted with its value."""

import builtins
from collections.abc import Iterator, Mapping
from enum import Enum
from types import FunctionType, ModuleType, NoneType
from typing import Any, NamedTuple

from frit._compiler.language.arguments import constant_key
from frit._compiler.language.structure import imported, leaves
from frit._compiler.language.types import constexpr, dtype

_CONSTANTS = (int, float, str, NoneType, dtype, Enum)


def _is_constant(value: Any) -> bool:
    return all(isinstance(leaf, _CONSTANTS) for leaf in leaves(imported(value)))


def is_frits(value: Any) -> bool:
    """Whether a module, a class or a function belongs to frit."""
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return isinstance(module, str) and module.startswith("frit.")


class Read(NamedTuple):
    """A kernel is current while each of its reads is."""

    namespace: Mapping[str, Any]
    name: str
    value: Any

    def is_current(self) -> bool:
        now = self.namespace.get(self.name)
        if now is self.value:
            return True
        return _is_constant(now) and constant_key(imported(now)) == constant_key(imported(self.value))


class _Closure(Mapping[str, Any]):
    """A live view of the variables that a function shares with those around it."""

    def __init__(self, function: FunctionType) -> None:
        self._cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))

    def __getitem__(self, name: str) -> Any:
        try:
            return self._cells[name].cell_contents
        except ValueError:  # The variable has no value yet.
            raise KeyError(name) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)


class Outside:
    def __init__(self) -> None:
        self.reads: dict[tuple[Any, str], Read] = {}

    def _note(self, owner: Any, namespace: Mapping[str, Any], name: str) -> Any:
        value = namespace[name]
        if not (isinstance(value, ModuleType) and is_frits(value)):
            self.reads[owner, name] = Read(namespace, name, value)
        return value

    def _find(self, function: FunctionType, name: str) -> Any:
        if name in function.__code__.co_freevars:
            return self._note(function, _Closure(function), name)
        return self._note(id(function.__globals__), function.__globals__, name)

    def lookup(self, function: FunctionType, name: str) -> Any:
        try:
            value = self._find(function, name)
        except KeyError:
            if not hasattr(builtins, name):
                raise NameError(f"the name `{name}` is not defined") from None
            return getattr(builtins, name)
        # A change inside a list or another object would go unnoticed, and leave a stale kernel.
        usable = (_is_constant(x) or callable(x) or isinstance(x, ModuleType) for x in leaves(imported(value)))
        if not isinstance(value, constexpr) and (isinstance(value, list) or not all(usable)):
            raise TypeError(
                f"a kernel can read a global that is a constant, a function or a module, but `{name}` is of type "
                f"{type(value).__name__}: pass it as an argument"
            )
        return value

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, ModuleType | type) and not is_frits(owner) and name in vars(owner):
            self._note(owner, vars(owner), name)
        return getattr(owner, name)

    def note_constants_of(self, function: FunctionType) -> None:
        """For a function that Python itself runs at compile time."""
        code = function.__code__
        for name in code.co_freevars:
            self._find(function, name)
        for name in code.co_names:
            if name in function.__globals__:
                self._find(function, name)
