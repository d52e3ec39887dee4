"""RandomState, and the functions of `cupy.random`, which draw from one that the process shares."""

import builtins
import os
from collections.abc import Callable
from functools import wraps
from typing import Any

from frit.cupy._random.arguments import stream_of
from frit.cupy._random.choices import Sampler


class RandomState(Sampler):
    def __init__(self, seed: Any = None, method: int | None = None) -> None:
        """`method` names one of cuRAND's generators, for which Philox stands in."""
        self.seed(seed)

    def seed(self, seed: Any = None) -> None:
        self._stream = stream_of(seed)

    def random_sample(self, size: Any = None, dtype: Any = float) -> Any:
        return self.uniform(size=size, dtype=dtype)

    def rand(self, *size: int, dtype: Any = float) -> Any:
        return self.uniform(size=size, dtype=dtype)

    def randn(self, *size: int, dtype: Any = float) -> Any:
        return self.standard_normal(size, dtype)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return self._integers(low, high, size, dtype)

    def tomaxint(self, size: Any = None) -> Any:
        return self._integers(0, 1 << 63, size, int)


class _Shared:
    state: RandomState | None = None


def get_random_state() -> RandomState:
    if _Shared.state is None:
        chosen = os.environ.get("CUPY_SEED")
        _Shared.state = RandomState(int(chosen) if chosen else None)
    return _Shared.state


def set_random_state(rs: RandomState) -> None:
    if not isinstance(rs, RandomState):
        raise TypeError(f"expected a cupy.random.RandomState, got {type(rs).__name__}")
    _Shared.state = rs


def reset_states() -> None:
    _Shared.state = None


def random_integers(low: Any, high: Any = None, size: Any = None) -> Any:
    low, high = (1, low) if high is None else (low, high)
    return get_random_state()._integers(low, high, size, int, endpoint=True)


def multinomial(n: int, pvals: Any, size: Any = None) -> Any:
    return get_random_state()._multinomial(n, pvals, size)


def bytes(length: int) -> builtins.bytes:
    return get_random_state().randint(256, size=length, dtype="uint8").tobytes()


def __getattr__(name: str) -> Callable[..., Any]:
    """Each other function is the shared state's method."""
    name = "random_sample" if name in ("random", "ranf", "sample") else name
    if name.startswith("_"):
        raise AttributeError(name)

    @wraps(getattr(RandomState(0), name))
    def function(*args: Any, **kwargs: Any) -> Any:
        return getattr(get_random_state(), name)(*args, **kwargs)

    function.__module__, function.__qualname__ = "frit.cupy.random", name
    return function
