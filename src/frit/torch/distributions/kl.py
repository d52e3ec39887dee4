"""Kullback-Leibler divergences, for the pairs of distributions that have a formula."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

from frit import torch
from frit._ops.autograd.unchecked import unchecked
from frit.torch.distributions._counts import Binomial, Geometric, Poisson
from frit.torch.distributions._gamma import Beta, Dirichlet, Exponential, Gamma
from frit.torch.distributions._located import EULER, Cauchy, Gumbel, HalfNormal, Laplace, LogNormal
from frit.torch.distributions.bernoulli import Bernoulli
from frit.torch.distributions.categorical import Categorical
from frit.torch.distributions.distribution import Distribution
from frit.torch.distributions.independent import Independent
from frit.torch.distributions.multivariate_normal import MultivariateNormal
from frit.torch.distributions.normal import Normal
from frit.torch.distributions.one_hot_categorical import OneHotCategorical
from frit.torch.distributions.transformed_distribution import TransformedDistribution
from frit.torch.distributions.uniform import Uniform
from frit.torch.nn import functional as F

_Formula = Callable[[Any, Any], Any]
_formulas: dict[tuple[type, ...], _Formula] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[_Formula], _Formula]:
    def register(formula: _Formula) -> _Formula:
        _formulas[type_p, type_q] = formula
        return formula

    return register


@unchecked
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


@register_kl(TransformedDistribution, TransformedDistribution)
def _(p: TransformedDistribution, q: TransformedDistribution) -> Any:
    are_alike = p.transforms == q.transforms or type(p) is type(q) in (LogNormal, HalfNormal)
    if not are_alike or p.event_shape != q.event_shape:
        raise NotImplementedError("the two distributions must have the same transforms and events")
    return kl_divergence(p.base_dist, q.base_dist)


@register_kl(Exponential, Exponential)
def _(p: Exponential, q: Exponential) -> Any:
    ratio = q.rate / p.rate
    return ratio - ratio.log() - 1


@register_kl(Gamma, Gamma)
def _(p: Gamma, q: Gamma) -> Any:
    a, b, ratio = p.concentration, q.concentration, q.rate / p.rate
    return (a - b) * a.digamma() + b.lgamma() - a.lgamma() - b * ratio.log() + a * (ratio - 1)


@register_kl(Dirichlet, Dirichlet)
def _(p: Dirichlet, q: Dirichlet) -> Any:
    moved = ((p.concentration - q.concentration) * p._mean_logarithms()).sum(-1)
    return moved + q._log_normalizer() - p._log_normalizer()


@register_kl(Beta, Beta)
def _(p: Beta, q: Beta) -> Any:
    return kl_divergence(p._dirichlet, q._dirichlet)


@register_kl(Laplace, Laplace)
def _(p: Laplace, q: Laplace) -> Any:
    ratio, gap = p.scale / q.scale, (p.loc - q.loc).abs()
    return ratio * (-gap / p.scale).exp() + gap / q.scale - ratio.log() - 1


@register_kl(Cauchy, Cauchy)
def _(p: Cauchy, q: Cauchy) -> Any:
    return (((p.scale + q.scale) ** 2 + (p.loc - q.loc) ** 2) / (4 * p.scale * q.scale)).log()


@register_kl(Gumbel, Gumbel)
def _(p: Gumbel, q: Gumbel) -> Any:
    ratio, gap = p.scale / q.scale, (p.loc - q.loc) / q.scale
    return gap + EULER * (ratio - 1) + ((ratio + 1).lgamma() - gap).exp() - ratio.log() - 1


@register_kl(Poisson, Poisson)
def _(p: Poisson, q: Poisson) -> Any:
    return p.rate.xlogy(p.rate / q.rate) + q.rate - p.rate


@register_kl(Geometric, Geometric)
def _(p: Geometric, q: Geometric) -> Any:
    return -p.entropy() - q._log_chance(1, p.mean)


@register_kl(Binomial, Binomial)
def _(p: Binomial, q: Binomial) -> Any:
    if (p.total_count < q.total_count).any():
        raise NotImplementedError("there is no formula for a second Binomial that has more trials than the first")
    outcome = p.mean, p.total_count - p.mean
    return (p._log_chance(*outcome) - q._log_chance(*outcome)).masked_fill(p.total_count > q.total_count, math.inf)


@register_kl(MultivariateNormal, MultivariateNormal)
def _(p: MultivariateNormal, q: MultivariateNormal) -> Any:
    if p.event_shape != q.event_shape:
        raise ValueError(f"expected events of one shape, got {p.event_shape} and {q.event_shape}")
    spread = torch.linalg.solve_triangular(q._lower, p._lower, upper=False).square().sum((-2, -1))
    return spread / 2 - q.log_prob(p.loc) - p.entropy()


def _to_normal(p: Any, q: Normal) -> Any:
    """A normal distribution's cross-entropy depends only on the other's mean and variance."""
    return p.variance / (2 * q.variance) - q.log_prob(p.mean) - p.entropy()


for _kind in Beta, Exponential, Gamma, Gumbel, Laplace, Uniform:
    register_kl(_kind, Normal)(_to_normal)
