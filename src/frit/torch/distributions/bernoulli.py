"""A coin."""

import math
from typing import Any, Self

from frit import torch
from frit.torch.distributions import constraints
from frit.torch.distributions._chances import Chances
from frit.torch.distributions.utils import broadcast_all
from frit.torch.nn import functional as F


class Bernoulli(Chances):
    arg_constraints = {"probs": constraints.unit_interval, "logits": constraints.real}
    support, _is_binary = constraints.boolean, True
    mean = property(lambda self: self.probs)
    mode = property(lambda self: self.probs.detach().round().masked_fill(self.probs == 0.5, math.nan))
    variance = property(lambda self: (1 - self.probs) * self.probs)

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        self._require_one(probs, logits)
        name, given = ("logits", logits) if probs is None else ("probs", probs)
        setattr(self, name, *broadcast_all(given))
        super().__init__(self.param_shape, (), validate_args)

    def expand(self, batch_shape: Any) -> Self:
        return self._expanded_parameters(batch_shape)

    def sample(self, sample_shape: Any = ()) -> Any:
        return self.probs.detach().expand(self._extended_shape(sample_shape)).bernoulli()

    def _cross_entropy(self, chances: Any) -> Any:
        return F.binary_cross_entropy_with_logits(*broadcast_all(self.logits, chances), reduction="none")

    def log_prob(self, value: Any) -> Any:
        return -self._cross_entropy(self._checked(value))

    def entropy(self) -> Any:
        return self._cross_entropy(self.probs)

    def enumerate_support(self, expand: bool = True) -> Any:
        return self._enumerated(torch.arange(2, dtype=self._param.dtype, device=self._param.device), expand)
