"""Makes `torch.f`, `Tensor.f`, `Tensor.f_` and the `out` argument from one definition.

The decorators take the public names, the first being the main one. With none, the function's own name is used.
They return the function itself, which is also what other definitions should call.
"""

import os
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

from frit._ops.autograd.rules import parameter_names
from frit.torch._inplace import put_out, update
from frit.torch._tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])
NAMESPACE: dict[str, Any] = {}  # of `torch`
_NUMPY_NAMES = {"axis": "dim", "keepdims": "keepdim"}


def import_all(package: ModuleType) -> list[ModuleType]:
    files = sorted(name for name in os.listdir(package.__path__[0]) if name.endswith(".py") and name[0] != "_")
    return [import_module(f"{package.__name__}.{name.removesuffix('.py')}") for name in files]


def _respelled(keywords: dict[str, Any]) -> dict[str, Any]:
    return {_NUMPY_NAMES.get(name, name): value for name, value in keywords.items()}


def _as_function(definition: Callable[..., Any], name: str, out: bool, numbers: bool) -> Callable[..., Any]:
    parameters = parameter_names(definition)
    checked, respelled = parameters[:1] == ("input",) and not numbers, "dim" in parameters

    @wraps(definition)
    def call(*args: Any, **keywords: Any) -> Any:
        if checked and args and not isinstance(args[0], Tensor):
            raise TypeError(f"{name}(): argument 'input' (position 1) must be Tensor, not {type(args[0]).__name__}")
        if not keywords:
            return definition(*args)
        if respelled:
            keywords = _respelled(keywords)
        target = keywords.pop("out", None) if out else None
        result = definition(*args, **keywords)
        return result if target is None else put_out(target, result)

    call.__module__, call.__name__, call.__qualname__ = "frit.torch", name, name
    return call


def _as_method(definition: Callable[..., Any]) -> Callable[..., Any]:
    if "dim" not in parameter_names(definition):
        return definition

    @wraps(definition)
    def call(*args: Any, **keywords: Any) -> Any:
        if "axis" in keywords or "keepdims" in keywords:
            keywords = _respelled(keywords)
        return definition(*args, **keywords)

    return call


def in_place(definition: Callable[..., Any], name: str) -> Callable[..., Any]:
    """The form of a function that puts its result into its first argument."""

    @wraps(definition)
    def call(input: Tensor, *args: Any, **keywords: Any) -> Tensor:
        return update(input, definition, *args, **keywords)

    call.__name__ = call.__qualname__ = name
    return call


def function(*names: str, out: bool = False, numbers: bool = False) -> Callable[[F], F]:
    """`torch.name`. A first parameter named `input` is checked to be a tensor, unless it may be one of `numbers`."""

    def register(definition: F) -> F:
        for name in names or (definition.__name__,):
            NAMESPACE[name] = _as_function(definition, name, out, numbers)
        return definition

    return register


def method(*names: str) -> Callable[[F], F]:
    """`Tensor.name`."""

    def register(definition: F) -> F:
        for name in names or (definition.__name__,):
            setattr(Tensor, name, _as_method(definition))
        return definition

    return register


def attribute(*names: str) -> Callable[[F], F]:
    """`Tensor.name`, as a property that cannot be set."""

    def register(definition: F) -> F:
        for name in names or (definition.__name__,):
            setattr(Tensor, name, property(definition))
        return definition

    return register


def operation(*names: str, inplace: bool = False, out: bool = True, numbers: bool = False) -> Callable[[F], F]:
    """`torch.name` and `Tensor.name`, and with `inplace` also `Tensor.name_`."""

    def register(definition: F) -> F:
        function(*names, out=out, numbers=numbers)(method(*names)(definition))
        for name in (names or (definition.__name__,)) if inplace else ():
            method(f"{name}_")(in_place(definition, f"{name}_"))
        return definition

    return register
