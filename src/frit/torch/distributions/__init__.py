"""Probability distributions: those that policies and variational models commonly use."""

from typing import Any as _Any

from frit.torch.distributions import constraints, kl  # noqa: F401
from frit.torch.distributions.bernoulli import Bernoulli
from frit.torch.distributions.categorical import Categorical
from frit.torch.distributions.distribution import Distribution
from frit.torch.distributions.independent import Independent
from frit.torch.distributions.kl import kl_divergence, register_kl
from frit.torch.distributions.normal import Normal
from frit.torch.distributions.one_hot_categorical import OneHotCategorical, OneHotCategoricalStraightThrough
from frit.torch.distributions.transformed_distribution import TransformedDistribution
from frit.torch.distributions.transforms import (
    AffineTransform,
    ExpTransform,
    SigmoidTransform,
    TanhTransform,
    Transform,
)
from frit.torch.distributions.uniform import Uniform

__all__ = [
    "AffineTransform",
    "Bernoulli",
    "Categorical",
    "Distribution",
    "ExpTransform",
    "Independent",
    "Normal",
    "OneHotCategorical",
    "OneHotCategoricalStraightThrough",
    "SigmoidTransform",
    "TanhTransform",
    "Transform",
    "TransformedDistribution",
    "Uniform",
    "kl_divergence",
    "register_kl",
]


def __getattr__(name: str) -> _Any:
    raise AttributeError(f"module 'torch.distributions' has no attribute {name!r} in frit")
