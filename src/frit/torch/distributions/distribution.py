"""What all distributions share: shapes, and checks of their arguments that do not wait for the device."""

from copy import copy
from types import FunctionType
from typing import Any, Self

from frit import torch
from frit._graph.value import alias
from frit._ops.autograd.unchecked import unchecked
from frit.torch._bounds import require_true
from frit.torch._tensor import Size, Tensor
from frit.torch.distributions.constraints import Constraint

_FORMULAS = ("__init__", "rsample", "log_prob", "cdf", "icdf", "entropy", "mean", "mode", "variance", "stddev")


class Distribution:
    has_rsample = has_enumerate_support = False
    _validate_args = __debug__

    def __init_subclass__(cls, **keywords: Any) -> None:
        """frit's formulas are its own, so they need other tensors than PyTorch's do."""
        super().__init_subclass__(**keywords)
        for name, member in list(vars(cls).items()) if cls.__module__.startswith(__package__) else ():
            if isinstance(member, FunctionType) and name in _FORMULAS:
                setattr(cls, name, unchecked(member))
            elif isinstance(member, property) and member.fget and name in _FORMULAS:
                setattr(cls, name, member.getter(unchecked(member.fget)))

    def __init__(self, batch_shape: Any = (), event_shape: Any = (), validate_args: bool | None = None) -> None:
        self._batch_shape, self._event_shape = Size(batch_shape), Size(event_shape)
        if validate_args is not None:
            self._validate_args = validate_args
        if self._validate_args:
            for name, constraint in getattr(self, "arg_constraints", {}).items():
                if name in vars(self):
                    self._require(getattr(self, name), constraint, f"parameter {name}")

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        if value not in (True, False):
            raise ValueError(f"expected a bool, got {value!r}")
        Distribution._validate_args = value

    def _require(self, value: Tensor, constraint: Constraint, what: str) -> None:
        message = f"Expected {what} of distribution {type(self).__name__} to satisfy the constraint {constraint}"
        require_true(constraint.check(alias(Tensor, value)).all(), message, ValueError)

    def _validate_sample(self, value: Tensor) -> None:
        if not isinstance(value, Tensor):
            raise ValueError(f"expected a Tensor as the value, got {type(value).__name__}")
        own, given = self._extended_shape(), value.shape
        fits = all(a == b or 1 in (a, b) for a, b in zip(own[::-1], given[::-1]))
        if not fits or given[len(given) - len(self._event_shape) :] != self._event_shape:
            raise ValueError(f"a value of {given} does not fit batches of {self._batch_shape} of {self._event_shape}")
        if (support := getattr(self, "support", None)) is not None:
            self._require(value, support, "value")

    def _checked(self, value: Any) -> Any:
        if self._validate_args:
            self._validate_sample(value)
        return value

    def _extended_shape(self, sample_shape: Any = ()) -> Size:
        return Size((*sample_shape, *self._batch_shape, *self._event_shape))

    def _expanded(self, batch_shape: Any, **attributes: Any) -> Self:
        made = copy(self)
        vars(made).update(attributes, _batch_shape=Size(batch_shape))
        return made

    def _expanded_parameters(self, batch_shape: Any, *trailing: int) -> Self:
        names = [name for name in self.arg_constraints if name in vars(self)]  # type: ignore[attr-defined]
        shape = (*batch_shape, *trailing)
        return self._expanded(batch_shape, **{name: getattr(self, name).expand(shape) for name in names})

    def _enumerated(self, values: Tensor, expand: bool) -> Tensor:
        """`values` has the members of the support along its first axis."""
        values = values.view(len(values), *[1] * len(self._batch_shape), *self._event_shape)
        return values.expand(self._extended_shape([len(values)])) if expand else values

    @property
    def batch_shape(self) -> Size:
        return self._batch_shape

    @property
    def event_shape(self) -> Size:
        return self._event_shape

    @property
    @unchecked
    def stddev(self) -> Any:
        return self.variance.sqrt()

    def _lacking(self, *args: Any, **keywords: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define this")

    mean: Any = property(_lacking)
    mode: Any = property(_lacking)
    variance: Any = property(_lacking)
    expand: Any = _lacking
    rsample: Any = _lacking
    log_prob: Any = _lacking
    cdf: Any = _lacking
    icdf: Any = _lacking
    entropy: Any = _lacking
    enumerate_support: Any = _lacking

    def sample(self, sample_shape: Any = ()) -> Any:
        with torch.no_grad():
            return self.rsample(sample_shape)

    def perplexity(self) -> Any:
        return self.entropy().exp()

    def __repr__(self) -> str:
        given = [(name, vars(self)[name]) for name in getattr(self, "arg_constraints", {}) if name in vars(self)]
        shown = [f"{name}: {value if value.numel() == 1 else value.shape}" for name, value in given]
        return f"{type(self).__name__}({', '.join(shown)})"
