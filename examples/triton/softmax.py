"""Softmax over rows: reductions, and why fusing pays.

Written as separate array operations, softmax passes over memory five times: for the maximum, the difference, the
exponential, the sum and the quotient. Here a program keeps one whole row in registers, so each element is read once
and written once. The arithmetic is nearly free beside that traffic.
"""

import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@triton.jit
def softmax_kernel(x_ptr, out_ptr, width, BLOCK: tl.constexpr):
    start = tl.program_id(0).to(tl.int64) * width  # In 64 bits, since a matrix may hold more than 2**31 elements.
    columns = tl.arange(0, BLOCK)
    inside = columns < width
    # Padding with -inf changes neither the maximum nor, once exponentiated, the sum.
    x = tl.load(x_ptr + start + columns, mask=inside, other=-float("inf")).to(tl.float32)
    # Subtracting the maximum leaves the result as it is, and keeps the exponential from overflowing.
    weights = tl.exp(x - tl.max(x, axis=0))
    tl.store(out_ptr + start + columns, weights / tl.sum(weights, axis=0), mask=inside)


def softmax(x):
    x = x.contiguous()
    rows, width = x.shape
    out = torch.empty_like(x)
    block = triton.next_power_of_2(width)
    # A longer row gets more warps, so that each thread's share still fits in its registers.
    softmax_kernel[(rows,)](x, out, width, BLOCK=block, num_warps=min(max(block // 512, 1), 16))
    return out


def main():
    torch.manual_seed(0)
    for rows, width, dtype in ((37, 781, torch.float32), (3, 1, torch.float32), (5, 4099, torch.float16)):
        x = (100 + 5 * torch.randn(rows, width, device=DEVICE)).to(dtype)  # exp(100) overflows float32.
        torch.testing.assert_close(softmax(x), torch.softmax(x.double(), dim=1).to(dtype))
        print(f"{rows} x {width}, {dtype}: matches PyTorch")


if __name__ == "__main__":
    main()
