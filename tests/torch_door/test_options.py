"""Options that look like hints, but change what PyTorch gives."""

import warnings

import numpy
import pytest
import torch as real

from frit import torch

AT_THE_END, WITH_A_GAP = [[0, 0, 0], [0, 1, 1]], [[0, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    "padding, layer, stack, has_grad, has_zeros",
    [
        (AT_THE_END, {}, {}, False, True),
        (AT_THE_END, {"activation": "gelu"}, {"mask_check": False}, False, True),
        (AT_THE_END, {}, {"enable_nested_tensor": False}, False, False),
        (AT_THE_END, {"norm_first": True}, {}, False, False),
        (AT_THE_END, {"nhead": 1}, {}, False, False),
        (AT_THE_END, {}, {}, True, False),
        (WITH_A_GAP, {}, {}, False, False),
    ],
)
def test_an_encoder_infers_zeros_for_padding_where_pytorch_does(padding, layer, stack, has_grad, has_zeros):
    src, weights, results = numpy.random.default_rng(0).standard_normal((2, 3, 4), numpy.float32), None, []
    for door in (real, torch):
        with warnings.catch_warnings(action="ignore"), door.set_grad_enabled(has_grad):
            sizes = {"d_model": 4, "nhead": 2, "dim_feedforward": 8, "batch_first": True}
            encoder = door.nn.TransformerEncoder(door.nn.TransformerEncoderLayer(**sizes | layer), 2, **stack).eval()
            weights = weights or {name: each.numpy() for name, each in encoder.state_dict().items()}
            encoder.load_state_dict({name: door.tensor(each) for name, each in weights.items()})
            found = encoder(door.tensor(src), src_key_padding_mask=door.tensor(padding).bool())
        results.append(found.detach().numpy())
    assert (results[0] == 0).any() == has_zeros
    numpy.testing.assert_allclose(results[1], results[0], atol=1e-5)


@pytest.mark.parametrize("door", [real, torch], ids=["oracle", "frit"])
def test_gradcheck_finds_a_backward_that_ignores_its_gradient(door):
    class SumOfSquares(door.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return x.square().sum()

        @staticmethod
        def backward(ctx, gradient):
            return 2 * ctx.saved_tensors[0]

    with pytest.raises(RuntimeError, match="not multiplied by grad_output"):
        door.autograd.gradcheck(SumOfSquares.apply, door.ones(2, dtype=door.float64, requires_grad=True))


def test_tensors_are_made_pinned():
    made = torch.empty(2, pin_memory=True), torch.randn(2, pin_memory=True), torch.tensor([1], pin_memory=True)
    assert all(each.is_pinned() and each.pin_memory() is each for each in made) and not torch.empty(2).is_pinned()
