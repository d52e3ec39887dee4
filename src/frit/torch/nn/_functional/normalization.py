"""The norms that take their statistics from one sample."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops.autograd.tape import snapshot, switched
from frit._ops.autograd.unchecked import unchecked
from frit._ops.elementwise import RULES_KEPT
from frit._ops.nn.batch_norm import normalized_by
from frit._ops.nn.normalization import blended_mean, blended_variance, damped, normalized
from frit._ops.update import overwrite
from frit._ops.views import reshape
from frit._primitives.form import Form, Shape
from frit.torch._arguments import one_device, require_tensor
from frit.torch._images import has_channels_last
from frit.torch._tensor import Tensor
from frit.torch.nn._functional._checks import as_if_widened, is_autocast, require_floats, widened_element

__all__ = ["group_norm", "instance_norm", "layer_norm", "local_response_norm", "rms_norm"]


def _form(given: Tensor | None, function: str, argument: str) -> Form | None:
    return None if given is None else require_tensor(given, function, argument)._form


def _check_parameters(function: str, x: Form, shape: Shape, element: DType | None, *given: Form | None) -> None:
    """`element` is the type that the input is worked as; None allows parameters of any type."""
    forms = [form for form in given if form is not None]
    one_device([x, *forms])
    for form in forms:
        if form.shape != shape:
            raise RuntimeError(f"{function}: expected parameters of shape {list(shape)}, got {list(form.shape)}")
        if element is not None and form.dtype is not element and form.dtype is not element.working:
            raise RuntimeError(f"{function}: a {x.dtype} input cannot have {form.dtype} parameters")


def _checked_element(input: Tensor) -> tuple[DType, DType | None]:
    """The result's type, and the type that parameters must suit. Autocast converts all of them, so any would."""
    element = widened_element(input)
    return element, None if is_autocast(input) else element


@lru_cache(RULES_KEPT)
def _last_axes(function: str, x: Form, shape: Shape, element: DType | None, *parameters: Form | None) -> Shape:
    if not shape or x.shape[-len(shape) :] != shape:
        error = ValueError if function == "rms_norm" and len(shape) > len(x.shape) else RuntimeError
        raise error(f"{function}: normalized_shape {list(shape)} must be the end of the input's {list(x.shape)}")
    _check_parameters(function, x, shape, element, *parameters)
    return tuple(range(len(x.shape) - len(shape), len(x.shape)))


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    element, suited = _checked_element(require_floats(input, "layer_norm"))
    forms = _form(weight, "layer_norm", "weight"), _form(bias, "layer_norm", "bias")
    axes = _last_axes("layer_norm", input._form, tuple(normalized_shape), suited, *forms)
    if element is not input._form.dtype:
        input, weight = as_if_widened(input, weight)
    return normalized(input, weight, bias, axes, float(eps), element)


@unchecked
def rms_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    element = widened_element(require_floats(input, "rms_norm"))
    axes = _last_axes("rms_norm", input._form, tuple(normalized_shape), None, _form(weight, "rms_norm", "weight"))
    if eps is None:
        eps = 2.0**-52 if element is dtypes.float64 else 2.0**-23
    return normalized(input, weight, None, axes, float(eps), element, centred=False)


def _by_channel(parameters: Sequence[Tensor | None], shape: Shape) -> list[Any]:
    return [None if each is None else reshape(each, shape) for each in parameters]


def group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    x, groups = require_floats(input, "group_norm")._form, index(num_groups)
    if len(x.shape) < 2 or groups <= 0 or x.shape[1] % groups:
        raise RuntimeError(f"group_norm: dimension 1 of {list(x.shape)} cannot be split into {groups} groups")
    batch, channels, *rest = x.shape
    if x.size == groups:
        raise ValueError(f"group_norm: expected more than 1 value in a group, got an input of {list(x.shape)}")
    element, suited = _checked_element(input)
    forms = _form(weight, "group_norm", "weight"), _form(bias, "group_norm", "bias")
    _check_parameters("group_norm", x, (channels,), suited, *forms)
    input, weight = as_if_widened(input, weight)
    weight, bias = _by_channel((weight, bias), (groups, channels // groups, *[1] * len(rest)))
    split = reshape(input if x.contiguous else snapshot(input), (batch, groups, channels // groups, *rest))
    axes, channels_last = tuple(range(2, split.ndim)), has_channels_last(x)
    return reshape(normalized(split, weight, bias, axes, float(eps), element, keep_layout=channels_last), x.shape)


@unchecked
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    x = require_floats(input, "instance_norm")._form
    if use_input_stats and prod(x.shape[2:]) == 1:
        raise ValueError(f"instance_norm: expected more than 1 spatial element, got an input of {list(x.shape)}")
    given = {"weight": weight, "bias": bias, "running_mean": running_mean, "running_var": running_var}
    forms = [_form(each, "instance_norm", name) for name, each in given.items()]
    _check_parameters("instance_norm", x, x.shape[1:2], x.dtype, *forms)
    if not use_input_stats:
        if running_mean is None or running_var is None:
            raise RuntimeError("instance_norm: without use_input_stats, running_mean and running_var are needed")
        return normalized_by(input, weight, bias, running_mean, running_var, float(eps)).contiguous()
    axes = tuple(range(2, len(x.shape)))
    with switched(False):
        for running, blended in (running_mean, blended_mean), (running_var, blended_variance):
            if running is not None and x.size:
                overwrite(running, blended(running, 1.0 - momentum, input, axes, float(momentum)))
    weight, bias = _by_channel((weight, bias), (x.shape[1], *[1] * len(axes)))
    return normalized(input, weight, bias, axes, float(eps), x.dtype)


def local_response_norm(input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> Tensor:
    x = require_floats(input, "local_response_norm")._form
    if len(x.shape) < 3:
        raise ValueError(f"local_response_norm: expected an input of at least 3 dimensions, got {list(x.shape)}")
    if index(size) < 1:
        raise RuntimeError(f"local_response_norm: size must be positive, got {size}")
    (input,) = as_if_widened(input)
    return damped(input, index(size), alpha / size, float(beta), float(k), widened_element(input, cpu=True))
