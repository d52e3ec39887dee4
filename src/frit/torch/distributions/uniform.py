"""The flat distribution on [low, high)."""

import math
from typing import Any, Self

from frit import torch
from frit.torch.distributions import constraints
from frit.torch.distributions.distribution import Distribution
from frit.torch.distributions.utils import broadcast_all


class Uniform(Distribution):
    has_rsample = True
    support = property(lambda self: constraints.interval(self.low, self.high))
    mean = property(lambda self: (self.low + self.high) / 2)
    mode = property(lambda self: self.high * math.nan)
    variance = property(lambda self: self._width() ** 2 / 12)

    def __init__(self, low: Any, high: Any, validate_args: bool | None = None) -> None:
        self.low, self.high = broadcast_all(low, high)
        super().__init__(self.low.shape, (), validate_args)

    @property
    def arg_constraints(self) -> dict[str, constraints.Constraint]:
        return {"low": constraints.less_than(self.high), "high": constraints.greater_than(self.low)}

    def _width(self) -> Any:
        return self.high - self.low

    def expand(self, batch_shape: Any) -> Self:
        return self._expanded_parameters(batch_shape)

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self.icdf(torch.rand(self._extended_shape(sample_shape), dtype=self.low.dtype, device=self.low.device))

    def log_prob(self, value: Any) -> Any:
        is_inside = (self._checked(value) >= self.low) & (value < self.high)
        return is_inside.to(self.low.dtype).log() - self.entropy()

    def cdf(self, value: Any) -> Any:
        return ((self._checked(value) - self.low) / self._width()).clamp(0, 1)

    def icdf(self, value: Any) -> Any:
        return value * self._width() + self.low

    def entropy(self) -> Any:
        return self._width().log()
