"""The base of the distributions that are given either probabilities or logits."""

from functools import cached_property
from typing import Any

from frit import torch
from frit.torch.distributions.distribution import Distribution
from frit.torch.distributions.utils import logits_to_probs, probs_to_logits


class Chances(Distribution):
    """The one that was not given is worked out on first use, and goes on the tape even under `no_grad`."""

    has_enumerate_support = True
    _is_binary = False

    def _require_one(self, probs: Any, logits: Any) -> None:
        if (probs is None) == (logits is None):
            raise ValueError(f"{type(self).__name__} takes either probs or logits, and not both")

    @cached_property
    def probs(self) -> Any:
        with torch.enable_grad():
            return logits_to_probs(self.logits, self._is_binary)

    @cached_property
    def logits(self) -> Any:
        with torch.enable_grad():
            return probs_to_logits(self.probs, self._is_binary)

    @property
    def _param(self) -> Any:
        return self.probs if "probs" in vars(self) else self.logits

    @property
    def param_shape(self) -> Any:
        return self._param.shape
