"""Layer normalisation with its backward pass: kernels inside autograd, and sums across programs.

Forward, each row becomes  y = n * weight + bias,  where  n = (x - mean) * scale  and  scale = 1 / sqrt(variance + eps).
Backward, with  g = dy * weight,

    dx = (g - mean(g) - n * mean(g * n)) * scale        needs only its own row;
    dweight = sum(dy * n),  dbias = sum(dy)             are sums over all the rows.

Programs cannot wait for one another, so a sum over all the rows takes two steps: each program totals its own share of
the rows, and the few totals are added afterwards. Unlike atomic additions, that gives the same bits on every run.
"""

import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
ROWS_PER_PROGRAM = 16


@triton.jit
def forward_kernel(x_ptr, weight_ptr, bias_ptr, y_ptr, mean_ptr, scale_ptr, width, eps, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    columns = tl.arange(0, BLOCK)
    inside = columns < width
    x = tl.load(x_ptr + row * width + columns, mask=inside, other=0.0).to(tl.float32)

    # Centre first: mean(x * x) - mean(x) ** 2 would lose every digit when the mean is large.
    mean = tl.sum(x, axis=0) / width
    centred = tl.where(inside, x - mean, 0.0)
    scale = tl.rsqrt(tl.sum(centred * centred, axis=0) / width + eps)

    weight = tl.load(weight_ptr + columns, mask=inside)
    bias = tl.load(bias_ptr + columns, mask=inside)
    tl.store(y_ptr + row * width + columns, centred * scale * weight + bias, mask=inside)
    tl.store(mean_ptr + row, mean)
    tl.store(scale_ptr + row, scale)


@triton.jit
def backward_kernel(
    dy_ptr, x_ptr, weight_ptr, mean_ptr, scale_ptr, dx_ptr, dweights_ptr, dbiases_ptr, rows, width,
    ROWS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    program = tl.program_id(0).to(tl.int64)
    columns = tl.arange(0, BLOCK)
    inside = columns < width
    weight = tl.load(weight_ptr + columns, mask=inside, other=0.0).to(tl.float32)
    dweight = tl.zeros((BLOCK,), dtype=tl.float32)
    dbias = tl.zeros((BLOCK,), dtype=tl.float32)

    for row in range(program * ROWS, tl.minimum((program + 1) * ROWS, rows)):
        offsets = row * width + columns
        x = tl.load(x_ptr + offsets, mask=inside, other=0.0).to(tl.float32)
        dy = tl.load(dy_ptr + offsets, mask=inside, other=0.0).to(tl.float32)
        scale = tl.load(scale_ptr + row)
        n = (x - tl.load(mean_ptr + row)) * scale
        g = dy * weight  # Zero in the padding, which therefore adds nothing to either sum.
        dx = (g - (tl.sum(g, axis=0) + n * tl.sum(g * n, axis=0)) / width) * scale
        tl.store(dx_ptr + offsets, dx, mask=inside)
        dweight += dy * n
        dbias += dy

    tl.store(dweights_ptr + program * width + columns, dweight, mask=inside)
    tl.store(dbiases_ptr + program * width + columns, dbias, mask=inside)


def row_settings(width):
    block = triton.next_power_of_2(width)
    return {"BLOCK": block, "num_warps": min(max(block // 512, 1), 16)}


class LayerNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, bias, eps):
        rows, width = x.shape
        y = torch.empty_like(x)
        mean, scale = torch.empty(2, rows, dtype=torch.float32, device=x.device)
        forward_kernel[(rows,)](x, weight, bias, y, mean, scale, width, eps, **row_settings(width))
        ctx.save_for_backward(x, weight, mean, scale)
        return y

    @staticmethod
    def backward(ctx, dy):
        x, weight, mean, scale = ctx.saved_tensors
        rows, width = x.shape
        programs = triton.cdiv(rows, ROWS_PER_PROGRAM)
        dx = torch.empty_like(x)
        dweights, dbiases = torch.empty(2, programs, width, dtype=torch.float32, device=x.device)
        backward_kernel[(programs,)](
            dy.contiguous(), x, weight, mean, scale, dx, dweights, dbiases, rows, width,
            ROWS=ROWS_PER_PROGRAM, **row_settings(width),
        )  # fmt: skip
        return dx, dweights.sum(0).to(weight.dtype), dbiases.sum(0).to(weight.dtype), None


def layer_norm(x, weight, bias, eps=1e-5):
    if not weight.shape == bias.shape == x.shape[1:]:
        raise ValueError(f"expected a weight and a bias of {x.shape[1:]}, got {weight.shape} and {bias.shape}")
    return LayerNorm.apply(x.contiguous(), weight.contiguous(), bias.contiguous(), eps)


def main():
    torch.manual_seed(0)
    for rows, width, dtype in ((37, 781, torch.float32), (19, 2051, torch.bfloat16)):
        shapes = (rows, width), (width,), (width,)
        inputs = [(1 + torch.randn(shape, device=DEVICE)).to(dtype).requires_grad_() for shape in shapes]
        dy = torch.randn(rows, width, device=DEVICE).to(dtype)
        y = layer_norm(*inputs)
        x, weight, bias = (tensor.double() for tensor in inputs)
        expected = torch.nn.functional.layer_norm(x, (width,), weight, bias).to(dtype)
        torch.testing.assert_close(y, expected)
        torch.testing.assert_close(torch.autograd.grad(y, inputs, dy), torch.autograd.grad(expected, inputs, dy))
        print(f"{rows} x {width}, {dtype}: the result and its three gradients match PyTorch")


if __name__ == "__main__":
    main()
