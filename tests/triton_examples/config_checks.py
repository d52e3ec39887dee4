"""Checks every config of the autotuned tutorials, whose own checks see only the winners. Runs under `frit run`."""

import sys
from pathlib import Path
from unittest import mock

import torch
import triton

sys.path.append(str(Path(__file__).parents[2] / "examples" / "triton"))

import attention
import matmul


def random(*shape):
    return torch.randn(shape, device=matmul.DEVICE).bfloat16()


def check_matmul():
    # Multiples of 16 get the wide, pipelined loads; still no tile divides them. K is longer than any pipeline.
    a, b = random(144, 336), random(336, 272)
    torch.testing.assert_close(matmul.matmul(a, b), (a.double() @ b.double()).bfloat16(), rtol=2**-7, atol=1e-4)


def check_attention():
    q, k, v = random(3, 1, 1, 523, 64)
    expected = torch.nn.functional.scaled_dot_product_attention(q.double(), k.double(), v.double(), is_causal=True)
    torch.testing.assert_close(attention.attention(q, k, v).double(), expected, rtol=2**-7, atol=2**-7)


torch.manual_seed(0)
for module, name, check in ((matmul, "matmul_kernel", check_matmul), (attention, "forward_kernel", check_attention)):
    for config in module.CONFIGS:
        print(config, file=sys.stderr)
        with mock.patch.object(module, name, triton.autotune([config], key=[])(getattr(module, name).fn)):
            check()
    print(f"{module.__name__} on {module.DEVICE}: passed")
