"""How a loss is reduced."""

import warnings
from collections.abc import Callable
from typing import Any

from frit._dtypes import DType
from frit._ops.nn.losses import reduced
from frit.torch._arguments import broadcast_shape, same_device
from frit.torch._tensor import Tensor
from frit.torch.nn._functional._checks import as_if_widened


def reduction_of(reduction: str, size_average: Any = None, reduce: Any = None, also: str = "none") -> str:
    """The two old arguments, if either is given, take the place of `reduction`."""
    if size_average is not None or reduce is not None:
        reduction = "none" if reduce is not None and not reduce else "mean" if size_average in (None, True) else "sum"
        warnings.warn(f"size_average and reduce are deprecated; pass reduction={reduction!r}", stacklevel=3)
    if reduction not in ("none", "mean", "sum", also):
        raise ValueError(f"reduction must be 'none', 'mean' or 'sum', got {reduction!r}")
    return reduction


def elementwise_loss(formula: Callable[..., Any], reduction: str, element: DType, *arguments: Any) -> Tensor:
    """For a formula whose tensors broadcast against each other."""
    tensors = [each for each in arguments if isinstance(each, Tensor)]
    same_device(*tensors)
    broadcast_shape([each._form.shape for each in tensors])
    if element.kind != "f":
        raise RuntimeError(f"this loss is not implemented for {element} tensors")
    return reduced(formula, reduction, element, *as_if_widened(*arguments))
