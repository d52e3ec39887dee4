"""Functions that are generated with a kernel's own parameters, so that Python itself binds a call's arguments.

The text has only made-up names. The user's are put into the compiled code afterwards, so they need no escaping.
"""

import inspect
from collections.abc import Callable
from typing import Any

from frit._compiler.language.function import JitFunction

Values = tuple[Any, ...]  # one for each of the kernel's parameters
Keywords = dict[str, Any]  # the options of a launch

_FILE = f"{__file__} (generated)"  # inside the package, so that its frames are not taken for the user's


def generate(function: JitFunction, leading: str, body: str, names: dict[str, Any]) -> Callable[..., Any]:
    """A function of `leading`, the kernel's parameters (p0, p1, ... in `body`) and `**options`."""
    header = []
    for position, parameter in enumerate(function.signature.parameters.values()):
        if parameter.kind in (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD):
            raise TypeError(f"{function.__name__} cannot be launched, as it takes {parameter}")
        if parameter.kind is inspect.Parameter.KEYWORD_ONLY and "*" not in header:
            header.append("*")
        header.append(f"p{position}")
    exec(compile(f"def generated({leading}{', '.join([*header, '**options'])}):{body}", _FILE, "exec"), names)
    generated = names.pop("generated")
    users = {f"p{position}": name for position, name in enumerate(function.arg_names)}
    code = generated.__code__
    generated.__code__ = code.replace(co_varnames=tuple(users.get(name, f".{name}") for name in code.co_varnames))
    generated.__defaults__, generated.__kwdefaults__ = function.fn.__defaults__, function.fn.__kwdefaults__
    generated.__qualname__ = function.__name__
    return generated


def values_text(function: JitFunction) -> str:
    return "".join(f"p{position}, " for position in range(len(function.arg_names)))


def binder(function: JitFunction) -> Callable[..., tuple[Values, Keywords]]:
    """Gives a value for each parameter, and the keywords that are left over."""
    return generate(function, "", f" return ({values_text(function)}), options", {})
