"""Lengths, distances and similarities of vectors."""

from math import prod
from typing import Any

from frit._ops.elementwise import cast
from frit._ops.matmul import Kind, product
from frit._ops.nn import distances
from frit._ops.nn.rounding import in_c_order
from frit._ops.operand import as_class, operand
from frit.torch._arguments import axes_of, broadcast_shape, require_tensor, same_device
from frit.torch._flags import flags
from frit.torch._inplace import put_out
from frit.torch._promotion import inexact, result_type
from frit.torch._tensor import Tensor
from frit.torch.nn._functional._checks import (
    as_if_widened,
    common_element,
    is_autocast,
    require_floats,
    widened_element,
)

__all__ = ["bilinear", "cosine_similarity", "normalize", "pairwise_distance", "pdist"]


def normalize(input: Tensor, p: float = 2.0, dim: Any = 1, eps: float = 1e-12, out: Tensor | None = None) -> Tensor:
    element = widened_element(require_floats(input, "normalize"))
    (input,) = as_if_widened(input)
    result = as_class(Tensor, distances.unit(operand(input), p, axes_of(dim, input.ndim), float(eps)).to(element))
    return result if out is None else put_out(out, result)


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    element = common_element("cosine_similarity", x1, x2, cpu=False)
    if element.kind != "f" or eps < 0:
        raise RuntimeError(f"cosine_similarity: expected floats and an eps that is not negative, got {element}, {eps}")
    shape = broadcast_shape([x1._form.shape, x2._form.shape])
    a, b = (operand(each).broadcast(shape) for each in as_if_widened(x1, x2))
    cosine = distances.cosine(a, b, axes_of(dim, len(shape)), float(eps), element.working)
    return as_class(Tensor, in_c_order(cosine, element))


def pairwise_distance(x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> Tensor:
    element = inexact(common_element("pairwise_distance", x1, x2, cpu=False)).real
    broadcast_shape([x1._form.shape, x2._form.shape])
    return as_class(Tensor, in_c_order(distances.distance(operand(x1), operand(x2), p, eps, keepdim), element))


def pdist(input: Tensor, p: float = 2) -> Tensor:
    from frit.torch import triu_indices

    if require_floats(input, "pdist").ndim != 2 or p < 0:
        raise RuntimeError(f"pdist: expected a matrix and a p that is not negative, got {input._form} and {p}")
    first, second = triu_indices(len(input), len(input), 1, device=input.device)
    return pairwise_distance(input[first], input[second], p, 0.0)


def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    tensors = [require_tensor(each, "bilinear") for each in (input1, input2, weight)]
    same_device(*tensors, bias)
    a, b, w = (each._form.shape for each in tensors)
    if not a or not b or a[:-1] != b[:-1] or w[1:] != (a[-1], b[-1]) or (bias is not None and bias.shape != w[:1]):
        raise RuntimeError(
            f"bilinear: inputs of {list(a)} and {list(b)} do not suit a weight of {list(w)} and its bias"
        )
    element = result_type(*tensors)
    if not is_autocast(input1) and any(each._form.dtype is not element for each in tensors):
        raise RuntimeError(f"bilinear: expected one dtype, got {[each.dtype for each in tensors]}")
    rows, columns = cast(input2.reshape(prod(b[:-1]), b[-1]), element), cast(weight.flatten(0, 1), element)
    halfway = product(rows, columns, None, Kind(element, False, True, flags.matmul_tf32)).reshape(*b[:-1], *w[:2])
    total = (operand(halfway) * input1.unsqueeze(-2)).sum([len(a)])
    return as_class(Tensor, in_c_order(total if bias is None else total + bias, element))
