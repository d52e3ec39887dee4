"""`scaled_dot_product_attention`."""

from functools import lru_cache
from numbers import Real
from typing import Any

from frit import _dtypes as dtypes
from frit._kernels.attention_dropout import seed_of
from frit._ops.autograd.tape import is_tracked, snapshot
from frit._ops.autograd.unchecked import unchecked
from frit._ops.elementwise import RULES_KEPT, broadcast_shapes
from frit._ops.nn.attention import attend, attend_stacks
from frit._ops.nn.attention_layout import Settings
from frit._primitives.form import Form, Shape
from frit.torch._attention_backends import allowed
from frit.torch._autocast import lowered
from frit.torch._flags import flags
from frit.torch._random import stream_for
from frit.torch._tensor import Tensor

__all__ = ["scaled_dot_product_attention"]

_NAME = "scaled_dot_product_attention"
# Where PyTorch has no kernel, its formula saves only what it has scaled or copied.
_attend_unchecked, _attend_stacks_unchecked = unchecked(attend), unchecked(attend_stacks)


def _number(name: str, given: Any) -> float:
    if isinstance(given, Real) or (isinstance(given, Tensor) and not given._form.shape):
        return float(given)
    raise TypeError(f"{_NAME} expected {name} to be a float, got {type(given).__name__}")


def _broadcast(what: str, *shapes: Shape) -> Shape:
    try:
        return broadcast_shapes(shapes)
    except ValueError:
        raise RuntimeError(f"{_NAME} cannot broadcast {what}: got {' and '.join(map(str, shapes))}") from None


def _check_kinds(query: Form, key: Form, value: Form, mask: Form | None) -> None:
    devices = [form.device.name for form in (query, key, value, mask) if form]
    if len(set(devices)) > 1:
        raise RuntimeError(f"{_NAME} expected all tensors to be on the same device, got {', '.join(devices)}")
    if not query.dtype is key.dtype is value.dtype or query.dtype.kind != "f":
        raise RuntimeError(
            f"{_NAME} expected query, key and value to have the same floating-point dtype, "
            f"got {query.dtype}, {key.dtype} and {value.dtype}"
        )
    if mask and mask.dtype not in (dtypes.bool_, dtypes.float32, query.dtype):
        raise RuntimeError(f"{_NAME} expected attn_mask to be bool, float32 or {query.dtype}, got {mask.dtype}")


def _ungrouped(form: Form, query: Form) -> Shape:
    """The leading axes of keys or values, as if they had as many heads as the queries."""
    if min(len(form.shape), len(query.shape)) < 3:
        raise IndexError(f"{_NAME} expected an axis of heads with enable_gqa, got {query} and {form}")
    heads, own = query.shape[-3], form.shape[-3]
    if own != heads and (not own or heads % own):
        raise RuntimeError(f"{_NAME} expected the heads of key and value to divide the query's {heads}, got {own}")
    return (*form.shape[:-3], heads)


@lru_cache(RULES_KEPT)
def _checked(query: Form, key: Form, value: Form, mask: Form | None, causal: bool, grouped: bool) -> tuple[Shape, bool]:
    """The result's leading axes, and whether the tensors already have the four that the kernels take."""
    _check_kinds(query, key, value, mask)
    shapes = query.shape, key.shape, value.shape
    if min(map(len, shapes)) < 2 or query.shape[-1] != key.shape[-1] or key.shape[-2] != value.shape[-2]:
        raise RuntimeError(
            f"{_NAME} expected query, key and value of shapes (..., L, E), (..., S, E) and (..., S, Ev), "
            f"got {query.shape}, {key.shape} and {value.shape}"
        )
    keys, values = (_ungrouped(form, query) if grouped else form.shape[:-2] for form in (key, value))
    scores = (*_broadcast("the leading axes of query and key", query.shape[:-2], keys), query.shape[-2], key.shape[-2])
    leading = _broadcast("the leading axes of the scores and value", scores[:-2], values)
    has_four_axes = all(len(shape) == 4 for shape in shapes)
    if mask and _broadcast("attn_mask and the scores", mask.shape, scores) != scores:
        raise RuntimeError(f"{_NAME} expected attn_mask to broadcast to {scores}, got {mask.shape}")
    if mask and causal and not has_four_axes:  # PyTorch's fused kernels, which need four axes, do take both.
        raise RuntimeError(f"{_NAME} expected no attn_mask when is_causal is set")
    is_ready = has_four_axes and query.shape[:2] == leading and key.shape[:2] == value.shape[:2]
    return leading, is_ready and key.shape[0] == leading[0] and (mask is None or len(mask.shape) == 4)


@lru_cache(RULES_KEPT)
def _suits_pytorchs_kernel(query: Form, key: Form, value: Form, grouped: bool) -> bool:
    has_rows = query.strides[-1] == key.strides[-1] == value.strides[-1] == 1
    return has_rows and query.shape[-1] == value.shape[-1] and (grouped or query.shape[1] == key.shape[1])


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """`softmax(scale * query @ key.mT + attn_mask) @ value`, without holding the scores.

    A boolean mask is true where a key may be seen. With `is_causal`, query i sees the keys up to i.
    """
    tensors = (query, key, value) if attn_mask is None else (query, key, value, attn_mask)
    for name, given in zip(("query", "key", "value", "attn_mask"), tensors):
        if not isinstance(given, Tensor):
            raise TypeError(f"{_NAME} expected {name} to be a Tensor, got {type(given).__name__}")
    if type(is_causal) is not bool or type(enable_gqa) is not bool:
        raise TypeError(f"{_NAME} expected bools for is_causal and enable_gqa, got {is_causal!r} and {enable_gqa!r}")
    dropout = dropout_p if type(dropout_p) is float else _number("dropout_p", dropout_p)
    if not 0 <= dropout <= 1:
        raise RuntimeError(f"{_NAME} expected dropout_p to be between 0 and 1, got {dropout}")
    if not allowed:
        raise RuntimeError(f"{_NAME} has no backend to run on: every one has been turned off")
    query, key, value, *masks = lowered(*tensors)
    mask = masks[0] if masks else None
    form = query._form
    leading, is_ready = _checked(
        form, key._form, value._form, None if mask is None else mask._form, is_causal, enable_gqa
    )
    scale = max(form.shape[-1], 1) ** -0.5 if scale is None else _number("scale", scale)
    # cuDNN's backward pass adds with atomics.
    may_use_vendor = flags.cudnn_enabled and not flags.deterministic and "CUDNN_ATTENTION" in allowed
    settings = Settings(scale, is_causal, dropout, may_use_vendor, len(form.shape) == 4)
    seed = seed_of(*stream_for(form.device).take()) if dropout else 0
    if not is_ready:
        return _attend_stacks_unchecked(query, key, value, mask, leading, settings, seed)
    has_kernel = _suits_pytorchs_kernel(form, key._form, value._form, enable_gqa) and "FLASH_ATTENTION" in allowed
    if has_kernel and not dropout and (mask is None or not is_tracked(mask)):
        return attend(query, key, value, mask if mask is None else snapshot(mask), settings, seed)
    return _attend_unchecked(query, key, value, mask, settings, seed)
