"""Tools that work on all of a model's parameters."""

from frit.torch._submodules import on_demand as _on_demand
from frit.torch.nn.utils import rnn
from frit.torch.nn.utils.clip_grad import clip_grad_norm_, clip_grad_value_, clip_grads_with_norm_, get_total_norm
from frit.torch.nn.utils.convert_parameters import parameters_to_vector, vector_to_parameters
from frit.torch.nn.utils.spectral_norm import remove_spectral_norm, spectral_norm
from frit.torch.nn.utils.weight_norm import remove_weight_norm, weight_norm

__all__ = [
    "clip_grad_norm_",
    "clip_grad_value_",
    "clip_grads_with_norm_",
    "get_total_norm",
    "parameters_to_vector",
    "remove_spectral_norm",
    "remove_weight_norm",
    "rnn",
    "spectral_norm",
    "vector_to_parameters",
    "weight_norm",
]


__getattr__ = _on_demand(__name__)
