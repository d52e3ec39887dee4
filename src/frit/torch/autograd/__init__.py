"""Automatic differentiation."""

from frit.torch._backward import backward, grad
from frit.torch._submodules import on_demand as _on_demand
from frit.torch.autograd.anomaly_mode import detect_anomaly, set_detect_anomaly
from frit.torch.autograd.function import Function
from frit.torch.autograd.grad_mode import enable_grad, inference_mode, no_grad, set_grad_enabled
from frit.torch.autograd.gradcheck import gradcheck, gradgradcheck
from frit.torch.autograd.variable import Variable

__all__ = [
    "Function",
    "Variable",
    "backward",
    "detect_anomaly",
    "enable_grad",
    "grad",
    "gradcheck",
    "gradgradcheck",
    "inference_mode",
    "no_grad",
    "set_detect_anomaly",
    "set_grad_enabled",
]
__getattr__ = _on_demand(__name__)
