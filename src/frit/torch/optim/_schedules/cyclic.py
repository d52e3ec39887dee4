"""Schedules that rise and fall, some of them with the momentum moving the other way."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from frit.torch.optim._schedules.base import (
    LRScheduler,
    for_each_group,
    function_state,
    groups_of,
    load_function_state,
    set_rates,
)
from frit.torch.optim._schedules.decaying import cosine_height
from frit.torch.optim.optimizer import Optimizer


class CosineAnnealingWarmRestarts(LRScheduler):
    def __init__(
        self, optimizer: Optimizer, T_0: int, T_mult: int = 1, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        if not all(isinstance(number, int) and number >= 1 for number in (T_0, T_mult)):
            raise ValueError(f"expected positive integers as T_0 and T_mult, got {T_0} and {T_mult}")
        if not isinstance(eta_min, int | float):
            raise ValueError(f"expected a number as eta_min, got {type(eta_min).__name__}")
        self.T_0, self.T_i, self.T_mult, self.eta_min = T_0, T_0, T_mult, eta_min
        self.T_cur: float = last_epoch
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[Any]:
        return [self.eta_min + (base - self.eta_min) * cosine_height(self.T_cur / self.T_i) for base in self.base_lrs]

    def step(self, epoch: Any = None) -> None:
        if epoch is None and self.last_epoch >= 0:
            epoch, self.T_cur = self.last_epoch + 1, self.T_cur + 1
            if self.T_cur >= self.T_i:
                self.T_cur, self.T_i = self.T_cur % self.T_i, self.T_i * self.T_mult
        else:
            epoch = epoch or 0
            if epoch < 0:
                raise ValueError(f"expected an epoch of at least 0, got {epoch}")
            self.T_cur, self.T_i = epoch % self.T_0 if self.T_mult == 1 else epoch, self.T_0
            while self.T_cur >= self.T_i:
                self.T_cur, self.T_i = self.T_cur - self.T_i, self.T_i * self.T_mult
        self.last_epoch = math.floor(epoch)
        self._apply(self.get_lr)


class _MovingMomentum(LRScheduler):
    def _start_momentum(self, optimizer: Optimizer, base: Any, peak: Any, last_epoch: int) -> tuple[list[Any], ...]:
        if not {"momentum", "betas"} & optimizer.defaults.keys():
            raise ValueError(f"cycle_momentum needs a momentum or betas, and {type(optimizer).__name__} has neither")
        self.use_beta1 = "betas" in optimizer.defaults
        bases, peaks = for_each_group(optimizer, "base_momentum", base), for_each_group(optimizer, "max_momentum", peak)
        if last_epoch == -1:
            for group, low, high in zip(optimizer.param_groups, bases, peaks):
                self._set_momentum(group, high)
                group.update(max_momentum=high, base_momentum=low)
        return bases, peaks

    def _set_momentum(self, group: dict[str, Any], momentum: float) -> None:
        group.update({"betas": (momentum, *group["betas"][1:])} if self.use_beta1 else {"momentum": momentum})


class CyclicLR(_MovingMomentum):
    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: Any,
        max_lr: Any,
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: Any = 0.8,
        max_momentum: Any = 0.9,
        last_epoch: int = -1,
    ) -> None:
        if scale_fn is None and mode not in ("triangular", "triangular2", "exp_range"):
            raise ValueError(f"expected 'triangular', 'triangular2' or 'exp_range' as the mode, got {mode!r}")
        lowest = for_each_group(optimizer, "base_lr", base_lr)
        if last_epoch == -1:
            set_rates(optimizer, lowest)
        self.max_lrs = for_each_group(optimizer, "max_lr", max_lr)
        self.total_size = float(step_size_up + (step_size_up if step_size_down is None else step_size_down))
        self.step_ratio = step_size_up / self.total_size
        self.mode, self.gamma, self._scale_fn_custom, self.cycle_momentum = mode, gamma, scale_fn, cycle_momentum
        self.scale_mode = scale_mode if scale_fn else "iterations" if mode == "exp_range" else "cycle"
        if cycle_momentum:
            momenta = self._start_momentum(optimizer, base_momentum, max_momentum, last_epoch)
            self.base_momentums, self.max_momentums = momenta
        super().__init__(optimizer, last_epoch)
        self.base_lrs = lowest

    def scale_fn(self, x: float) -> float:
        if self._scale_fn_custom is not None:
            return self._scale_fn_custom(x)
        return self.gamma**x if self.mode == "exp_range" else 0.5 ** (x - 1) if self.mode == "triangular2" else 1.0

    def get_lr(self) -> list[Any]:
        finished, phase = divmod(self.last_epoch / self.total_size, 1)
        height = phase / self.step_ratio if phase <= self.step_ratio else (1 - phase) / (1 - self.step_ratio)
        height *= self.scale_fn(int(finished) + 1 if self.scale_mode == "cycle" else self.last_epoch)
        if self.cycle_momentum:
            for group, low, high in zip(self.optimizer.param_groups, self.base_momentums, self.max_momentums):
                self._set_momentum(group, high - (high - low) * height)
        return [low + (high - low) * height for low, high in zip(self.base_lrs, self.max_lrs)]

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"_scale_fn_custom": function_state(self._scale_fn_custom)}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict | {"_scale_fn_custom": self._scale_fn_custom})
        load_function_state(self._scale_fn_custom, state_dict["_scale_fn_custom"])


def _total_steps(total_steps: int | None, epochs: int | None, steps_per_epoch: int | None) -> int:
    factors: list[Any] = [epochs, steps_per_epoch] if total_steps is None else [total_steps]
    if not all(isinstance(factor, int) and factor > 0 for factor in factors):
        raise ValueError(f"expected positive integers as total_steps, or as epochs and steps_per_epoch, got {factors}")
    return math.prod(factors)


def _phases(total_steps: int, pct_start: float, three_phase: bool) -> list[dict[str, Any]]:
    """Each names the keys of a parameter group between which the rate and the momentum move."""
    rise = pct_start * total_steps - 1
    middle = [(2 * rise, "initial_lr", "max_momentum")] if three_phase else []
    corners = [
        (0, "initial_lr", "max_momentum"),
        (rise, "max_lr", "base_momentum"),
        *middle,
        (total_steps - 1, "min_lr", "max_momentum"),
    ]
    return [
        {"end_step": end[0], "start_lr": start[1], "end_lr": end[1], "start_momentum": start[2], "end_momentum": end[2]}
        for start, end in pairwise(corners)
    ]


class OneCycleLR(_MovingMomentum):
    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: Any,
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: Any = 0.85,
        max_momentum: Any = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        if not isinstance(pct_start, float) or not 0 <= pct_start <= 1:
            raise ValueError(f"expected a float between 0 and 1 as pct_start, got {pct_start}")
        if anneal_strategy not in ("cos", "linear"):
            raise ValueError(f"expected 'cos' or 'linear' as the anneal_strategy, got {anneal_strategy!r}")
        self.total_steps = _total_steps(total_steps, epochs, steps_per_epoch)
        self._schedule_phases = _phases(self.total_steps, pct_start, three_phase)
        self._anneal_func_type, self.cycle_momentum = anneal_strategy, cycle_momentum
        peaks = for_each_group(optimizer, "max_lr", max_lr)
        if last_epoch == -1:
            for group, peak in zip(groups_of(optimizer), peaks):
                group.update(initial_lr=peak / div_factor, max_lr=peak, min_lr=peak / div_factor / final_div_factor)
        if cycle_momentum:
            self._start_momentum(optimizer, base_momentum, max_momentum, last_epoch)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[Any]:
        step, start = self.last_epoch, 0
        if step > self.total_steps:
            raise ValueError(f"OneCycleLR has {self.total_steps} steps, and this is step {step}")
        for phase in self._schedule_phases:
            if step <= phase["end_step"] or phase is self._schedule_phases[-1]:
                break
            start = phase["end_step"]
        progress = (step - start) / (phase["end_step"] - start)
        left = cosine_height(progress) if self._anneal_func_type == "cos" else 1 - progress

        def between(group: dict[str, Any], quantity: str) -> Any:
            first, last = group[phase[f"start_{quantity}"]], group[phase[f"end_{quantity}"]]
            return last + (first - last) * left

        for group in self.optimizer.param_groups if self.cycle_momentum else ():
            self._set_momentum(group, between(group, "momentum"))
        return [between(group, "lr") for group in self.optimizer.param_groups]
