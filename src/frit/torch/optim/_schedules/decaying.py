"""Schedules that multiply the rate by a function of the epoch."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

from frit.torch.optim._schedules.base import LRScheduler, for_each_group, function_state, load_function_state, rates_of
from frit.torch.optim.optimizer import Optimizer


class _ByFunction(LRScheduler):
    def __init__(self, optimizer: Optimizer, lr_lambda: Any, last_epoch: int = -1) -> None:
        self.lr_lambdas = for_each_group(optimizer, "lr_lambda", lr_lambda)
        super().__init__(optimizer, last_epoch)

    def _times_functions(self, rates: list[Any]) -> list[Any]:
        return [rate * function(self.last_epoch) for rate, function in zip(rates, self.lr_lambdas)]

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"lr_lambdas": list(map(function_state, self.lr_lambdas))}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict | {"lr_lambdas": self.lr_lambdas})
        for function, state in zip(self.lr_lambdas, state_dict["lr_lambdas"]):
            load_function_state(function, state)


class LambdaLR(_ByFunction):
    def get_lr(self) -> list[Any]:
        return self._times_functions(self.base_lrs)


class MultiplicativeLR(_ByFunction):
    def get_lr(self) -> list[Any]:
        rates = rates_of(self.optimizer)
        return rates if self._is_initial else self._times_functions(rates)


class _ByFactor(LRScheduler):
    def _factor(self, epoch: Any) -> float:
        """The rate at an epoch, over the initial rate."""
        raise NotImplementedError

    def _ratio(self, epoch: int) -> float:
        """The rate at an epoch, over the one before."""
        if epoch == 0:
            return self._factor(0)
        return 1.0 if self._is_initial or not self._factor(epoch - 1) else self._factor(epoch) / self._factor(epoch - 1)

    def get_lr(self) -> list[Any]:
        ratio = self._ratio(self.last_epoch)
        return [rate if ratio == 1 else rate * ratio for rate in rates_of(self.optimizer)]

    def _get_closed_form_lr(self) -> list[Any]:
        return [rate * self._factor(self.last_epoch) for rate in self.base_lrs]


class StepLR(_ByFactor):
    def __init__(self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: Any) -> float:
        return self.gamma ** (epoch // self.step_size)

    def _ratio(self, epoch: int) -> float:
        return self.gamma if epoch and epoch % self.step_size == 0 else 1


class MultiStepLR(_ByFactor):
    def __init__(
        self, optimizer: Optimizer, milestones: Iterable[int], gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.milestones, self.gamma = Counter(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: Any) -> float:
        return self.gamma ** sum(times for milestone, times in self.milestones.items() if milestone <= epoch)

    def _ratio(self, epoch: int) -> float:
        return self.gamma ** self.milestones.get(epoch, 0)


class ExponentialLR(_ByFactor):
    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: Any) -> float:
        return self.gamma**epoch

    def _ratio(self, epoch: int) -> float:
        return 1 if self._is_initial else self.gamma


class ConstantLR(_ByFactor):
    def __init__(self, optimizer: Optimizer, factor: float = 1 / 3, total_iters: int = 5, last_epoch: int = -1) -> None:
        if not 0 <= factor <= 1:
            raise ValueError(f"ConstantLR: expected a factor between 0 and 1, got {factor}")
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: Any) -> float:
        return self.factor if epoch < self.total_iters else 1.0

    def _ratio(self, epoch: int) -> float:
        return self.factor if epoch == 0 else 1 / self.factor if epoch == self.total_iters else 1


class LinearLR(_ByFactor):
    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not (0 < start_factor <= 1 and 0 <= end_factor <= 1):
            raise ValueError(f"LinearLR: expected factors in (0, 1] and [0, 1], got {start_factor} and {end_factor}")
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: Any) -> float:
        return self.start_factor + (self.end_factor - self.start_factor) * _progress(epoch, self.total_iters)


class PolynomialLR(_ByFactor):
    def __init__(self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: Any) -> float:
        return (1 - _progress(epoch, self.total_iters)) ** self.power


def _progress(epoch: float, total: float) -> float:
    return min(epoch, total) / total if total else 0.0


def cosine_height(progress: float) -> float:
    """Falls from 1 to 0 as progress goes from 0 to 1."""
    return (1 + math.cos(math.pi * progress)) / 2


class CosineAnnealingLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[Any]:
        rates, floor = rates_of(self.optimizer), self.eta_min
        if self._is_initial:
            return rates
        now, before = (cosine_height(epoch / self.T_max) for epoch in (self.last_epoch, self.last_epoch - 1))
        if (self.last_epoch - 1) % (2 * self.T_max) == self.T_max:  # No ratio leads up from the bottom.
            return [rate + (base - floor) * now for rate, base in zip(rates, self.base_lrs)]
        return [floor + (rate - floor) * (now / before) for rate in rates]

    def _get_closed_form_lr(self) -> list[Any]:
        height = cosine_height(self.last_epoch / self.T_max)
        return [self.eta_min + (base - self.eta_min) * height for base in self.base_lrs]
