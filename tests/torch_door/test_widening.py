"""The elementwise functions and reductions that CUDA's autocast runs in float32. PyTorch on a CPU cannot show them."""

import pytest
from engines import GPU, using

import frit.torch as torch

WIDENED = {
    **dict.fromkeys(("exp", "log", "log1p", "rsqrt", "reciprocal", "square", "sum", "prod", "norm"), ()),
    **dict.fromkeys(("pow", "cumsum", "cumprod", "logsumexp"), (0,)),
}


@pytest.mark.parametrize("name", [*WIDENED, "sqrt", "tanh", "sigmoid", "mean", "var", "amax"])
def test_result_type_under_autocast(name):
    with using(GPU), torch.autocast("cuda", torch.bfloat16):
        x = torch.ones(3, dtype=torch.bfloat16, device="cuda")
        result = getattr(x, name)(*WIDENED.get(name, ()))
        assert result.dtype == (torch.float32 if name in WIDENED else torch.bfloat16)
        assert x.exp_().dtype == torch.bfloat16
