"""`torch.compile` and its helpers. frit fuses every program already, so they hand back what they are given."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

_MODES = (None, "default", "lite", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs")


def _same(given: Any) -> Any:
    return given


def compile(
    model: Any = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: Any = "inductor",
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    disable: bool = False,
    **hints: Any,
) -> Any:
    if mode is not None and options is not None:
        raise RuntimeError("Either mode or options can be specified, but not both")
    if mode not in _MODES:
        raise RuntimeError(f"Unrecognized mode={mode}, should be one of: {', '.join(map(str, _MODES[1:]))}")
    if callable(backend) and not disable:
        raise NotImplementedError("frit has no FX graph to give to a backend of the program's own")
    if model is not None and not callable(model):
        raise AssertionError(f"torch.compile expected a function or a module, got {type(model).__name__}")
    return _same if model is None else model


def disable(fn: Any = None, recursive: bool = True, *, reason: str | None = None) -> Any:
    return _same if fn is None else fn


def allow_in_graph(fn: Any) -> Any:
    return fn


assume_constant_result = allow_in_graph


def is_compiling() -> bool:
    """The program's own code always runs as it is written."""
    return False


is_dynamo_compiling = is_exporting = is_compiling


def reset() -> None:
    pass


def cudagraph_mark_step_begin() -> None:
    pass


def set_stance(stance: str = "default", **hints: Any) -> AbstractContextManager[None]:
    return nullcontext()
