"""The loop of the optimizers that update each element on its own."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from frit import torch
from frit._ops.training.optimizers import negated, plus_multiple
from frit._ops.training.rewriting import condition
from frit.torch._tensor import Tensor
from frit.torch.optim._counting import DeviceCounts, StepCounter
from frit.torch.optim.optimizer import Optimizer, ParamsT, required

Group = dict[str, Any]
State = dict[str, Any]
Update = Callable[[Tensor, Tensor], None]  # of a parameter and its gradient


def require_at_least_zero(**settings: Any) -> None:
    for name, value in settings.items():
        if isinstance(value, Tensor) and value.numel() != 1:
            raise ValueError(f"expected one element in {name}, got {value.numel()}")
        if not value >= 0:
            raise ValueError(f"expected {name} to be at least 0, got {value}")


def require_betas(betas: Any) -> tuple[Any, ...]:
    if not (0 <= betas[0] < 1 and 0 <= betas[1] < 1):
        raise ValueError(f"expected both betas to be at least 0 and below 1, got {betas}")
    return tuple(betas)


def add_zeros(state: State, parameter: Tensor, *names: str) -> None:
    for name in names:
        state[name] = torch.zeros_like(parameter)


def at_first(step: Any, first: float, later: float) -> Any:
    """Chooses by the step's number, which may be on the device."""
    if isinstance(step, float):
        return first if step == 1 else later
    return step.equals(1).where(step.filled(first), later)


def skippable(step: Callable[..., Any]) -> Callable[..., Any]:
    """Marks a `step` that changes nothing except by `rewrite`, and so obeys `skipping`. An override loses the mark."""
    step._is_skippable = True  # type: ignore[attr-defined]
    return step


def is_skippable(optimizer: Any, step: Callable[..., Any]) -> bool:
    """An optimizer's own word counts before the mark of its `step`."""
    return getattr(optimizer, "_is_skippable", getattr(step, "_is_skippable", False))


class ElementwiseOptimizer(Optimizer):
    """Only records. No old value outlives its `Update`, so the evaluation that follows can reuse every buffer."""

    _device_counts: DeviceCounts | None = None  # during a step that may be skipped
    _is_finished = False  # whether the last step started all of its work

    def __init__(self, params: ParamsT, defaults: dict[str, Any]) -> None:
        if defaults.get("differentiable"):
            raise NotImplementedError("frit cannot differentiate through an optimizer's step")
        if defaults.get("fused") and defaults["foreach"]:
            raise RuntimeError("fused and foreach cannot both be true")
        given = [name for name in ("lr", "weight_decay", "eps") if defaults.get(name, required) is not required]
        require_at_least_zero(**{name: defaults[name] for name in given})
        super().__init__(params, defaults)
        self._counters: defaultdict[int, StepCounter] = defaultdict(StepCounter)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._counters = defaultdict(StepCounter)
        for group in self.param_groups:  # An older checkpoint lacks the newer options.
            for name, default in self.defaults.items():
                group.setdefault(name, default)

    def _count_step(self, parameter: Tensor, state: State) -> Any:
        """The step's number: a float, or an Operand if the step may be skipped."""
        if self._device_counts is not None:
            return self._device_counts.advance(state)
        return self._counters[id(parameter)].advance(state)

    def _update_for(self, group: Group) -> Update:
        raise NotImplementedError

    def _penalty(self, group: Group) -> float:
        is_decoupled = "decoupled_weight_decay" in self.defaults and group["decoupled_weight_decay"]
        return 0.0 if is_decoupled else float(group["weight_decay"])

    def _kept(self, group: Group) -> float:
        """The share of a parameter that decoupled decay leaves."""
        return 1 - float(group["lr"]) * float(group["weight_decay"]) if group["decoupled_weight_decay"] else 1.0

    def _require_real(self, parameter: Tensor) -> None:
        if parameter._form.dtype.kind == "c":
            raise NotImplementedError(f"frit's {type(self).__name__} cannot optimize complex parameters")

    def _unfinished(self) -> tuple[list[Tensor], list[Tensor]]:
        return ([], []) if self._is_finished else super()._unfinished()

    def _step_group(self, group: Group) -> bool:
        """True if it has started all of its work, and False if some is only recorded."""
        update, penalty, maximize = self._update_for(group), self._penalty(group), group["maximize"]
        for parameter in group["params"]:
            gradient = parameter.grad
            if gradient is None:
                continue
            if parameter._form.dtype.kind == "c":
                self._require_real(parameter)
            if maximize:
                gradient = negated(gradient)
            if penalty:
                gradient = plus_multiple(gradient, parameter, penalty)
            update(parameter, gradient)
        return False

    def _step_groups(self) -> None:
        self._is_finished = all(list(map(self._step_group, self.param_groups)))

    @skippable
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = None
        if closure is not None:
            with torch.enable_grad():
                loss = closure()
        self._device_counts = None if condition.skip is None else DeviceCounts()
        try:
            with torch.no_grad():
                self._step_groups()
        finally:
            self._device_counts = None
        return loss
