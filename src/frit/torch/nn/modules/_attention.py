"""Multi-head attention, with its projections."""

import math
from typing import Any

from frit import torch
from frit._ops.autograd.tape import snapshot
from frit.torch._tensor import Tensor
from frit.torch.nn import functional as F
from frit.torch.nn import init
from frit.torch.nn.modules._weights import add_parameter
from frit.torch.nn.modules.linear import NonDynamicallyQuantizableLinear
from frit.torch.nn.modules.module import Module


def _additive(mask: Tensor, dtype: Any) -> Tensor:
    """Here, unlike in scaled_dot_product_attention, true means hidden."""
    if mask.dtype is torch.bool:
        return torch.zeros_like(mask, dtype=dtype).masked_fill(mask, -math.inf)
    if not mask.is_floating_point():
        raise AssertionError(f"MultiheadAttention: expected a mask of bools or floats, got {mask.dtype}")
    return mask


def _joined_masks(attn_mask: Any, key_padding_mask: Any, query: Tensor, keys: int) -> Tensor | None:
    """What is added to the scores, broadcasting to (batch, heads, queries, keys)."""
    batch, heads, queries, _ = query.shape
    mask = None
    if attn_mask is not None:
        allowed = (queries, keys), (batch * heads, queries, keys)
        if attn_mask.shape not in allowed:
            raise RuntimeError(f"expected an attn_mask of shape {allowed[0]} or {allowed[1]}, got {attn_mask.shape}")
        mask = _additive(attn_mask, query.dtype)
        mask = mask if mask.dim() == 2 else mask.reshape(batch, heads, queries, keys)
    if key_padding_mask is not None:
        if key_padding_mask.shape != (batch, keys):
            raise AssertionError(f"expected a key_padding_mask of shape {(batch, keys)}, got {key_padding_mask.shape}")
        padding = _additive(key_padding_mask, query.dtype).reshape(batch, 1, 1, keys)
        mask = padding if mask is None else mask + padding
    return mask


class MultiheadAttention(Module):
    __module__ = "frit.torch.nn.modules.activation"  # where pickles look for it

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        if embed_dim <= 0 or num_heads <= 0:
            raise ValueError(f"MultiheadAttention: expected positive sizes, got {embed_dim} and {num_heads}")
        if embed_dim % num_heads:
            raise AssertionError(f"MultiheadAttention: {embed_dim} features cannot be split into {num_heads} heads")
        super().__init__()
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim, self.vdim = kdim or embed_dim, vdim or embed_dim
        self.dropout, self.batch_first, self.add_zero_attn = dropout, batch_first, add_zero_attn
        self._qkv_same_embed_dim = packed = self.kdim == self.vdim == embed_dim
        add_parameter(self, "in_proj_weight", (3 * embed_dim, embed_dim), device, dtype, packed)
        for letter, width in zip("qkv", (embed_dim, self.kdim, self.vdim)):
            add_parameter(self, f"{letter}_proj_weight", (embed_dim, width), device, dtype, not packed)
        add_parameter(self, "in_proj_bias", 3 * embed_dim, device, dtype, bias)
        self.out_proj = NonDynamicallyQuantizableLinear(embed_dim, embed_dim, bias, device, dtype)
        for name in "bias_k", "bias_v":
            add_parameter(self, name, (1, 1, embed_dim), device, dtype, add_bias_kv)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for fill, parameters in (
            (init.xavier_uniform_, (self.in_proj_weight, self.q_proj_weight, self.k_proj_weight, self.v_proj_weight)),
            (init.zeros_, (self.in_proj_bias, self.out_proj.bias)),
            (init.xavier_normal_, (self.bias_k, self.bias_v)),
        ):
            for parameter in parameters:
                if parameter is not None:
                    fill(parameter)

    def _project(self, query: Tensor, key: Tensor, value: Tensor) -> Any:
        packed, bias = self.in_proj_weight, self.in_proj_bias
        is_packed = packed is not None and query is key is value
        if self.batch_first:  # PyTorch saves copies that have the batch second.
            query, key, value = map(snapshot, (query, key, value))
        if is_packed:
            return F.linear(query, packed, bias).chunk(3, -1)
        weights = (self.q_proj_weight, self.k_proj_weight, self.v_proj_weight) if packed is None else packed.chunk(3)
        return map(F.linear, (query, key, value), weights, (None,) * 3 if bias is None else bias.chunk(3))

    def _heads(self, x: Tensor) -> Tensor:
        """As (batch, heads, length, features)."""
        split = x.unflatten(-1, (self.num_heads, self.head_dim))
        if x.dim() == 2:
            return split.unsqueeze(0).transpose(1, 2)
        return split.transpose(1, 2) if self.batch_first else split.permute(1, 2, 0, 3)

    def _extended(self, x: Tensor, bias: Tensor | None) -> Tensor:
        """Keys or values, with the extra ones that every query may see."""
        shape = (x.shape[0], self.num_heads, 1, self.head_dim)
        extra = [] if bias is None else [self._heads(bias).expand(shape)]
        extra += [x.new_zeros(shape)] if self.add_zero_attn else []
        return torch.cat([x, *extra], 2) if extra else x

    def _check(self, query: Tensor, key: Tensor, value: Tensor) -> None:
        shapes = f"got {query.shape}, {key.shape} and {value.shape}"
        if query.dim() not in (2, 3) or not query.dim() == key.dim() == value.dim():
            raise AssertionError(f"MultiheadAttention: expected 2 or 3 dimensions in all inputs, {shapes}")
        if query.shape[-1] != self.embed_dim or key.shape[:-1] != value.shape[:-1]:
            raise AssertionError(
                f"MultiheadAttention: expected {self.embed_dim} features and one value a key, {shapes}"
            )

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        self._check(query, key, value)
        if is_causal and attn_mask is None:
            raise RuntimeError("MultiheadAttention: is_causal only describes attn_mask, and there is none")
        batched, dropout = query.dim() == 3, self.dropout if self.training else 0.0
        if key_padding_mask is not None and not batched:
            key_padding_mask = key_padding_mask.unsqueeze(0)
        q, k, v = map(self._heads, self._project(query, key, value))
        is_causal = is_causal and key_padding_mask is None and not need_weights
        keys = k.shape[2]
        mask = None if is_causal else _joined_masks(attn_mask, key_padding_mask, q, keys)
        k, v = self._extended(k, self.bias_k), self._extended(v, self.bias_v)
        if mask is not None and k.shape[2] > keys:
            mask = F.pad(mask, (0, k.shape[2] - keys))
        if need_weights:
            scores = (q * self.head_dim**-0.5) @ k.transpose(2, 3)
            weights = F.dropout(F.softmax(scores if mask is None else scores + mask, -1), dropout)
            mixed = weights @ v
            weights = weights.mean(1) if average_attn_weights else weights
            weights = weights if batched else weights.squeeze(0)
        else:
            mixed, weights = F.scaled_dot_product_attention(q, k, v, mask, dropout, is_causal), None
        mixed = mixed.transpose(1, 2) if self.batch_first or not batched else mixed.permute(2, 0, 1, 3)
        return F.linear(mixed.reshape(query.shape), self.out_proj.weight, self.out_proj.bias), weights
