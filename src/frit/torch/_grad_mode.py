"""The switches that say whether operations go on the tape. Each thread has its own."""

import threading
from collections.abc import Callable, Generator
from functools import wraps
from inspect import isgeneratorfunction
from typing import Any, Self

from frit._ops.autograd.tape import mode as _tape_mode


class _Inference(threading.local):
    enabled = False


_inference = _Inference()


def _resumed_within(scope: "Switch", generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """The generator's own code runs inside the scope, and its consumer's outside."""
    resume: Callable[[Any], Any] = generator.send
    given: Any = None
    while True:
        try:
            with scope.clone():
                item = resume(given)
        except StopIteration as end:
            return end.value
        try:
            resume, given = generator.send, (yield item)
        except GeneratorExit:
            with scope.clone():
                generator.close()
            raise
        except BaseException as error:
            resume, given = generator.throw, error


class Switch:
    """A context manager, which as a decorator covers each call of a function and each step of a generator."""

    _taping: bool
    _inferring: bool | None = None  # None leaves it as it is
    _before: tuple[tuple[bool, bool], ...] = ()

    def __enter__(self) -> None:
        self._before += ((_tape_mode.enabled, _inference.enabled),)
        if self._inferring is not None:
            _inference.enabled = self._inferring
        _tape_mode.enabled = self._taping and not _inference.enabled

    def __exit__(self, *error: object) -> None:
        _tape_mode.enabled, _inference.enabled = self._before[-1]
        self._before = self._before[:-1]

    def clone(self) -> Self:
        twin = object.__new__(type(self))
        twin._taping, twin._inferring = self._taping, self._inferring
        return twin

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **keywords: Any) -> Any:
            with self.clone():
                return function(*args, **keywords)

        def generate(*args: Any, **keywords: Any) -> Any:
            return (yield from _resumed_within(self, function(*args, **keywords)))

        return wraps(function)(generate if isgeneratorfunction(function) else call)

    def __repr__(self) -> str:
        return f"torch.autograd.grad_mode.{type(self).__name__}()"


class _Fixed(Switch):
    def __new__(cls, orig_func: Callable[..., Any] | None = None) -> Any:
        return object.__new__(cls) if orig_func is None else cls()(orig_func)


class no_grad(_Fixed):
    _taping = False


class enable_grad(_Fixed):
    _taping = True


class set_grad_enabled(Switch):
    """Takes effect when it is made, so it also works as a plain call."""

    _is_early = False

    def __init__(self, mode: bool) -> None:
        if not isinstance(mode, bool):
            raise TypeError(f"set_grad_enabled(): argument 'mode' must be bool, not {type(mode).__name__}")
        self._taping = self.mode = mode
        self.prev = _tape_mode.enabled
        super().__enter__()
        self._is_early = True

    def _undo_early(self) -> None:
        if self._is_early:
            self._is_early = False
            self.__exit__()

    def __enter__(self) -> None:
        self._undo_early()
        super().__enter__()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self._undo_early()
        return super().__call__(function)


class inference_mode(Switch):
    def __new__(cls, mode: Any = True) -> Any:
        return cls()(mode) if callable(mode) else object.__new__(cls)

    def __init__(self, mode: bool = True) -> None:
        self._taping, self._inferring, self.mode = not mode, bool(mode), mode


def is_grad_enabled() -> bool:
    return _tape_mode.enabled


def is_inference_mode_enabled() -> bool:
    return _inference.enabled
