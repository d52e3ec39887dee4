"""frit: array programs, fused and compiled at run time.

The front doors are `frit.numpy`, `frit.cupy` and `frit.triton`.
"""

import typing as _typing

if _typing.TYPE_CHECKING:
    from frit._ops.control import eval, explain, synchronize

__all__ = ["eval", "explain", "synchronize"]


def __getattr__(name: str) -> _typing.Any:
    """Loads the engine on first use, so that `frit run` can start a script before NumPy is imported."""
    if name not in __all__:
        raise AttributeError(f"module 'frit' has no attribute {name!r}")
    from frit._ops import control

    return globals().setdefault(name, getattr(control, name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
