"""Functions that are generated for each kernel, because a launch has only microseconds to spend.

A binder matches a call with the kernel's parameters. A shortcut does a whole launch, for one sequence of argument
types. It only repeats what the general path has done before: it works out a key that settles every choice of that
path, and hands over to it unless the key is known.

The text has only made-up names. The user's are put into the compiled code afterwards, so they need no escaping.
"""

import inspect
import sys
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from frit._compiler.language.arguments import constant_key
from frit._compiler.language.function import JitFunction
from frit._config import settings
from frit._launch.arrays import ALIGNMENT, torch_stream_getter
from frit._launch.compiled import CompiledKernel
from frit._launch.grid import grid_of, known_grids
from frit._launch.specialise import DIVISOR, integer_type
from frit._memo import Memo
from frit._records import counts, profile
from frit._runtime.device import lock

# (the grid, the arguments in order, the options) -> the kernel that was launched
General = Callable[[Any, tuple[Any, ...], dict[str, Any]], CompiledKernel]

KERNELS_KEPT = 256
_FILE = f"{__file__} (generated)"  # inside the package, so that its frames are not taken for the user's

_SHORTCUT = """
    if not ({guard}):
        return dispatch(grid, ({values}), options)
    if callable(grid):
        grid = grid({{{named}}})
    {addresses}
    card = {first}.get_device()
    try:
        extents = known_grids.get(grid)
    except TypeError:
        extents = None
    x, y, z, rank, programs = extents or grid_of(grid)
    try:
        key = (card, rank, settings.device, settings.check, profile.enabled, {key}, *options.items())
        found = known.get(key)
    except (TypeError, OverflowError):
        key = found = None
    if found is None:
        return learn(key, grid, ({values}), options)
    kernel, reads, launch, binary, pack, pick = found
    for namespace, name, value in reads:
        if namespace.get(name) is not value:
            return learn(key, grid, ({values}), options)
    if not (programs and {not_null}):
        return general(grid, ({values}), options)
    arguments = pack(*pick((x, y, z, {passed})))
    with lock:
        if card < 0:
            launch(binary, programs, arguments)
        else:
            launch(binary, programs, arguments, current_stream(card))
        counts.launches += 1
    return kernel
"""
_SMALL_INTEGER = f"(None if {{p}} == 1 else not {{p}} & {DIVISOR - 1})"
_INTEGER = f"({_SMALL_INTEGER} if -0x80000000 <= {{p}} <= 0x7FFFFFFF else (integer_type({{p}}), {_SMALL_INTEGER}))"


def _generate(function: JitFunction, leading: str, body: str, names: dict[str, Any]) -> Callable[..., Any]:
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


def _values(function: JitFunction) -> str:
    return "".join(f"p{position}, " for position in range(len(function.arg_names)))


def binder(function: JitFunction) -> Callable[..., tuple[tuple[Any, ...], dict[str, Any]]]:
    """Gives a value for each parameter, and the keywords that are left over."""
    return _generate(function, "", f" return ({_values(function)}), options", {})


def _key_of(position: int, cls: type, is_constexpr: bool, is_tensor: bool) -> str | None:
    """What must be equal, beside its type, in an argument that compiles alike. None if a shortcut cannot tell."""
    p = f"p{position}"
    if is_tensor:
        return f"{p}.dtype, not a{position} & {ALIGNMENT - 1}"
    if is_constexpr:
        return p if cls in (int, bool, str, type(None)) else f"constant_key({p})"
    if cls is int:
        return _INTEGER.format(p=p)
    return "" if cls in (float, bool, type(None)) else None


def shortcut(
    function: JitFunction, classes: Sequence[type], general: General, dispatch: General
) -> Callable[..., CompiledKernel] | None:
    """A function of the grid and the call's arguments, if these are PyTorch's tensors, numbers and constexprs.

    It gives a call with other classes to `dispatch`.
    """
    tensor = getattr(sys.modules.get("torch"), "Tensor", ())
    constexprs = [name in function.constexpr_names for name in function.arg_names]
    tensors = [place for place, cls in enumerate(classes) if issubclass(cls, tensor) and not constexprs[place]]
    keys = [_key_of(place, cls, constexprs[place], place in tensors) for place, cls in enumerate(classes)]
    if not tensors or None in keys:
        return None
    known: Memo[Any, tuple[Any, ...]] = Memo(KERNELS_KEPT)

    def learn(key: Any, grid: Any, values: tuple[Any, ...], options: dict[str, Any]) -> CompiledKernel:
        kernel = general(grid, values, options)
        device, parameters = kernel._device, kernel._parameters
        is_plain = parameters and all(kind in ("value", "grid") for kind, _, _ in parameters) and not profile.enabled
        has_memory = all(values[place].data_ptr() for place in tensors)
        if key and is_plain and has_memory and not device.name.startswith("sim"):
            places = [axis if kind == "grid" else 3 + path[0] for kind, path, axis in parameters]
            pick = itemgetter(*places) if len(places) > 1 else itemgetter(slice(places[0], places[0] + 1))
            reads = [(namespace, name, namespace.get(name)) for namespace, name, _ in kernel._reads]
            known.keep(key, (kernel, reads, device.launch, kernel._binary, kernel._pack, pick))
        return kernel

    positions = range(len(classes))
    body = _SHORTCUT.format(
        guard=" and ".join(f"type(p{place}) is class{place}" for place in positions),
        values=_values(function),
        named=", ".join(f"name{place}: p{place}" for place in positions),
        addresses="; ".join(f"a{place} = p{place}.data_ptr()" for place in tensors),
        first=f"p{tensors[0]}",
        key=", ".join([*filter(None, keys), *(f"p{place}.get_device()" for place in tensors[1:])]),
        not_null=" and ".join(f"a{place}" for place in tensors),
        passed=", ".join(f"a{place}" if place in tensors else f"p{place}" for place in positions),
    )
    names: dict[str, Any] = {"known": known, "learn": learn, "general": general, "dispatch": dispatch}
    names |= {"known_grids": known_grids, "grid_of": grid_of, "current_stream": torch_stream_getter()}
    names |= {"constant_key": constant_key, "integer_type": integer_type}
    names |= {"settings": settings, "profile": profile, "counts": counts, "lock": lock}
    for place, (name, cls) in enumerate(zip(function.arg_names, classes)):
        names |= {f"name{place}": name, f"class{place}": cls}
    return _generate(function, "grid, /, ", body, names)
