"""Models whose weights are an average of another's over time."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any

from frit import torch
from frit.torch.nn.modules.batchnorm import _BatchNorm
from frit.torch.nn.modules.module import Module

_Average = Callable[[Any, Any, Any], Any]  # of the average so far, the new sample, and how many samples there have been


def _moved(average: Any, sample: Any, share: Any) -> Any:
    if average.is_floating_point() or average.is_complex():
        return average.lerp(sample, share)
    return average * (1 - share) + sample * share


def _for_lists(average_of: _Average) -> _Average:
    def update(averages: list[Any], samples: list[Any], count: Any) -> None:
        with torch.no_grad():
            for average, sample in zip(averages, samples):
                average.copy_(average_of(average, sample, count))

    return update


def get_ema_avg_fn(decay: float = 0.999) -> _Average:
    if not 0 <= decay <= 1:
        raise ValueError(f"expected a decay between 0 and 1, got {decay}")
    return lambda average, sample, count: _moved(average, sample, 1 - decay)


def get_swa_avg_fn() -> _Average:
    return lambda average, sample, count: _moved(average, sample, 1 / (int(count) + 1))


def get_ema_multi_avg_fn(decay: float = 0.999) -> _Average:
    return _for_lists(get_ema_avg_fn(decay))


def get_swa_multi_avg_fn() -> _Average:
    return _for_lists(get_swa_avg_fn())


class AveragedModel(Module):
    def __init__(
        self, model: Module, device: Any = None, avg_fn: Any = None, multi_avg_fn: Any = None, use_buffers: bool = False
    ) -> None:
        super().__init__()
        if avg_fn is not None and multi_avg_fn is not None:
            raise AssertionError("AveragedModel takes avg_fn or multi_avg_fn, and not both")
        self.module = deepcopy(model) if device is None else deepcopy(model).to(device)
        self.register_buffer("n_averaged", torch.tensor(0, device=device))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    def update_parameters(self, model: Module) -> None:
        parameters: list[Any] = list(zip(self.module.parameters(), model.parameters()))
        buffers: list[Any] = list(zip(self.module.buffers(), model.buffers()))
        averaged, copied = (parameters + buffers, []) if self.use_buffers else (parameters, buffers)
        if not self.n_averaged:
            averaged, copied = [], parameters + buffers
        for own, sample in copied:
            own.detach().copy_(sample.detach())
        if averaged:
            update = self.multi_avg_fn or _for_lists(self.avg_fn or get_swa_avg_fn())
            samples = [sample.detach().to(own.device) for own, sample in averaged]
            update([own.detach() for own, _ in averaged], samples, self.n_averaged)
        self.n_averaged += 1


def update_bn(loader: Iterable[Any], model: Module, device: Any = None) -> None:
    """Gives each batch norm the plain average of its statistics over the loader's batches."""
    momenta = {norm: norm.momentum for norm in model.modules() if isinstance(norm, _BatchNorm)}
    if not momenta:
        return
    was_training = model.training
    for norm in momenta:
        norm.reset_running_stats()
        norm.momentum = None
    try:
        with torch.no_grad():
            model.train()
            for batch in loader:
                inputs = batch[0] if isinstance(batch, list | tuple) else batch
                model(inputs if device is None else inputs.to(device))
    finally:
        for norm, momentum in momenta.items():
            norm.momentum = momentum
        model.train(was_training)


def __getattr__(name: str) -> Any:
    raise AttributeError(f"module 'torch.optim.swa_utils' has no attribute {name!r} in frit")
