"""Vector addition: programs, tiles and masks.

A launch starts a grid of programs. All of them run the same function, and each asks `tl.program_id` which part of the
data is its own. A program works on a whole tile at a time; how the tile is spread over threads or vector lanes is the
compiler's business. A tile's size is a power of two known at compile time, so the last tile usually overhangs the
data, and a mask keeps it from touching what lies beyond.
"""

import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@triton.jit
def add_kernel(x_ptr, y_ptr, out_ptr, size, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < size
    x = tl.load(x_ptr + offsets, mask=inside)
    y = tl.load(y_ptr + offsets, mask=inside)
    tl.store(out_ptr + offsets, x + y, mask=inside)


def add(x, y):
    if x.shape != y.shape:
        raise ValueError(f"expected equal shapes, got {tuple(x.shape)} and {tuple(y.shape)}")
    # A kernel receives only the address of a tensor's first element, and this one assumes that the rest follow it.
    x, y = x.contiguous(), y.contiguous()
    out = torch.empty_like(x)
    size, block = out.numel(), 1024
    add_kernel[(triton.cdiv(size, block),)](x, y, out, size, BLOCK=block)
    return out


def main():
    torch.manual_seed(0)
    for size in (1, 4096, 98_431):
        x, y = torch.randn(2, size, device=DEVICE)
        torch.testing.assert_close(add(x, y), x + y, rtol=0, atol=0)
        print(f"{size} elements: matches PyTorch")


if __name__ == "__main__":
    main()
