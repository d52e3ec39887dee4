"""The Gaussian distribution."""

import math
from typing import Any, Self

from frit import torch
from frit.torch.distributions import constraints
from frit.torch.distributions.distribution import Distribution
from frit.torch.distributions.utils import broadcast_all

_LOG_ROOT_TAU = math.log(math.tau) / 2


class Normal(Distribution):
    arg_constraints = {"loc": constraints.real, "scale": constraints.positive}
    support, has_rsample = constraints.real, True
    mean = mode = property(lambda self: self.loc)
    stddev = property(lambda self: self.scale)
    variance = property(lambda self: self.scale**2)

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        self.loc, self.scale = broadcast_all(loc, scale)
        super().__init__(self.loc.shape, (), validate_args)

    def expand(self, batch_shape: Any) -> Self:
        return self._expanded_parameters(batch_shape)

    def rsample(self, sample_shape: Any = ()) -> Any:
        noise = torch.randn(self._extended_shape(sample_shape), dtype=self.loc.dtype, device=self.loc.device)
        return noise * self.scale + self.loc

    def _standardized(self, value: Any) -> Any:
        return (self._checked(value) - self.loc) / self.scale

    def log_prob(self, value: Any) -> Any:
        return -0.5 * self._standardized(value) ** 2 - self.scale.log() - _LOG_ROOT_TAU

    def cdf(self, value: Any) -> Any:
        return (self._standardized(value) * -math.sqrt(0.5)).erfc() / 2

    def icdf(self, value: Any) -> Any:
        return (value * 2 - 1).erfinv() * math.sqrt(2) * self.scale + self.loc

    def entropy(self) -> Any:
        return self.scale.log() + (_LOG_ROOT_TAU + 0.5)
