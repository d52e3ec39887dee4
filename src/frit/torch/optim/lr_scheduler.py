"""Schedules for learning rates. They are arithmetic on the host, and their attributes are their checkpoints."""

from frit.torch.optim._schedules.base import LRScheduler, _LRScheduler
from frit.torch.optim._schedules.combined import ChainedScheduler, SequentialLR
from frit.torch.optim._schedules.cyclic import CosineAnnealingWarmRestarts, CyclicLR, OneCycleLR
from frit.torch.optim._schedules.decaying import (
    ConstantLR,
    CosineAnnealingLR,
    ExponentialLR,
    LambdaLR,
    LinearLR,
    MultiplicativeLR,
    MultiStepLR,
    PolynomialLR,
    StepLR,
)
from frit.torch.optim._schedules.plateau import ReduceLROnPlateau

__all__ = [
    "ChainedScheduler",
    "ConstantLR",
    "CosineAnnealingLR",
    "CosineAnnealingWarmRestarts",
    "CyclicLR",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "LinearLR",
    "MultiStepLR",
    "MultiplicativeLR",
    "OneCycleLR",
    "PolynomialLR",
    "ReduceLROnPlateau",
    "SequentialLR",
    "StepLR",
    "_LRScheduler",
]

for _name in __all__:  # Pickles name a class by its module.
    globals()[_name].__module__ = __name__
