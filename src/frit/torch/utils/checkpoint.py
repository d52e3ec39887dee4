"""Activation checkpointing: a function keeps only its arguments, and runs again in the backward pass."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial, reduce
from typing import Any

from frit._graph.budget import compute_all
from frit._graph.pending import alive, storable, unconsumed
from frit._graph.value import V
from frit._ops.autograd.tape import Saved, recast, switched, taping
from frit._ops.random import Stream
from frit._primitives.form import Form
from frit._runtime.device import lock
from frit.torch import _backward, _random
from frit.torch._functions import autocasting
from frit.torch._tensor import Tensor
from frit.torch.autograd._saving import save_tensor, saving_with
from frit.torch.autograd.function import Function

__all__ = [
    "CheckpointError",
    "CheckpointFunction",
    "checkpoint",
    "checkpoint_sequential",
    "detach_variable",
    "noop_context_fn",
]


class CheckpointError(RuntimeError):
    pass


def _random_places() -> dict[Stream, tuple[int, int]]:
    streams = [each._stream for each in (_random.default_generator, *_random.cards.generators.values())]
    return {stream: (stream.seed, stream.counter) for stream in streams}


class _Conditions:
    """The state of autocast and of the random streams when a function first ran."""

    def __init__(self, preserve_rng_state: bool) -> None:
        self._autocast = autocasting.snapshot()
        self._places = _random_places() if preserve_rng_state else None

    @contextmanager
    def again(self) -> Iterator[None]:
        autocast, places = autocasting.snapshot(), {} if self._places is None else _random_places()
        # What later blocks recomputed is used up before this one's is made, whatever order fusion would choose.
        with lock:
            compute_all(unconsumed(storable(alive())), loose=True)
        try:
            autocasting.restore(self._autocast)
            for stream in places:  # One that did not exist yet was at its start.
                stream.restart(*(self._places or {}).get(stream, (stream.seed, 0)))
            with switched(True):
                yield
        finally:
            autocasting.restore(autocast)
            for stream, place in places.items():
                stream.restart(*place)


def _split(args: tuple[Any, ...]) -> tuple[dict[int, Tensor], list[Any]]:
    """The tensors by position, and the arguments without them."""
    tensors = {place: each for place, each in enumerate(args) if isinstance(each, Tensor)}
    return tensors, [None if place in tensors else each for place, each in enumerate(args)]


def _joined(tensors: dict[int, Tensor], others: list[Any]) -> tuple[Any, ...]:
    return tuple(tensors.get(place, each) for place, each in enumerate(others))


class _AllFound(BaseException):
    """Ends a second run once it has made all that the first one would have saved."""


class _Segment:
    """One call whose operations are on the tape as usual, but with a stand-in for each value that they saved."""

    def __init__(
        self, run: Callable[..., Any], args: tuple[Any, ...], conditions: _Conditions, context: Any, early_stop: bool
    ) -> None:
        self.run, self.conditions, self.context, self.early_stop = run, conditions, context, early_stop
        tensors, self.others = _split(args)
        self.inputs = {place: save_tensor(tensor) for place, tensor in tensors.items()}
        self.forms: list[Form] = []
        self.found: dict[int, Saved] = {}

    def stand_in(self, saved: Saved) -> "_StandIn":
        self.forms.append(saved.form)
        return _StandIn(self, len(self.forms) - 1, saved.origin)

    def take(self, number: int) -> Saved:
        if number not in self.found:
            self.found = dict(enumerate(self._recomputed()))
        return self.found.pop(number)

    def _recomputed(self) -> list[Saved]:
        found: list[Saved] = []

        def keep(saved: Saved) -> Saved:
            found.append(saved)
            if self.early_stop and len(found) == len(self.forms):
                raise _AllFound
            return saved

        args = _joined({place: saved.restored(Tensor) for place, saved in self.inputs.items()}, self.others)
        with self.conditions.again(), self.context, saving_with(keep), suppress(_AllFound):
            self.run(*args)
        first, second = ([(f.shape, f.dtype, f.device) for f in run] for run in (self.forms, [x.form for x in found]))
        if first != second:
            raise CheckpointError(
                "torch.utils.checkpoint: the function saved other tensors when it ran again. "
                f"First {list(map(str, self.forms))}, then {[str(each.form) for each in found]}"
            )
        return found


class _StandIn:
    __slots__ = ("number", "origin", "segment")

    def __init__(self, segment: _Segment, number: int, origin: Any) -> None:
        self.segment, self.number, self.origin = segment, number, origin

    def restored(self, cls: type[V]) -> V:
        value = self.segment.take(self.number).restored(cls)
        if value._origin is not self.origin:
            value = recast(cls, value)
            value._origin = self.origin
        return value


def detach_variable(inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    if not isinstance(inputs, tuple):
        raise RuntimeError(f"expected a tuple of tensors, got {type(inputs).__name__}")
    return tuple(x.detach().requires_grad_(x.requires_grad) if isinstance(x, Tensor) else x for x in inputs)


class CheckpointFunction(Function):
    """The reentrant kind: one step on the tape, which runs a backward pass of its own."""

    @staticmethod
    def forward(ctx: Any, run_function: Callable[..., Any], preserve_rng_state: bool, *args: Any) -> Any:
        if not any(ctx.needs_input_grad):
            warnings.warn("None of the inputs have requires_grad=True. Gradients will be None", stacklevel=4)
        tensors, ctx.others = _split(args)
        ctx.run, ctx.conditions, ctx.places = run_function, _Conditions(preserve_rng_state), list(tensors)
        ctx.save_for_backward(*tensors.values())
        return run_function(*args)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        if _backward.passes.is_partial:
            raise RuntimeError("With use_reentrant=True, checkpoint cannot serve grad() or backward(inputs=...)")
        args = detach_variable(_joined(dict(zip(ctx.places, ctx.saved_tensors)), ctx.others))
        with ctx.conditions.again():
            result = ctx.run(*args)
        results = result if isinstance(result, tuple) else (result,)
        pairs = [pair for pair in zip(results, gradients) if isinstance(pair[0], Tensor) and pair[0].requires_grad]
        if not pairs:
            raise RuntimeError("none of output has requires_grad=True, this checkpoint() is not necessary")
        _backward.backward([output for output, _ in pairs], [gradient for _, gradient in pairs])
        return None, None, *(each.grad if isinstance(each, Tensor) else None for each in args)


def noop_context_fn() -> tuple[AbstractContextManager[Any], AbstractContextManager[Any]]:
    return nullcontext(), nullcontext()


def _is_reentrant(use_reentrant: bool | None) -> bool:
    if use_reentrant is None:
        warnings.warn("torch.utils.checkpoint: pass use_reentrant; False is the better choice", stacklevel=3)
    return use_reentrant is None or use_reentrant


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    context_fn: Callable[[], tuple[Any, Any]] = noop_context_fn,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    """The two runs are always compared, and an error lists what each saved, as `debug` would ask."""
    if _is_reentrant(use_reentrant):
        if kwargs or debug or context_fn is not noop_context_fn:
            raise ValueError("keyword arguments for the function, `context_fn` and `debug` need use_reentrant=False")
        return CheckpointFunction.apply(function, preserve_rng_state, *args)
    if determinism_check not in ("default", "none"):
        raise ValueError(f"expected 'default' or 'none' for determinism_check, got {determinism_check!r}")
    if not taping():
        return function(*args, **kwargs)
    first, second = context_fn()
    segment = _Segment(partial(function, **kwargs), args, _Conditions(preserve_rng_state), second, early_stop)
    with first, saving_with(segment.stand_in):
        return function(*args, **kwargs)


def _in_turn(functions: list[Any], input: Any) -> Any:
    return reduce(lambda value, function: function(value), functions, input)


def checkpoint_sequential(
    functions: Any, segments: int, input: Any, use_reentrant: bool | None = None, *, preserve_rng_state: bool = True
) -> Any:
    """The last segment runs as usual, since the backward pass needs its values first."""
    functions, options = list(functions), {"use_reentrant": _is_reentrant(use_reentrant)}
    size = len(functions) // segments
    for start in range(0, size * (segments - 1), size):
        run = partial(_in_turn, functions[start : start + size])
        input = checkpoint(run, input, preserve_rng_state=preserve_rng_state, **options)  # type: ignore[arg-type]
    return _in_turn(functions[size * (segments - 1) :], input)
