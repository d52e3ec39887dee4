"""Kullback-Leibler divergences, for the pairs of distributions that have a formula."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

from frit import torch
from frit.torch.distributions.bernoulli import Bernoulli
from frit.torch.distributions.categorical import Categorical
from frit.torch.distributions.distribution import Distribution
from frit.torch.distributions.independent import Independent
from frit.torch.distributions.normal import Normal
from frit.torch.distributions.one_hot_categorical import OneHotCategorical
from frit.torch.distributions.uniform import Uniform
from frit.torch.nn import functional as F

_Formula = Callable[[Any, Any], Any]
_formulas: dict[tuple[type, ...], _Formula] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[_Formula], _Formula]:
    def register(formula: _Formula) -> _Formula:
        _formulas[type_p, type_q] = formula
        return formula

    return register


def kl_divergence(p: Distribution, q: Distribution) -> Any:
    for pair in product(type(p).__mro__, type(q).__mro__):
        if pair in _formulas:
            return _formulas[pair](p, q)
    raise NotImplementedError(
        f"frit has no formula for the divergence of a {type(p).__name__} from a {type(q).__name__}"
    )


def _term(p: Any, q: Any, log_ratio: Any) -> Any:
    """What one outcome adds, given its two probabilities."""
    return torch.where(p == 0, 0, torch.where(q == 0, math.inf, p * log_ratio))


@register_kl(Normal, Normal)
def _(p: Normal, q: Normal) -> Any:
    ratio = p.scale / q.scale
    return (ratio**2 + ((p.loc - q.loc) / q.scale) ** 2 - 1) / 2 - ratio.log()


@register_kl(Uniform, Uniform)
def _(p: Uniform, q: Uniform) -> Any:
    return torch.where((p.low < q.low) | (p.high > q.high), math.inf, q.entropy() - p.entropy())


@register_kl(Bernoulli, Bernoulli)
def _(p: Bernoulli, q: Bernoulli) -> Any:
    heads = _term(p.probs, q.probs, F.logsigmoid(p.logits) - F.logsigmoid(q.logits))
    return heads + _term(1 - p.probs, 1 - q.probs, F.logsigmoid(-p.logits) - F.logsigmoid(-q.logits))


@register_kl(Categorical, Categorical)
@register_kl(OneHotCategorical, OneHotCategorical)
def _(p: Any, q: Any) -> Any:
    return _term(p.probs, q.probs, p.logits - q.logits).sum(-1)


@register_kl(Independent, Independent)
def _(p: Independent, q: Independent) -> Any:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        raise NotImplementedError("the two distributions must join the same number of axes")
    return p._summed(kl_divergence(p.base_dist, q.base_dist))
