"""Batch normalisation over the batches of all ranks, which may differ in size. The host waits for nothing."""

from typing import Any

from frit import torch
from frit._ops.exchange.flattening import end_to_end
from frit._ops.nn import batch_norm as formulas
from frit.torch import distributed
from frit.torch._tensor import Tensor
from frit.torch.autograd.function import Function, once_differentiable
from frit.torch.nn._functional.batch_norm import checked_arguments


class _Synchronized(Function):
    _runs_no_pass = True

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Any, bias: Any, running: Any, momentum: float, eps: float, group: Any
    ) -> Any:
        own = formulas.summary(x)
        summaries = torch.empty((distributed.get_world_size(group) * len(own),), dtype=own.dtype, device=own.device)
        distributed.all_gather_into_tensor(summaries, own, group)
        mean, inverse, count = formulas.pooled(summaries.view(-1, len(own)), running, momentum, eps)
        ctx.save_for_backward(x, weight)
        ctx.statistics, ctx.group = (mean, inverse, count), group
        return formulas.batch_norm(x, weight, bias, mean, inverse, None)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Any, ...]:
        (x, weight), needed = ctx.saved_tensors, ctx.needs_input_grad
        mean, inverse, count = ctx.statistics
        sums, found = formulas.parameter_gradients(gradient, x, mean, inverse), None
        if needed[0]:
            totals = end_to_end(sums)
            distributed.all_reduce(totals, group=ctx.group)
            found = formulas.pooled_input_gradient(gradient, x, weight, mean, inverse, totals, count)
        return found, *(each if wanted else None for each, wanted in zip(sums, needed[1:])), None, None, None, None


def synchronized(x: Tensor, vectors: tuple[Any, ...], momentum: float, eps: float, group: Any) -> Tensor:
    """`vectors` are the running mean and variance, the weight and the bias, each of which may be None."""
    x, mean, variance, weight, bias = checked_arguments(x, vectors, True, eps, is_whole_batch=False)
    running = None if mean is None else (mean, variance)
    result: Tensor = _Synchronized.apply(x, weight, bias, running, float(momentum), float(eps), group)
    return result
