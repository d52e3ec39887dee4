"""The functions of `nn.functional` that `torch` or `Tensor` also has. They load `nn` on first use."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from frit.torch._registry import function, operation
from frit.torch._tensor import Tensor


@cache
def _functional() -> Any:
    return import_module("frit.torch.nn.functional")


def _forwarded(name: str) -> Callable[..., Any]:
    def call(*args: Any, **keywords: Any) -> Any:
        return getattr(_functional(), name)(*args, **keywords)

    call.__name__ = call.__qualname__ = name
    return call


def _dropout(name: str, inplace: bool) -> Callable[..., Tensor]:
    return lambda input, p, train: getattr(_functional(), name)(input, p, train, inplace)


for _name in ("relu", "relu_", "prelu", "hardshrink"):
    operation(_name, out=False)(_forwarded(_name))
for _name in (
    *("celu", "celu_", "selu", "selu_", "rrelu", "rrelu_", "threshold", "threshold_", "rms_norm", "bilinear"),
    *("cosine_similarity", "pairwise_distance", "pdist", "pixel_shuffle", "pixel_unshuffle", "channel_shuffle"),
):
    function(_name)(_forwarded(_name))
for _name in ("dropout", "alpha_dropout", "feature_alpha_dropout"):
    function(_name)(_dropout(_name, False))
    function(f"{_name}_")(_dropout(_name, True))


@operation()
def softmax(input: Tensor, dim: int, dtype: Any = None) -> Tensor:
    return _functional().softmax(input, dim, 3, dtype)


@operation()
def log_softmax(input: Tensor, dim: int, dtype: Any = None) -> Tensor:
    return _functional().log_softmax(input, dim, 3, dtype)


@function()
def layer_norm(
    input: Tensor,
    normalized_shape: Any,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Tensor:
    return _functional().layer_norm(input, normalized_shape, weight, bias, eps)


@function()
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Tensor:
    return _functional().group_norm(input, num_groups, weight, bias, eps)


@function()
def embedding(
    weight: Tensor, indices: Tensor, padding_idx: int = -1, scale_grad_by_freq: bool = False, sparse: bool = False
) -> Tensor:
    padding = None if padding_idx < 0 else padding_idx
    return _functional().embedding(indices, weight, padding, scale_grad_by_freq=scale_grad_by_freq, sparse=sparse)
