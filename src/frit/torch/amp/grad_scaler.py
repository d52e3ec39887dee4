"""Dynamic loss scaling. The scale and its counter stay on the device; the host reads one flag for each step."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from functools import reduce
from typing import Any

from frit import _dtypes as dtypes
from frit._graph.evaluate import evaluate
from frit._ops.autograd.tape import switched
from frit._ops.elementwise import copy, full
from frit._ops.exchange.transfer import moved
from frit._ops.training import loss_scaling
from frit._ops.training.rewriting import rewrite_each
from frit._ops.views import reshape
from frit._primitives.form import form_of
from frit._runtime.device import Device
from frit.torch._tensor import Tensor
from frit.torch.cuda._cards import accepts_requests
from frit.torch.nn.utils._gradients import gradients_of

__all__ = ["GradScaler", "OptState"]

_NO_GRADIENTS = "No inf checks were recorded for this optimizer: none of its parameters has a grad."


class OptState(Enum):
    READY = 0
    UNSCALED = 1
    STEPPED = 2


@dataclass
class _Turn:
    """What has happened to one optimizer since the last `update`."""

    stage: OptState = OptState.READY
    overflows: list[Tensor] = field(default_factory=list)  # a flag for each device that has gradients


def _on(device: Device, tensor: Tensor) -> Tensor:
    return tensor if tensor._form.device is device else moved(tensor, device)


def _gradients_by_device(optimizer: Any) -> dict[Device, list[Tensor]]:
    if hasattr(optimizer, "_finish_gradients"):  # One that averages across ranks by itself does so first.
        optimizer._finish_gradients()
    found = defaultdict(list)
    for gradient in gradients_of(each for group in optimizer.param_groups for each in group["params"]):
        found[gradient._form.device].append(gradient)
    return found


class GradScaler:
    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        if enabled and device == "cuda" and not accepts_requests():
            warnings.warn("GradScaler is enabled, but CUDA is not available. Disabling.", stacklevel=2)
            enabled = False
        if enabled and not (growth_factor > 1.0 and backoff_factor < 1.0):
            raise AssertionError(f"expected growth_factor > 1 > backoff_factor, got {growth_factor}, {backoff_factor}")
        self._device, self._enabled = device, enabled
        self._growth_factor, self._backoff_factor = growth_factor, backoff_factor
        self._growth_interval = growth_interval
        self._start_from(init_scale, 0)
        self._turns: defaultdict[int, _Turn] = defaultdict(_Turn)

    def _start_from(self, scale: float, good_steps: int) -> None:
        """The tensors are made by the next `scale`, which knows their device."""
        self._init_scale, self._init_growth_tracker = scale, good_steps
        self._scale: Any = None
        self._growth_tracker: Any = None

    def _place_on(self, device: Device) -> None:
        self._scale = full(Tensor, form_of(device, dtypes.float32, ()), self._init_scale)
        self._growth_tracker = full(Tensor, form_of(device, dtypes.int32, ()), self._init_growth_tracker)

    def _require_scale(self, caller: str) -> None:
        if self._scale is None:
            raise AssertionError(f"{caller}() came before any scaler.scale(loss), so there is no scale yet")

    def scale(self, outputs: Any) -> Any:
        if not self._enabled:
            return outputs
        if isinstance(outputs, Tensor):
            if self._scale is None:
                self._place_on(outputs._form.device)
            return outputs * _on(outputs._form.device, self._scale)  # type: ignore[operator]
        if not isinstance(outputs, Iterable) or isinstance(outputs, str):
            raise ValueError("outputs must be a Tensor or an iterable of Tensors")
        scaled = map(self.scale, outputs)
        return type(outputs)(scaled) if isinstance(outputs, list | tuple) else scaled

    def unscale_(self, optimizer: Any) -> None:
        if not self._enabled:
            return
        self._require_scale("unscale_")
        turn = self._turns[id(optimizer)]
        if turn.stage is OptState.UNSCALED:
            raise RuntimeError("unscale_() has already been called on this optimizer since the last update().")
        if turn.stage is OptState.STEPPED:
            raise RuntimeError("unscale_() is being called after step().")
        by_device = _gradients_by_device(optimizer)
        if any(each._form.dtype is dtypes.float16 for gradients in by_device.values() for each in gradients):
            raise ValueError("Attempting to unscale FP16 gradients.")
        with switched(False):
            for device, gradients in by_device.items():
                turn.overflows.append(loss_scaling.any_overflow(gradients))
                rewrite_each(loss_scaling.unscaled, (gradients,), loss_scaling.inverse(_on(device, self._scale)))
        turn.stage = OptState.UNSCALED

    def _hand_over(self, optimizer: Any) -> tuple[Tensor, Tensor | None]:
        """For an optimizer that skips and unscales by itself: whether to skip, and the factor that is still due."""
        self._require_scale("step")
        turn, inverse = self._turns[id(optimizer)], None
        if turn.stage is OptState.READY:
            turn.overflows += map(loss_scaling.any_overflow, _gradients_by_device(optimizer).values())
            inverse = loss_scaling.inverse(self._scale)
        if not turn.overflows:
            raise AssertionError(_NO_GRADIENTS)
        return reduce(Tensor.__or__, turn.overflows), inverse  # type: ignore[arg-type]

    def step(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if not self._enabled:
            return optimizer.step(*args, **kwargs)
        if "closure" in kwargs:
            raise RuntimeError("Closure use is not currently supported if GradScaler is enabled.")
        self._require_scale("step")
        turn = self._turns[id(optimizer)]
        if turn.stage is OptState.STEPPED:
            raise RuntimeError("step() has already been called since the last update().")
        if getattr(optimizer, "_takes_grad_scaler", False):
            result = optimizer.step(*args, **kwargs, grad_scaler=self)
        else:
            if turn.stage is OptState.READY:
                self.unscale_(optimizer)
            if not turn.overflows:
                raise AssertionError(_NO_GRADIENTS)
            result = None if any(flag.item() for flag in turn.overflows) else optimizer.step(*args, **kwargs)
        turn.stage = OptState.STEPPED
        return result

    def update(self, new_scale: float | Tensor | None = None) -> None:
        if not self._enabled:
            return
        self._require_scale("update")
        form = self._scale._form
        if isinstance(new_scale, float):
            self._scale = full(Tensor, form, new_scale)
        elif new_scale is not None:
            if not isinstance(new_scale, Tensor) or new_scale._form.size != 1 or new_scale.requires_grad:
                raise AssertionError("new_scale must be a float, or a tensor of one element that needs no gradient")
            self._scale = copy(_on(form.device, reshape(new_scale, ())), form.dtype)
        else:
            flags = [_on(form.device, flag) for turn in self._turns.values() for flag in turn.overflows]
            if not flags:
                raise AssertionError("No inf checks were recorded prior to update.")
            history = self._growth_tracker, reduce(Tensor.__or__, flags), self._growth_interval  # type: ignore[arg-type]
            factors = float(self._growth_factor), float(self._backoff_factor)
            self._scale = loss_scaling.next_scale(self._scale, *history, *factors)
            self._growth_tracker = loss_scaling.next_count(*history)
            evaluate([self._scale, self._growth_tracker])  # Or the next step's graph would depend on this one's.
        self._turns.clear()

    def is_enabled(self) -> bool:
        return self._enabled

    def get_scale(self) -> float:
        if not self._enabled:
            return 1.0
        return self._init_scale if self._scale is None else self._scale.item()

    def _get_growth_tracker(self) -> int:
        return self._init_growth_tracker if self._scale is None else self._growth_tracker.item()

    def get_growth_factor(self) -> float:
        return self._growth_factor

    def set_growth_factor(self, new_factor: float) -> None:
        self._growth_factor = new_factor

    def get_backoff_factor(self) -> float:
        return self._backoff_factor

    def set_backoff_factor(self, new_factor: float) -> None:
        self._backoff_factor = new_factor

    def get_growth_interval(self) -> int:
        return self._growth_interval

    def set_growth_interval(self, new_interval: int) -> None:
        self._growth_interval = new_interval

    def state_dict(self) -> dict[str, Any]:
        if not self._enabled:
            return {}
        return {
            "scale": self.get_scale(),
            "growth_factor": self._growth_factor,
            "backoff_factor": self._backoff_factor,
            "growth_interval": self._growth_interval,
            "_growth_tracker": self._get_growth_tracker(),
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if not self._enabled:
            return
        if not state_dict:
            raise RuntimeError("The source state dict is empty. A GradScaler that is disabled saves such a one.")
        earlier = self._scale
        self._start_from(state_dict["scale"], state_dict["_growth_tracker"])
        self._growth_factor, self._backoff_factor = state_dict["growth_factor"], state_dict["backoff_factor"]
        self._growth_interval = state_dict["growth_interval"]
        if earlier is not None:
            self._place_on(earlier._form.device)

    def __getstate__(self) -> dict[str, Any]:
        if self._turns:
            raise AssertionError("a GradScaler can be pickled only at the start of a step, or after update()")
        numbers = {"_init_scale": self.get_scale(), "_init_growth_tracker": self._get_growth_tracker()}
        return vars(self) | numbers | {"_scale": None, "_growth_tracker": None}
