"""The schedule that follows a measurement rather than the epoch."""

import math
from typing import Any

from frit.torch.optim._schedules.base import LRScheduler, for_each_group, rates_of, set_rates
from frit.torch.optim.optimizer import Optimizer


class ReduceLROnPlateau(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: Any = 0,
        eps: float = 1e-8,
    ) -> None:
        if factor >= 1:
            raise ValueError(f"ReduceLROnPlateau: expected a factor below 1, got {factor}")
        if mode not in ("min", "max") or threshold_mode not in ("rel", "abs"):
            raise ValueError(f"expected 'min' or 'max', and 'rel' or 'abs', got {mode!r} and {threshold_mode!r}")
        self.min_lrs = for_each_group(optimizer, "min_lr", min_lr)
        self.default_min_lr = None if isinstance(min_lr, list | tuple) else min_lr
        self.optimizer, self.factor, self.patience, self.cooldown, self.eps = optimizer, factor, patience, cooldown, eps
        self.mode, self.threshold, self.threshold_mode = mode, threshold, threshold_mode
        self.best = self.mode_worse = math.inf if mode == "min" else -math.inf
        self.last_epoch = self.cooldown_counter = self.num_bad_epochs = 0
        self._last_lr = rates_of(optimizer)

    @property
    def in_cooldown(self) -> bool:
        return self.cooldown_counter > 0

    def _is_better(self, measured: float) -> bool:
        margin = -self.threshold if self.mode == "min" else self.threshold
        bar = self.best * (1 + margin) if self.threshold_mode == "rel" else self.best + margin
        return measured < bar if self.mode == "min" else measured > bar

    def _reduce(self) -> None:
        rates = rates_of(self.optimizer)
        if len(rates) != len(self.min_lrs):
            if self.default_min_lr is None:
                raise RuntimeError(f"expected {len(rates)} values in min_lrs, one for each group, got {self.min_lrs}")
            self.min_lrs = [self.default_min_lr] * len(rates)
        lowered = [max(float(rate) * self.factor, floor) for rate, floor in zip(rates, self.min_lrs)]
        set_rates(self.optimizer, [new if old - new > self.eps else old for old, new in zip(rates, lowered)])

    def step(self, metrics: Any, epoch: Any = None) -> None:  # type: ignore[override]
        measured = float(metrics)
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        if self._is_better(measured):
            self.best, self.num_bad_epochs = measured, 0
        elif not self.in_cooldown:
            self.num_bad_epochs += 1
        self.cooldown_counter = max(self.cooldown_counter - 1, 0)
        if self.num_bad_epochs > self.patience:
            self._reduce()
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
        self._last_lr = rates_of(self.optimizer)
