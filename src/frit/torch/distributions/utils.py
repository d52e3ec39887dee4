"""Conversions of parameters."""

from typing import Any as _Any

from frit import torch as _torch


def broadcast_all(*values: _Any) -> tuple[_Any, ...]:
    """Numbers take the dtype and device of the first tensor."""
    if not all(isinstance(each, _torch.Tensor | int | float) for each in values):
        raise ValueError(f"expected tensors and numbers, got {[type(each).__name__ for each in values]}")
    model = next((each for each in values if isinstance(each, _torch.Tensor)), None)
    like = {"dtype": _torch.get_default_dtype()} if model is None else {"dtype": model.dtype, "device": model.device}
    tensors = [each if isinstance(each, _torch.Tensor) else _torch.tensor(each, **like) for each in values]
    return tuple(_torch.broadcast_tensors(*tensors))


def clamp_probs(probs: _Any) -> _Any:
    margin = _torch.finfo(probs.dtype).eps
    return probs.clamp(margin, 1 - margin)


def probs_to_logits(probs: _Any, is_binary: bool = False) -> _Any:
    probs = clamp_probs(probs)
    return probs.log() - (-probs).log1p() if is_binary else probs.log()


def logits_to_probs(logits: _Any, is_binary: bool = False) -> _Any:
    return logits.sigmoid() if is_binary else logits.softmax(-1)
