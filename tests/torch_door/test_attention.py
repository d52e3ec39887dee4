"""What the table cannot show of attention: its kernels on many tiles, dropout, memory, layouts and compiles."""

from types import SimpleNamespace

import numpy
import pytest
import torch as real
from engines import GPU, using
from torch_door.oracle import check, on_device, rows

import frit
import frit.torch as torch
from frit._graph.value import locate
from frit._primitives.calls import attention as primitives
from frit._records import counts
from frit.torch.nn.functional import scaled_dot_product_attention as attend


def fused_projection(F, t):
    q, k, v = t(2, 150, 3, 2, 64).permute(2, 0, 3, 1, 4)
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


def odd_sizes_groups_and_a_bias(F, t):
    return F.scaled_dot_product_attention(
        t(2, 4, 70, 21), t(2, 2, 131, 21), t(2, 2, 131, 9), t(4, 70, 131), enable_gqa=True
    )


def rows_that_see_nothing_at_first_or_at_all(F, t, mask):
    seen = mask(2, 1, 67, 140)
    seen[:, :, 3], seen[:, :, 5, :130] = False, False
    return F.scaled_dot_product_attention(t(2, 2, 67, 40), t(2, 2, 140, 40), t(2, 2, 140, 128), seen)


def one_query_with_padding_and_strides(F, t, mask):
    key, value = t(2, 2, 8, 75).mT, t(2, 2, 75, 9)[..., 1:]
    return F.scaled_dot_product_attention(t(2, 2, 1, 8), key, value, mask(2, 1, 1, 75)).sum()


@pytest.mark.parametrize(
    "function, dtype",
    [
        (fused_projection, "bfloat16"),
        (odd_sizes_groups_and_a_bias, "float32"),
        (rows_that_see_nothing_at_first_or_at_all, "float16"),
        (one_query_with_padding_and_strides, "float64"),
    ],
)
def test_kernels(compiled, function, dtype):
    check(*rows(function, dtypes=(dtype,)), compiled)


def random(*shape, dtype=torch.float32):
    return torch.tensor(numpy.random.default_rng(shape).standard_normal(shape)).to(dtype)


def dropped_probabilities(q, k, probability):
    """With the identity for values, the result is the probabilities themselves."""
    value = torch.tensor(numpy.eye(k.shape[-2])).to(q.dtype).expand(*k.shape[:2], -1, -1).contiguous().requires_grad_()
    return attend(q, k, value, dropout_p=probability, is_causal=False, enable_gqa=True), value


def test_dropout_backward_sees_the_mask_of_forward(engine):
    with on_device(engine):
        torch.manual_seed(3)
        q, k = random(2, 4, 70, 16).requires_grad_(), random(2, 2, 80, 16).requires_grad_()
        out, v = dropped_probabilities(q, k, 0.3)
        upstream = random(*out.shape)
        first_order = torch.autograd.grad(out, (q, k, v), upstream, retain_graph=True)
        composed = torch.autograd.grad(out, (q, k, v), upstream, create_graph=True) if engine == "never" else ()
        out, upstream, *inputs = (real.tensor(x.tolist(), dtype=real.float64) for x in (out, upstream, q, k, v))
    q, k, v = (x.requires_grad_() for x in inputs)
    expected = ((q @ k.repeat_interleave(2, 1).mT / 4).softmax(-1) * (out != 0) / 0.7) @ v.repeat_interleave(2, 1)
    real.testing.assert_close(out, expected, rtol=1e-5, atol=1e-6)
    gradients = real.autograd.grad(expected, inputs, upstream)
    for found, wanted in [*zip(first_order, gradients), *zip(composed, gradients)]:
        numpy.testing.assert_allclose(found.tolist(), wanted, rtol=1e-4, atol=1e-5)
    assert abs((out != 0).double().mean() - 0.7) < 0.01


def test_dropout_is_independent_across_elements_heads_and_calls():
    def draw():
        zeros = torch.zeros(2, 2, 256, 1)
        return dropped_probabilities(zeros, zeros, 0.5)[0].detach().numpy() * 256 - 1  # 1 if kept, else -1

    with using("never"):
        torch.manual_seed(0)
        first, second = draw(), draw()
        torch.manual_seed(0)
        assert (draw() == first).all()
    shifted = [numpy.roll(first, 1, axis) for axis in range(4)]
    squares = first * shifted[2] * shifted[3] * numpy.roll(first, (1, 1), (2, 3))
    for product in first, first * second, first * first.mT - numpy.eye(256), squares, *(first * x for x in shifted):
        assert abs(product.mean()) < 6 / product.size**0.5
    between_rows = (first @ first.mT / 16)[..., ~numpy.eye(256, dtype=bool)]
    assert abs(between_rows.std() - 1) < 0.02


def test_a_replayed_step_draws_a_new_mask(compiled):
    with on_device(compiled):
        q, k = random(2, 4, 70, 16), random(2, 2, 80, 16)
        frit.eval(q, k)
        seen = [dropped_probabilities(q, k, 0.3)[0].tolist()]
        before = counts.plans
        seen += [dropped_probabilities(q, k, 0.3)[0].tolist() for _ in range(4)]
    assert counts.plans == before and all(seen.count(each) == 1 for each in seen)


def fused_step(x):
    q, k, v = (each.view(*x.shape[:2], -1, 64).transpose(1, 2) for each in x.chunk(3, 2))
    out = attend(q, k, v, is_causal=True).transpose(1, 2).view(*x.shape[:2], -1)
    return out, torch.autograd.grad(out, x, out.detach())[0]


def test_a_fused_projection_needs_no_copy_and_a_new_length_no_kernel(compiled):
    from frit._kernels import attention as kernels

    functions = kernels.attention, kernels.attention_query_gradient, kernels.attention_key_gradient
    with on_device(compiled):
        known = None
        for length in 65, 16, 3, 128:
            x = random(2, length, 3 * 128, dtype=torch.bfloat16).requires_grad_()
            frit.eval(x)
            before = counts.launches
            out, gradient = fused_step(x)
            assert locate(out)[0].op.primitive is primitives.ATTENTION
            frit.eval(out, gradient)
            assert counts.launches - before == 2
            known = known or [len(function._kernels) for function in functions]
    assert [len(function._kernels) for function in functions] == known


def test_memory_is_linear_in_the_length():
    with using("always") as device:
        x = random(1, 4096, 3 * 64, dtype=torch.bfloat16).requires_grad_()
        frit.eval(x)
        sizes, allocate = [], device.allocate
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(device, "allocate", lambda nbytes: sizes.append(nbytes) or allocate(nbytes))
            frit.eval(*fused_step(x))
    assert 0 < sum(sizes) < 2 * x.numel() * x.element_size()


def test_numpy_takes_a_few_queries_at_a_time(monkeypatch):
    monkeypatch.setattr("frit._primitives.calls.attention_numpy.SCORES_AT_ONCE", 100)
    with using("never"):
        for function in fused_projection, odd_sizes_groups_and_a_bias:
            check(*rows(function))


def test_smaller_tiles_serve_a_card_with_little_shared_memory(monkeypatch):
    from dataclasses import replace

    with using(GPU) as device:
        monkeypatch.setattr(device, "target", replace(device.target, shared_bytes=40 << 10))
        row = "F.scaled_dot_product_attention(t(1, 1, 70, 48), t(1, 1, 90, 48), t(1, 1, 90, 48), is_causal=True)"
        check(*rows(row, dtypes=("float16",)), GPU)


@pytest.mark.parametrize(("engine", "expected"), [("auto", ["own", "cuDNN"]), ("always", ["own", "own"])])
def test_a_run_that_must_repeat_never_changes_kernels(engine, expected, monkeypatch):
    used = []
    monkeypatch.setattr(primitives, "_may_be_faster_by_vendor", lambda *_: True)
    monkeypatch.setattr(primitives, "_own_routine", lambda *_: lambda: used.append("own"))
    monkeypatch.setattr(primitives, "_vendor_routine", lambda *_: lambda: used.append("cuDNN"))
    with using(engine) as device:
        routine = primitives._routine.__wrapped__(device, SimpleNamespace(may_use_vendor=True))
    for _ in range(primitives.VENDOR_AFTER_CALLS):
        routine()
    assert used[-2:] == expected


@pytest.mark.gpu
def test_work_that_recurs_goes_to_cudnn_if_it_is_installed(monkeypatch):
    monkeypatch.setattr(primitives, "VENDOR_WORK", 0)
    monkeypatch.setattr(primitives, "VENDOR_AFTER_CALLS", 2)
    primitives._routine.cache_clear()
    row = "F.scaled_dot_product_attention(*t(2, 192, 3, 2, 128).permute(2, 0, 3, 1, 4), is_causal=True)"
    with using("cuda") as device:
        if device.dnn:
            device.dnn.refusal = None
        for _ in range(3):
            check(*rows(row, dtypes=("bfloat16",)), "cuda")
        assert device.dnn is None or device.dnn.refusal is None
    primitives._routine.cache_clear()
