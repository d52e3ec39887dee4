"""A choice among the positions of the last axis."""

import math
from typing import Any, Self

from frit import torch
from frit.torch.distributions import constraints
from frit.torch.distributions._chances import Chances


class Categorical(Chances):
    arg_constraints = {"probs": constraints.simplex, "logits": constraints.real_vector}
    support = property(lambda self: constraints.integer_interval(0, self._num_events - 1))
    mean = variance = property(lambda self: self._param.new_full(self._batch_shape, math.nan))
    mode = property(lambda self: self.probs.argmax(-1))

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        self._require_one(probs, logits)
        if not (logits if probs is None else probs).ndim:
            raise ValueError("Categorical needs a parameter of at least one dimension")
        if probs is None:
            self.logits = logits.log_softmax(-1)
        else:
            self.probs = probs / probs.sum(-1, keepdim=True)
        *batch_shape, self._num_events = self.param_shape
        super().__init__(batch_shape, (), validate_args)

    def expand(self, batch_shape: Any) -> Self:
        return self._expanded_parameters(batch_shape, self._num_events)

    def sample(self, sample_shape: Any = ()) -> Any:
        drawn = self.probs.reshape(-1, self._num_events).multinomial(math.prod(sample_shape), True)
        return drawn.T.reshape(self._extended_shape(sample_shape))

    def log_prob(self, value: Any) -> Any:
        shape = torch.broadcast_shapes(self._checked(value).shape, self._batch_shape)
        return self.logits.expand(*shape, -1).gather(-1, value.long().expand(shape).unsqueeze(-1)).squeeze(-1)

    def entropy(self) -> Any:
        finite = self.logits.clamp(min=torch.finfo(self.logits.dtype).min)  # A masked choice adds 0, and no NaN.
        return -(self.probs * finite).sum(-1)

    def enumerate_support(self, expand: bool = True) -> Any:
        return self._enumerated(torch.arange(self._num_events, device=self._param.device), expand)
