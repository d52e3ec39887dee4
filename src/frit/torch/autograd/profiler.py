"""Labels for PyTorch's profiler, which frit does not have."""

from contextlib import ContextDecorator
from typing import Any, NoReturn, Self

__all__ = ["profile", "record_function"]


class record_function(ContextDecorator):
    def __init__(self, name: str, args: str | None = None) -> None:
        self.name, self.args = name, args

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass


def profile(*args: Any, **keywords: Any) -> NoReturn:
    raise NotImplementedError("frit lacks PyTorch's profiler; `frit run --profile` times the program's kernels")
