"""What Python's built-in functions mean in a kernel. The others work on constexprs as they always do."""

import builtins
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from frit._compiler.language import types
from frit._compiler.language.library import debugging, elementwise, loops, math
from frit._compiler.language.structure import is_static
from frit._compiler.language.tensor import tensor


def _extreme(on_constants: Callable[..., Any], on_tensors: Callable[..., tensor], *args: Any, **options: Any) -> Any:
    if is_static(args):
        return on_constants(*args, **options)
    return reduce(partial(on_tensors, **options), args[0] if len(args) == 1 else args)


def _abs(x: Any) -> Any:
    return math.abs(x) if isinstance(x, tensor) else abs(x)


def _isinstance(value: Any, kinds: Any) -> bool:
    wants_constexpr = kinds is types.constexpr or (isinstance(kinds, tuple) and types.constexpr in kinds)
    return isinstance(value, kinds) or (wants_constexpr and is_static(value))


def _print(*args: Any, **options: Any) -> None:
    has_prefix = bool(args) and isinstance(args[0], str)
    debugging.device_print(*(args if has_prefix else ("", *args)), **options)


BUILTINS: dict[Any, Callable[..., Any]] = {
    builtins.range: loops.range,
    builtins.max: partial(_extreme, max, elementwise.maximum),
    builtins.min: partial(_extreme, min, elementwise.minimum),
    builtins.abs: _abs,
    builtins.isinstance: _isinstance,
    builtins.print: _print,
}
