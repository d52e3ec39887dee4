"""Functions that are generated for each kernel, because a launch has only microseconds to spend.

A binder matches a call with the kernel's parameters. A shortcut does a whole launch, for one sequence of argument
types. It only repeats what the general path has done before: it works out a key that settles every choice of that
path, and hands over to it unless the key is known.

The text has only made-up names. The user's are put into the compiled code afterwards, so they need no escaping.
"""

import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

from frit._compiler.language.arguments import constant_key
from frit._compiler.language.function import JitFunction
from frit._compiler.language.types import constexpr
from frit._config import settings
from frit._launch.arrays import ALIGNMENT, reader_of, readers, torch_stream_getter
from frit._launch.compiled import CompiledKernel
from frit._launch.grid import grid_of, known_grids
from frit._launch.placement import Placement
from frit._launch.specialise import DIVISOR, integer_type
from frit._memo import Memo
from frit._records import counts, profile
from frit._runtime.device import lock

Values = tuple[Any, ...]  # one for each of the kernel's parameters
Keywords = dict[str, Any]  # the options of a launch

KERNELS_KEPT = 256
_FILE = f"{__file__} (generated)"  # inside the package, so that its frames are not taken for the user's

# An argument that makes the key fail is left to the general path, which says what is wrong with it.
_SHORTCUT = """
    if not ({guard}):
        return dispatch(grid, ({values}), options)
    if callable(grid):
        grid = grid({{{named}}})
    try:
        extents = known_grids.get(grid)
    except TypeError:
        extents = None
    x, y, z, rank, programs = extents or grid_of(grid)
    with lock:
        try:
            {reading}
            keywords = tuple(options.items()) if options else ()
            key = (rank, keywords, settings.device, settings.check, profile.enabled, {key})
            found = known.get(key)
        except (AttributeError, OverflowError, TypeError, ValueError):
            key = found = None
        if found is None or not programs:
            return learn(key, grid, ({values}), options)
        kernel, reads, written, launch, binary, stream, pack, pick = found
        for namespace, name, value in reads:
            if namespace.get(name) is not value:
                return learn(key, grid, ({values}), options)
        {claiming}
        if stream is None:
            launch(binary, programs, pack(*pick((x, y, z, {passed}))))
        else:
            launch(binary, programs, pack(*pick((x, y, z, {passed}))), stream)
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


def binder(function: JitFunction) -> Callable[..., tuple[Values, Keywords]]:
    """Gives a value for each parameter, and the keywords that are left over."""
    return _generate(function, "", f" return ({_values(function)}), options", {})


class _Handling(NamedTuple):
    """A shortcut's text for one argument, in which `{p}` is the argument and `{t}` a variable for its use."""

    key: str = ""  # what must be equal, beside its class, in an argument that launches alike
    passed: str = "{p}"
    reading: str = ""
    claiming: str = ""


_TENSOR = _Handling(
    f"{{p}}.dtype, not {{t}} & {ALIGNMENT - 1} if {{t}} else None, (card := {{p}}.get_device())",
    "{t}",
    "{t} = {p}.data_ptr()",
)
_ARRAY = _Handling(
    "{t}.element, {t}.is_aligned(), {t}.place, {t}.stream, {t}.writable, {t}.is_lent",
    "{t}.address",
    "{t} = reader{place}({p})",
    "if {place} in written: {t}.claim()",
)


def _handling(value: Any, is_constexpr: bool) -> _Handling | None:
    cls = type(value)
    if cls is constexpr:
        return _Handling("constant_key({p}.value)")
    if is_constexpr:
        return _Handling("{p}" if cls in (int, bool, str, NoneType) else "constant_key({p})")
    if cls is int:
        return _Handling(_INTEGER)
    if cls in (float, bool, NoneType):
        return _Handling()
    # Under `frit run`, `torch.Tensor` is frit's own, which has a reader.
    if isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ())) and not isinstance(value, tuple(readers)):
        return _TENSOR
    return None if isinstance(value, tuple) or reader_of(value) is None else _ARRAY


def _body(function: JitFunction, handlings: Sequence[_Handling]) -> str:
    def joined(separator: str, texts: Iterable[str]) -> str:
        filled = (text.format(p=f"p{place}", t=f"t{place}", place=place) for place, text in enumerate(texts))
        return separator.join(filter(None, filled))

    keys, passed, readings, claimings = zip(*handlings)
    return _SHORTCUT.format(
        guard=joined(" and ", ["type({p}) is class{place}"] * len(handlings)),
        values=_values(function),
        named=joined(", ", ["name{place}: {p}"] * len(handlings)),
        reading=joined("; ", readings),
        key=joined(", ", keys) + ", card >= 0 and current_stream(card)" * (_TENSOR in handlings),
        claiming=joined("\n        ", claimings),
        passed=joined(", ", passed),
    )


def _recipe(kernel: CompiledKernel, placement: Placement) -> tuple[Any, ...] | None:
    """What a shortcut needs to repeat a launch, if there is no more to it than packing and issuing."""
    parameters, device = kernel._parameters, placement.device
    if not parameters or any(parameter.kind not in ("value", "grid") for parameter in parameters):
        return None
    if placement.others or placement.is_shared or profile.enabled or device.name.startswith("sim"):
        return None
    places = [axis if kind == "grid" else 3 + path[0] for kind, path, axis in parameters]
    pick = itemgetter(*places) if len(places) > 1 else itemgetter(slice(places[0], places[0] + 1))
    reads = [(namespace, name, namespace.get(name)) for namespace, name, _ in kernel._reads]
    written = {path[0] for path in kernel._written}
    return kernel, reads, written, device.launch, kernel._binary, placement.stream, kernel._pack, pick


def shortcut(
    function: JitFunction,
    example: Values,
    general: Callable[[Any, Values, Keywords], tuple[CompiledKernel, Placement]],
    dispatch: Callable[[Any, Values, Keywords], CompiledKernel],
) -> Callable[..., CompiledKernel] | None:
    """A function of the grid and the call's arguments, if those of `example` are arrays, numbers and constexprs.

    It gives a call with other classes than the example's to `dispatch`.
    """
    possible = [_handling(value, name in function.constexpr_names) for name, value in zip(function.arg_names, example)]
    handlings = list(filter(None, possible))
    if None in possible or not any(handling.reading for handling in handlings):
        return None
    known: Memo[Any, tuple[Any, ...]] = Memo(KERNELS_KEPT)

    def learn(key: Any, grid: Any, values: Values, options: Keywords) -> CompiledKernel:
        kernel, placement = general(grid, values, options)
        # The key cannot tell an empty tensor from one on a device that has no memory.
        has_memory = all(value.data_ptr() for value, handling in zip(values, handlings) if handling is _TENSOR)
        if key and has_memory and (recipe := _recipe(kernel, placement)):
            known.keep(key, recipe)
        return kernel

    names: dict[str, Any] = {"known": known, "learn": learn, "dispatch": dispatch}
    names |= {"known_grids": known_grids, "grid_of": grid_of, "current_stream": torch_stream_getter()}
    names |= {"constant_key": constant_key, "integer_type": integer_type}
    names |= {"settings": settings, "profile": profile, "counts": counts, "lock": lock}
    for place, (name, value) in enumerate(zip(function.arg_names, example)):
        names |= {f"name{place}": name, f"class{place}": type(value)}
        if handlings[place] is _ARRAY:
            names[f"reader{place}"] = reader_of(value)
    return _generate(function, "grid, /, ", _body(function, handlings), names)
