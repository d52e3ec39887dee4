"""What all schedulers share."""

from collections.abc import Iterable
from typing import Any

from frit.torch._tensor import Tensor
from frit.torch.optim.optimizer import Optimizer


def groups_of(optimizer: Any) -> list[dict[str, Any]]:
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"expected an Optimizer, got {type(optimizer).__name__}")
    return optimizer.param_groups


def for_each_group(optimizer: Optimizer, name: str, value: Any) -> list[Any]:
    count = len(groups_of(optimizer))
    if not isinstance(value, list | tuple):
        return [value] * count
    if len(value) != count:
        raise ValueError(f"expected {count} values for {name}, one for each parameter group, got {len(value)}")
    return list(value)


def _own_copy(rate: Any) -> Any:
    return rate.clone() if isinstance(rate, Tensor) else rate


def rates_of(optimizer: Optimizer, key: str = "lr") -> list[Any]:
    return [_own_copy(group[key]) for group in optimizer.param_groups]


def set_rates(optimizer: Optimizer, rates: Iterable[Any]) -> None:
    for group, rate in zip(optimizer.param_groups, rates):
        if isinstance(group["lr"], Tensor):
            group["lr"].fill_(float(rate))
        else:
            group["lr"] = rate


def function_state(function: Any) -> Any:
    """A callable object's attributes go into a checkpoint. Code does not."""
    return None if function is None or hasattr(function, "__code__") else getattr(function, "__dict__", {}).copy()


def load_function_state(function: Any, state: Any) -> None:
    if state:
        vars(function).update(state)


class LRScheduler:
    _get_lr_called_within_step = False
    _is_initial = False

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        for number, group in enumerate(groups_of(optimizer)):
            if last_epoch == -1:
                group.setdefault("initial_lr", _own_copy(group["lr"]))
            elif "initial_lr" not in group:
                raise KeyError(f"to resume at an epoch, parameter group {number} needs an 'initial_lr'")
        self.optimizer = optimizer
        self.base_lrs = rates_of(optimizer, "initial_lr")
        self.last_epoch: Any = last_epoch
        self._initial_step()

    def _initial_step(self) -> None:
        self._step_count = 0
        self._is_initial = True
        self.step()
        self._is_initial = False

    def get_lr(self) -> list[Any]:
        raise NotImplementedError(f"{type(self).__name__} does not define get_lr")

    def get_last_lr(self) -> list[Any]:
        return self._last_lr

    def step(self, epoch: Any = None) -> None:
        self._step_count += 1
        self._update_lr(epoch)

    def _update_lr(self, epoch: Any = None) -> None:
        """Most schedules change the present rate, so that they can be chained. A jump needs their closed form."""
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self._apply(self.get_lr if epoch is None else getattr(self, "_get_closed_form_lr", self.get_lr))

    def _apply(self, get_rates: Any) -> None:
        self._get_lr_called_within_step = True
        try:
            set_rates(self.optimizer, get_rates())
        finally:
            self._get_lr_called_within_step = False
        self._last_lr = rates_of(self.optimizer)

    def state_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "optimizer"}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)


class _LRScheduler(LRScheduler):
    """The older name."""
