"""Dropout that stores no mask: random numbers without a state.

`tl.rand(seed, offsets)` is a pure function. It scrambles each offset with the seed (the Philox generator), so any
program can draw any element's number, in any order and as often as it likes. The backward pass therefore needs no
saved mask: given the same seed, the same kernel drops the same elements of the gradient.
"""

import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@triton.jit(do_not_specialize=["seed"])  # Otherwise a seed of 1, or a multiple of 16, would get a kernel of its own.
def dropout_kernel(x_ptr, out_ptr, size, p, seed, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < size
    x = tl.load(x_ptr + offsets, mask=inside)
    kept = tl.rand(seed, offsets) >= p
    # The survivors grow, so that the expected value of each element stays the same.
    tl.store(out_ptr + offsets, tl.where(kept, x / (1 - p), 0.0), mask=inside)


class Dropout(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, p, seed):
        ctx.p, ctx.seed = p, seed
        x = x.contiguous()
        out = torch.empty_like(x)
        size, block = x.numel(), 1024
        dropout_kernel[(triton.cdiv(size, block),)](x, out, size, p, seed, BLOCK=block)
        return out

    @staticmethod
    def backward(ctx, dout):
        return Dropout.apply(dout, ctx.p, ctx.seed), None, None


def dropout(x, p, seed):
    if not 0 <= p < 1:
        raise ValueError(f"expected a probability from 0 up to, but not including, 1; got {p}")
    return Dropout.apply(x, float(p), seed)


def main():
    torch.manual_seed(0)
    size, p = 50_021, 0.3
    x = (1 + torch.rand(size, device=DEVICE)).requires_grad_()
    out = dropout(x, p, seed=123)
    kept = out != 0
    torch.testing.assert_close(out, x * kept / (1 - p))
    torch.testing.assert_close(torch.autograd.grad(out.sum(), x)[0], kept / (1 - p))
    torch.testing.assert_close(dropout(x, p, seed=123), out, rtol=0, atol=0)

    # At this size, 0.01 is more than four standard deviations of either share.
    share = kept.float().mean().item()
    torch.testing.assert_close(share, 1 - p, rtol=0, atol=0.01)
    kept_twice = kept & (dropout(x, p, seed=124) != 0)
    torch.testing.assert_close(kept_twice.float().mean().item(), (1 - p) ** 2, rtol=0, atol=0.01)
    print(f"kept {share:.4f} of {size} elements: the values and the gradient match PyTorch")


if __name__ == "__main__":
    main()
