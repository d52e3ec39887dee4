"""Shows a module's backward hooks the gradients at its two ends, by passing its tensors through identities."""

from collections.abc import Callable
from typing import Any

from frit import torch
from frit.torch._tensor import Tensor
from frit.torch.autograd import Function

Gradients = tuple[Any, ...]


class _Watched(Function):
    @staticmethod
    def forward(ctx: Any, watcher: Callable[[Gradients], Gradients], zeros: bool, *tensors: Tensor) -> Any:
        ctx.watcher = watcher
        ctx.set_materialize_grads(zeros)
        return tuple(tensor.view_as(tensor) for tensor in tensors)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        return None, None, *ctx.watcher(gradients)


def _tracked(values: tuple[Any, ...]) -> list[int]:
    return [place for place, value in enumerate(values) if isinstance(value, Tensor) and value.requires_grad]


def _watch(values: tuple[Any, ...], watcher: Callable[[Gradients], Gradients], zeros: bool) -> tuple[Any, ...]:
    """`watcher` takes and returns one gradient for each value, with None for those that have none."""
    places, count = _tracked(values), len(values)
    if not places or not torch.is_grad_enabled():
        return values

    def watch_tracked(gradients: Gradients) -> Gradients:
        found = dict(zip(places, gradients))
        replaced = watcher(tuple(map(found.get, range(count))))
        return tuple(replaced[place] for place in places)

    aliases = dict(zip(places, _Watched.apply(watch_tracked, zeros, *(values[place] for place in places))))
    return tuple(aliases.get(place, value) for place, value in enumerate(values))


class BackwardWatch:
    """Serves one call of a module."""

    def __init__(self, module: Any, pre_hooks: list[Callable[..., Any]], hooks: list[Callable[..., Any]]) -> None:
        self.module, self.pre_hooks, self.hooks = module, pre_hooks, hooks
        self.output_gradients: Gradients | None = None

    def inputs(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        self.input_count, self.inputs_tracked = len(args), bool(_tracked(args))
        return _watch(args, self._at_inputs, zeros=True)

    def outputs(self, result: Any) -> Any:
        if not isinstance(result, tuple):
            return _watch((result,), self._at_outputs, zeros=False)[0]
        return getattr(type(result), "_make", tuple)(_watch(result, self._at_outputs, zeros=False))

    def _run(self, hooks: list[Callable[..., Any]], gradients: Gradients, *others: Gradients) -> Gradients:
        for hook in hooks:
            replaced = hook(self.module, gradients, *others)
            if replaced is not None:
                if len(replaced) != len(gradients):
                    raise RuntimeError(f"expected {len(gradients)} gradients from a backward hook, got {len(replaced)}")
                gradients = tuple(replaced)
        return gradients

    def _at_outputs(self, gradients: Gradients) -> Gradients:
        self.output_gradients = gradients = self._run(self.pre_hooks, gradients)
        if not self.inputs_tracked:  # The backward pass will never reach the inputs.
            self._at_inputs((None,) * self.input_count)
        return gradients

    def _at_inputs(self, gradients: Gradients) -> Gradients:
        output_gradients, self.output_gradients = self.output_gradients, None
        return gradients if output_gradients is None else self._run(self.hooks, gradients, output_gradients)
