"""The problems that kernels.py times. Each has a kernel, and a library call that computes the same."""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import torch
from torch.nn import functional

sys.path.append(str(Path(__file__).parents[1] / "examples" / "triton"))
# Liger imports these if they are installed, which takes many seconds. Its kernels use neither.
sys.modules["peft"] = sys.modules["transformers"] = None


class Case(NamedTuple):
    module: str  # holds the kernel
    kernel: Callable  # takes that module and the inputs
    library: Callable  # takes the inputs; in float64 it gives the right answer
    inputs: tuple
    work: float
    unit: str = "GB/s"
    autotuned: str | None = None  # the name in the module of a kernel that is autotuned
    isolate: Callable | None = None  # takes what `kernel` takes; returns the call to time, and one to make before it

    def bound_kernel(self):
        return partial(self.kernel, importlib.import_module(self.module), *self.inputs)


def _random(device, *shapes, half=False):
    """CPUs have no arithmetic in bfloat16, so they get float32 throughout."""
    dtype = torch.bfloat16 if half and device == "cuda" else torch.float32
    return tuple(torch.randn(shape, device=device, dtype=dtype) for shape in shapes)


def _matrix_shape(device):
    return (16384, 4096) if device == "cuda" else (4096, 1024)


def add(device):
    size = 2**26 if device == "cuda" else 2**22
    x, y = _random(device, size, size)
    return Case("vector_add", lambda module, x, y: module.add(x, y), torch.add, (x, y), 3 * x.nbytes)


def softmax(device):
    [x] = _random(device, _matrix_shape(device))
    return Case("softmax", lambda module, x: module.softmax(x), partial(torch.softmax, dim=1), (x,), 2 * x.nbytes)


def layer_norm(device):
    rows, width = _matrix_shape(device)
    inputs = _random(device, (rows, width), width, width, half=True)

    def library(x, weight, bias):
        return functional.layer_norm(x, (width,), weight, bias)

    return Case("layer_norm", lambda module, *inputs: module.layer_norm(*inputs), library, inputs, 2 * inputs[0].nbytes)


def rms_norm(device):
    rows, width = _matrix_shape(device)
    x, weight = _random(device, (rows, width), width, half=True)

    def kernel(module, x, weight):
        return module.LigerRMSNormFunction.apply(x, weight, 1e-6)

    def library(x, weight):
        return functional.rms_norm(x, (width,), weight, 1e-6)

    return Case("liger_kernel.ops.rms_norm", kernel, library, (x, weight), 2 * x.nbytes)


def cross_entropy(device):
    """The loss and its gradient, which Liger's one kernel writes over the logits."""
    rows, classes = 4096 if device == "cuda" else 128, 32000
    [logits] = _random(device, (rows, classes), half=True)
    labels = torch.randint(classes, (rows,), device=device)

    def kernel(module, logits, labels):
        overwritten = logits.clone().requires_grad_()
        loss = module.LigerCrossEntropyFunction.apply(overwritten, labels, None)[0]
        return loss.detach(), overwritten.detach()

    def library(logits, labels):
        logits = logits.detach().requires_grad_()
        loss = functional.cross_entropy(logits, labels)
        return loss.detach(), *torch.autograd.grad(loss, logits)

    def isolate(module, logits, labels):
        # Liger's function waits for the device three times, so its launch is recorded and repeated without it.
        with mock.patch.object(module, "liger_cross_entropy_kernel", mock.MagicMock()) as recorder:
            _, overwritten = kernel(module, logits, labels)
        [grid], call = recorder.__getitem__.call_args.args, recorder.__getitem__.return_value.call_args
        launch = partial(module.liger_cross_entropy_kernel[grid], *call.args, **call.kwargs)
        return launch, partial(overwritten.copy_, logits)

    return Case("liger_kernel.ops.cross_entropy", kernel, library, (logits, labels), 2 * logits.nbytes, isolate=isolate)


def matmul(device):
    size = 4096 if device == "cuda" else 1024
    inputs = _random(device, (size, size), (size, size), half=True)

    def blas(a, b):
        return a @ b if a.is_cuda else torch.from_numpy(a.numpy() @ b.numpy())

    def kernel(module, a, b):
        return module.matmul(a, b)

    return Case("matmul", kernel, blas, inputs, 2 * size**3, "GFLOP/s", autotuned="matmul_kernel")


def attention(device):
    shape = batch, heads, length, width = (16, 12, 1024, 64) if device == "cuda" else (1, 4, 1024, 64)
    inputs = _random(device, shape, shape, shape, half=True)
    operations = 2 * batch * heads * length**2 * width  # Half of each of two products.

    def kernel(module, q, k, v):
        return module.attention(q, k, v)

    library = partial(functional.scaled_dot_product_attention, is_causal=True)
    return Case("attention", kernel, library, inputs, operations, "GFLOP/s", autotuned="forward_kernel")


def launch(device):
    """A kernel so short that the host is all that can hold it up."""
    x, y, out = _random(device, 1024, 1024, 1024)

    def kernel(module, x, y):
        module.add_kernel[(1,)](x, y, out, 1024, BLOCK=1024)
        return out

    return Case("vector_add", kernel, torch.add, (x, y), 3 * x.nbytes)
