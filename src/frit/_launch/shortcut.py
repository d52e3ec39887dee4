"""A generated function that does a whole launch for one sequence of argument types: it has only microseconds to spend.

It only repeats what the general path has done before. It works out a key that settles every choice of that path, and
hands over to it unless the key is known.
"""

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
from frit._launch.generated import Keywords, Values, generate, values_text
from frit._launch.grid import grid_of, known_grids
from frit._launch.handle import CompiledKernel
from frit._launch.issuing import is_plain
from frit._launch.placement import Placement
from frit._launch.specialise import KernelParam, integer_key, integer_type
from frit._memo import Memo
from frit._records import counts, profile
from frit._runtime.device import lock

KERNELS_KEPT = 256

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


def _handling(value: Any, param: KernelParam) -> _Handling | None:
    cls = type(value)
    if cls is constexpr:
        return _Handling("constant_key({p}.value)")
    if param.is_constexpr:
        return _Handling("{p}" if cls in (int, bool, str, NoneType) else "constant_key({p})")
    if cls is int:
        return _Handling(integer_key(param))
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
        values=values_text(function),
        named=joined(", ", ["name{place}: {p}"] * len(handlings)),
        reading=joined("; ", readings),
        key=joined(", ", keys) + ", card >= 0 and current_stream(card)" * (_TENSOR in handlings),
        claiming=joined("\n        ", claimings),
        passed=joined(", ", passed),
    )


def _recipe(kernel: CompiledKernel, placement: Placement) -> tuple[Any, ...] | None:
    """What a shortcut needs to repeat a launch, if it can."""
    variant = kernel._variant
    if not variant.parameters or not is_plain(variant, placement):
        return None
    places = [axis if kind == "grid" else 3 + path[0] for kind, path, axis in variant.parameters]
    pick = itemgetter(*places) if len(places) > 1 else itemgetter(slice(places[0], places[0] + 1))
    reads = [(namespace, name, namespace.get(name)) for namespace, name, _ in variant.reads]
    written = {path[0] for path in variant.written}
    return kernel, reads, written, variant.device.launch, variant.binary, placement.stream, variant.pack, pick


def shortcut(
    function: JitFunction,
    params: Sequence[KernelParam],
    example: Values,
    general: Callable[[Any, Values, Keywords], tuple[CompiledKernel, Placement]],
    dispatch: Callable[[Any, Values, Keywords], CompiledKernel],
) -> Callable[..., CompiledKernel] | None:
    """A function of the grid and the call's arguments, if those of `example` are arrays, numbers and constexprs.

    It gives a call with other classes than the example's to `dispatch`.
    """
    possible = list(map(_handling, example, params))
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
    return generate(function, "grid, /, ", _body(function, handlings), names)
