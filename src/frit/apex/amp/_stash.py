"""What amp keeps for one optimizer, and the methods that it gives it.

Unscaling, the check, the scale's update and the step are only recorded, and start together when the step ends.
"""

from collections.abc import Callable
from contextlib import nullcontext
from itertools import repeat
from types import MethodType
from typing import Any

from frit import torch
from frit._graph.evaluate import evaluate
from frit._graph.value import locate
from frit._ops.training import loss_scaling
from frit._ops.training.optimizers import copied
from frit._ops.training.rewriting import apply_each
from frit._ops.training.scripts import Script, norm_of_all
from frit._primitives.elementwise import COPY
from frit.apex.amp._casts import disable_casts
from frit.apex.amp._masters import master_of, precise
from frit.apex.amp._skipping import Skipper
from frit.apex.amp._state import LossScaler, either, state
from frit.torch._tensor import Tensor
from frit.torch.optim.optimizer import Optimizer, _end_turn, _prolonged

Tensors = list[Tensor]


def _by_device(tensors: Tensors) -> list[Tensors]:
    devices = dict.fromkeys([each._form.device for each in tensors])
    if len(devices) == 1:
        return [tensors]
    return [[each for each in tensors if each._form.device is device] for device in devices]


def _is_just_zeroed(gradient: Tensor) -> bool:
    node = locate(gradient)[0]
    return node.inputs == (0,) and node.op.primitive is COPY


class Stash:
    """The optimizer updates `weights`: the model's parameters, with a master in the place of each half one."""

    def __init__(self, optimizer: Any, has_masters: bool) -> None:
        self.optimizer, self._has_masters = optimizer, has_masters
        self._halves: dict[Tensor, Tensor] = {}  # by their masters
        self._has_stepped = False
        self._scaler: LossScaler | None = None  # while the model's gradients are scaled
        self.scale: Any = None  # by which they are
        self._weights: Tensors = []  # of the open pass
        self.parameters: Tensors = []  # the model's, for those
        self._earlier: list[Any] = []  # their unscaled gradients from before it
        self._is_accumulating = False
        self._overflows: Tensors = []  # since the last step
        for group in optimizer.param_groups:
            self._swap_in_masters(group)
        self._step, self._zero_grad, self._add = optimizer.step, optimizer.zero_grad, optimizer.add_param_group
        self._skipper = Skipper(optimizer, optimizer.step)
        optimizer._amp_stash = self
        for name in ("step", "zero_grad", "add_param_group"):
            setattr(optimizer, name, MethodType(_forwarding(name), optimizer))

    def _swap_in_masters(self, group: dict[str, Any]) -> None:
        for place, parameter in enumerate(group["params"] if self._has_masters else ()):
            if parameter._form.dtype.is_half:
                master = group["params"][place] = master_of(parameter)
                self._halves[master] = parameter
                if parameter in self.optimizer.state:
                    self.optimizer.state[master] = self.optimizer.state.pop(parameter)

    def _all_weights(self) -> Tensors:
        return [each for group in self.optimizer.param_groups for each in group["params"]]

    def follow_model(self) -> None:
        """Until the first step, the program may still set the model's weights, as a broadcast to all ranks does."""
        if not self._has_stepped:
            for master, half in self._halves.items():
                master.data = precise(half, master)

    def open(self, scaler: LossScaler, scale: Any, taken: set[Tensor]) -> None:
        """Puts aside the gradients so far, unless they have this scale too. Another optimizer sees to the `taken`."""
        if self._scaler is not None:
            if self._scaler is scaler and self.scale is scale:
                return
            self.close()
        self.follow_model()
        self._scaler, self.scale = scaler, scale
        self._weights = [each for each in self._all_weights() if each not in taken] if taken else self._all_weights()
        self.parameters = [self._halves.get(each, each) for each in self._weights] if self._halves else self._weights
        self._earlier = [each._grad for each in self._weights]
        self._overflows = list(map(either, _by_device(self._overflows)))
        if self._is_accumulating:  # Or the recipe of each sum would keep every pass's gradients.
            evaluate([each for each in self._earlier if each is not None] + self._overflows + state.tensors())
        for weight, parameter in zip(self._weights, self.parameters):
            weight._grad = parameter._grad = None

    def is_unreduced(self) -> bool:
        """Whether a DistributedDataParallel has left the open pass's gradients for a later one to average."""
        return any(map(getattr, self.parameters, repeat("_is_unreduced"), repeat(False)))

    def abandon(self) -> None:
        """Forgets the open pass."""
        for weight, parameter, earlier in zip(self._weights, self.parameters, self._earlier):
            parameter._grad, weight._grad = None, earlier
        self._scaler, self._earlier = None, []

    def _unscale(self, parameters: Tensors, weights: Tensors, scaler: LossScaler) -> None:
        """Of one device. The check is the norm that clipping would take, so the two read the gradients once."""
        gradients: list[Any] = [each._grad for each in parameters]
        scale = self.scale
        inverse = scaler._inverse_of(scale).to(parameters[0].device) if scaler.dynamic else 1 / scale
        formula = loss_scaling.unscaled_wide if self._has_masters else loss_scaling.unscaled
        gradients = apply_each(formula, (gradients,), inverse)
        for weight, gradient in zip(weights, gradients):
            weight._grad = gradient
        if scaler.dynamic:
            self._overflows.append(loss_scaling.norm_overflows(norm_of_all(gradients)))
            scaler._overflows.append(self._overflows[-1])

    def close(self) -> None:
        """Gives the weights their unscaled gradients, added to those that were put aside."""
        if (scaler := self._scaler) is None:
            return
        if hasattr(self.optimizer, "_finish_gradients"):  # One that averages across ranks by itself does so first.
            self.optimizer._finish_gradients()
        weight_of = dict(zip(self.parameters, self._weights)) if self._halves else None
        with torch.no_grad():
            for parameters in _by_device([each for each in dict.fromkeys(self.parameters) if each._grad is not None]):
                self._unscale(parameters, [weight_of[each] for each in parameters] if weight_of else parameters, scaler)
            for weight, earlier in zip(self._weights, self._earlier):
                if weight._grad is None:
                    weight._grad = earlier
                elif earlier is not None and not _is_just_zeroed(earlier):
                    weight._grad = earlier + weight._grad
        self._scaler, self._earlier, self._is_accumulating = None, [], True

    def step(self, closure: Callable[[], Any] | None = None, **kwargs: Any) -> Any:
        if closure is not None and (self._has_masters or state.loss_scalers[0].dynamic):
            raise RuntimeError("amp cannot run a step with a closure, with master weights or a dynamic loss scale")
        if (scaler := self._scaler) is not None:  # The last pass delayed its unscaling.
            self.close()
            scaler._update()
        self.follow_model()
        flags, self._overflows, self._has_stepped, self._is_accumulating = self._overflows, [], True, False
        masters, halves = list(self._halves), list(self._halves.values())
        with _prolonged(), nullcontext() if closure else disable_casts():
            if flags:
                result = self._skipper.step_unless(flags, **kwargs)
            else:
                result = self._step(closure, **kwargs) if closure else self._step(**kwargs)
        parameters, others = self.optimizer._unfinished()
        if halves:
            script = Script()
            script.rewrite(copied, (halves, masters))
            with torch.no_grad():
                others += [] if script.run() else halves
        for master in masters:
            master._grad = None
        _end_turn(parameters, others + self._skipper.tensors + state.tensors())
        return result

    def zero_grad(self, *args: Any, **kwargs: Any) -> None:
        self._earlier, self._is_accumulating = [None] * len(self._earlier), False
        for master, half in self._halves.items():
            master._grad = half._grad = None
        self._zero_grad(*args, **kwargs)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        self._add(param_group)
        added = self.optimizer.param_groups[-1]
        if not set(self._halves.values()).isdisjoint(added["params"]):
            self.optimizer.param_groups.pop()
            raise ValueError("some parameters appear in more than one parameter group")
        self._swap_in_masters(added)


def _forwarding(name: str) -> Callable[..., Any]:
    """Code that wraps an optimizer's method expects it to be bound to the optimizer."""

    def method(optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(optimizer._amp_stash, name)(*args, **kwargs)

    method.__name__ = name
    return method


def innermost(optimizer: Any) -> Any:
    """LARC and its like keep the optimizer that does the work in `optim`."""
    while not isinstance(optimizer, Optimizer) and hasattr(optimizer, "optim"):
        optimizer = optimizer.optim
    return optimizer


def stash_of(optimizer: Any) -> Stash:
    stash = getattr(innermost(optimizer), "_amp_stash", None)
    if stash is None:
        raise RuntimeError(f"expected an optimizer that amp.initialize has returned, got a {type(optimizer).__name__}")
    return stash
