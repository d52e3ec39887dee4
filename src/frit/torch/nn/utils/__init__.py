"""Tools that work on all of a model's parameters."""

from frit.torch.nn.utils import rnn
from frit.torch.nn.utils.clip_grad import clip_grad_norm_, clip_grad_value_, clip_grads_with_norm_, get_total_norm
from frit.torch.nn.utils.convert_parameters import parameters_to_vector, vector_to_parameters

__all__ = [
    "clip_grad_norm_",
    "clip_grad_value_",
    "clip_grads_with_norm_",
    "get_total_norm",
    "parameters_to_vector",
    "rnn",
    "vector_to_parameters",
]


def __getattr__(name: str) -> object:
    raise AttributeError(f"module 'torch.nn.utils' has no attribute {name!r} in frit")
