"""A categorical choice, given as a vector with a single 1."""

from typing import Any, Self

from frit import torch
from frit.torch.distributions import constraints
from frit.torch.distributions.categorical import Categorical
from frit.torch.distributions.distribution import Distribution
from frit.torch.nn import functional as F


class OneHotCategorical(Distribution):
    arg_constraints = Categorical.arg_constraints
    support, has_enumerate_support = constraints.one_hot, True
    mean = probs = property(lambda self: self._categorical.probs)
    logits = property(lambda self: self._categorical.logits)
    param_shape = property(lambda self: self._categorical.param_shape)
    mode = property(lambda self: self._vectors(self._categorical.mode))
    variance = property(lambda self: (1 - self.probs) * self.probs)

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        self._categorical = Categorical(probs, logits, validate_args)
        super().__init__(self.param_shape[:-1], self.param_shape[-1:], validate_args)

    def _vectors(self, choices: Any) -> Any:
        return F.one_hot(choices, *self._event_shape).to(self.probs.dtype)

    def expand(self, batch_shape: Any) -> Self:
        return self._expanded(batch_shape, _categorical=self._categorical.expand(batch_shape))

    def sample(self, sample_shape: Any = ()) -> Any:
        return self._vectors(self._categorical.sample(sample_shape))

    def log_prob(self, value: Any) -> Any:
        return self._categorical.log_prob(self._checked(value).argmax(-1))

    def entropy(self) -> Any:
        return self._categorical.entropy()

    def enumerate_support(self, expand: bool = True) -> Any:
        model = self._categorical._param
        return self._enumerated(torch.eye(*self._event_shape, dtype=model.dtype, device=model.device), expand)


class OneHotCategoricalStraightThrough(OneHotCategorical):
    """A sample has the gradient of the probabilities."""

    has_rsample = True

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self.probs - self.probs.detach() + self.sample(sample_shape)
