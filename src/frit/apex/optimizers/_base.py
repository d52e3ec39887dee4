"""What Apex's optimizers share: float32 state for half parameters, master weights, and a step count for each group."""

from collections.abc import Callable
from typing import Any

from frit import torch
from frit._ops.training.loss_scaling import unscaled_wide
from frit._ops.training.optimizers import copied, plus_multiple
from frit._ops.training.rewriting import apply_each, skipping
from frit._ops.training.scripts import Script
from frit.torch._tensor import Tensor
from frit.torch.optim._elementwise import ElementwiseOptimizer, Group, skippable
from frit.torch.optim.optimizer import ParamsT, StateDict

Tensors = list[Tensor]
Work = tuple[Group, Tensors, Tensors]  # with those of its parameters that have gradients, and the gradients


def refuse_amsgrad(optimizer: Any, amsgrad: bool) -> None:
    if amsgrad:
        raise RuntimeError(f"{type(optimizer).__name__} has no AMSGrad variant; torch.optim.Adam has one")


def plus_multiples(script: Script, gradients: Tensors, others: Tensors, weight: float) -> Tensors:
    return script.apply(plus_multiple, (gradients, others), weight) if weight else gradients


class FusedOptimizer(ElementwiseOptimizer):
    _is_elementwise = True  # whether a slice of a parameter can be updated apart from the rest
    _takes_grad_scaler = False
    _inverse_scale: Tensor | None = None  # during a step whose gradients are still scaled

    def __init__(self, params: ParamsT, defaults: dict[str, Any], set_grad_none: bool) -> None:
        super().__init__(params, defaults)
        self.set_grad_none = set_grad_none

    def __getstate__(self) -> dict[str, Any]:
        options = {name: value for name, value in vars(self).items() if isinstance(value, int | torch.dtype | None)}
        return options | super().__getstate__()

    def zero_grad(self, set_to_none: bool | None = None) -> None:
        super().zero_grad(self.set_grad_none if set_to_none is None else set_to_none)

    def state_dict(self) -> StateDict:
        saved = super().state_dict()
        for group in saved["param_groups"]:
            if "step" in group:
                group["step"] = int(group["step"])
        return saved

    def _state_dtype(self, parameter: Tensor) -> Any:
        return torch.float32 if parameter._form.dtype.is_half else parameter.dtype

    def _counts(self) -> Tensors:
        return [group["step"] for group in self.param_groups if isinstance(group.get("step"), Tensor)]

    def _state_tensors(self) -> Tensors:
        return super()._state_tensors() + self._counts()

    def _unfinished(self) -> tuple[Tensors, Tensors]:
        return ([], self._counts()) if self._is_finished else super()._unfinished()

    def _column(self, states: list[Any], name: str, parameters: Tensors, make: Any = torch.zeros_like) -> Tensors:
        """Each parameter's state of that name, which `make` starts."""
        try:
            return [state[name] for state in states]
        except KeyError:
            for state, parameter in zip(states, parameters):
                if name not in state:
                    state[name] = make(parameter, dtype=self._state_dtype(parameter))
            return [state[name] for state in states]

    def _corrections(self, group: Group) -> tuple[Any, Any]:
        """Counts a step. Gives the factors that undo the bias of the mean, and of the root mean square."""
        if self._device_counts is None:
            step: Any = int(group.get("step", 0)) + 1
            group["step"] = step
        else:
            group.setdefault("step", 0)
            step = self._device_counts.advance(group)
        if not group["bias_correction"]:
            return 1.0, 1.0
        beta1, beta2 = map(float, group["betas"])
        return 1 / (1 - beta1**step), (1 - beta2**step) ** -0.5

    def _has_master(self, parameter: Tensor) -> bool:
        return False

    def _update(self, script: Script, group: Group, weights: Tensors, gradients: Tensors, states: list[Any]) -> None:
        """`weights` are the parameters, or their masters."""
        raise NotImplementedError

    def _work(self) -> list[Work]:
        work = []
        for group in self.param_groups:
            parameters = [each for each in group["params"] if each._grad is not None]
            gradients = [each._grad for each in parameters]
            if any(form.dtype.kind != "f" for form in {each._form for each in parameters}):
                raise RuntimeError(f"{type(self).__name__} can only optimize real floating-point parameters")
            if self._inverse_scale is not None:
                gradients = apply_each(unscaled_wide, (gradients,), self._inverse_scale)
            work.append((group, parameters, gradients))
        return work

    def _step_groups(self) -> None:
        self._is_finished = True
        for group, parameters, gradients in self._work():
            script, states = Script(), list(map(self.state.__getitem__, parameters))
            halves = list(filter(self._has_master, parameters)) if self._takes_grad_scaler else []
            masters = self._column([self.state[each] for each in halves], "master_param", halves, _master_of)
            if len(halves) == len(parameters):
                parameters = masters
            elif halves:
                parameters = list(map(dict(zip(halves, masters)).get, parameters, parameters))
            self._update(script, group, parameters, gradients, states)
            if halves:
                script.rewrite(copied, (halves, masters))
            if self._is_elementwise:
                self._is_finished &= script.run() or not parameters
            else:
                script.record()
                self._is_finished = False

    @skippable
    def step(self, closure: Callable[[], Any] | None = None, grad_scaler: Any = None) -> Any:
        if grad_scaler is None:
            return super().step(closure)
        overflow, self._inverse_scale = grad_scaler._hand_over(self)
        try:
            with skipping(overflow):
                return super().step(closure)
        finally:
            self._inverse_scale = None


def _master_of(parameter: Tensor, dtype: Any) -> Tensor:
    return parameter.detach().to(dtype, copy=True)
