"""Causal flash attention with its backward pass: softmax(Q K^T / sqrt(D)) V without the matrix of scores.

A program owns a block of queries and visits the keys block by block. For each query it keeps the largest score so far,
the sum of the weights exp(score - largest), and the weighted sum of the values. When a larger score turns up, both sums
are scaled down to match. Memory therefore grows with the length of the sequence and not with its square.

A query sees only the keys up to its own position. Blocks of keys beyond the diagonal are never visited, and only those
on the diagonal pay for a mask. Scores are multiplied by log2(e), because the hardware's exponential is in base 2.

The backward pass rebuilds the probabilities P from one saved number for each query, the logarithm of its sum. With
dS = P * (dO V^T - delta)  and  delta = sum(dO * O)  for each query,

    dQ = dS K / sqrt(D)        dK = dS^T Q / sqrt(D)        dV = P^T dO

One kernel owns blocks of queries and another blocks of keys, so no two programs add to the same element.
"""

import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
LOG2_E = tl.constexpr(1.4426950408889634)

CONFIGS = [  # BLOCK_N divides BLOCK_M, so that the diagonal starts where a block of keys does.
    triton.Config({"BLOCK_M": m, "BLOCK_N": n}, num_warps=warps, num_stages=3)
    for m, n, warps in ((128, 128, 8), (128, 64, 8), (128, 64, 4), (64, 64, 4))
]


def worth_timing(configs, arguments, **_):
    return [config for config in configs if config.kwargs["BLOCK_M"] <= max(arguments["length"] // 2, 64)]


@triton.jit
def row_offsets(positions, length, D: tl.constexpr):
    """Where those positions of this program's head lie in a contiguous (batch, heads, length, D) tensor."""
    head_start = tl.program_id(1).to(tl.int64) * length * D
    return head_start + (positions[:, None] * D + tl.arange(0, D)[None, :])


@triton.jit
def load_rows(ptr, positions, length, D: tl.constexpr):
    return tl.load(ptr + row_offsets(positions, length, D), mask=positions[:, None] < length, other=0.0)


@triton.jit
def store_rows(ptr, rows, positions, length, D: tl.constexpr):
    tl.store(ptr + row_offsets(positions, length, D), rows, mask=positions[:, None] < length)


@triton.jit
def attend(
    out, total, largest, q, queries, k_ptrs, v_ptrs, start, stop, length, scale,
    D: tl.constexpr, BLOCK_N: tl.constexpr, DIAGONAL: tl.constexpr,
):  # fmt: skip
    """Takes the keys from `start` to `stop` into the three running results."""
    for first in range(start, stop, BLOCK_N):
        if DIAGONAL:
            keys = first + tl.arange(0, BLOCK_N)
            k = tl.load(k_ptrs + first * D, mask=keys[:, None] < length, other=0.0)
            v = tl.load(v_ptrs + first * D, mask=keys[:, None] < length, other=0.0)
        else:
            k = tl.load(k_ptrs + first * D)
            v = tl.load(v_ptrs + first * D)
        scores = tl.dot(q, tl.trans(k))
        if DIAGONAL:
            scores = tl.where(keys[None, :] <= queries[:, None], scores, -float("inf"))
        new_largest = tl.maximum(largest, tl.max(scores, axis=1) * scale)
        weights = tl.exp2(scores * scale - new_largest[:, None])
        shrink = tl.exp2(largest - new_largest)
        total = total * shrink + tl.sum(weights, axis=1)
        out = tl.dot(weights.to(v.dtype), v, out * shrink[:, None])
        largest = new_largest
    return out, total, largest


@triton.autotune(CONFIGS, key=["length", "D"], prune_configs_by={"early_config_prune": worth_timing})
@triton.jit
def forward_kernel(
    q_ptr, k_ptr, v_ptr, out_ptr, log_total_ptr, length, scale,
    D: tl.constexpr, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr,
):  # fmt: skip
    # The last queries have the most keys to visit, so they go first.
    diagonal = (tl.num_programs(0) - 1 - tl.program_id(0)) * BLOCK_M
    queries = diagonal + tl.arange(0, BLOCK_M)
    q = load_rows(q_ptr, queries, length, D)
    first_keys = row_offsets(tl.arange(0, BLOCK_N), length, D)
    k_ptrs, v_ptrs = k_ptr + first_keys, v_ptr + first_keys
    scale *= LOG2_E

    out = tl.zeros((BLOCK_M, D), dtype=tl.float32)
    total = tl.zeros((BLOCK_M,), dtype=tl.float32)
    largest = tl.full((BLOCK_M,), -float("inf"), dtype=tl.float32)
    out, total, largest = attend(
        out, total, largest, q, queries, k_ptrs, v_ptrs, 0, diagonal, length, scale, D, BLOCK_N, False
    )
    out, total, largest = attend(
        out, total, largest, q, queries, k_ptrs, v_ptrs, diagonal, diagonal + BLOCK_M, length, scale, D, BLOCK_N, True
    )
    store_rows(out_ptr, out / total[:, None], queries, length, D)
    tl.store(log_total_ptr + tl.program_id(1) * length + queries, largest + tl.log2(total), mask=queries < length)


@triton.jit
def query_gradient_kernel(
    q_ptr, k_ptr, v_ptr, out_ptr, dout_ptr, log_total_ptr, delta_ptr, dq_ptr, length, scale,
    D: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Computes dQ, and leaves delta for the next kernel."""
    diagonal = tl.program_id(0) * BLOCK
    queries = diagonal + tl.arange(0, BLOCK)
    places = tl.program_id(1) * length + queries
    q = load_rows(q_ptr, queries, length, D)
    dout = load_rows(dout_ptr, queries, length, D)
    log_total = tl.load(log_total_ptr + places, mask=queries < length, other=0.0)
    delta = tl.sum(dout.to(tl.float32) * load_rows(out_ptr, queries, length, D).to(tl.float32), axis=1)
    tl.store(delta_ptr + places, delta, mask=queries < length)

    dq = tl.zeros((BLOCK, D), dtype=tl.float32)
    for first in range(0, diagonal + BLOCK, BLOCK):
        keys = first + tl.arange(0, BLOCK)
        k = load_rows(k_ptr, keys, length, D)
        v = load_rows(v_ptr, keys, length, D)
        p = tl.exp2(tl.dot(q, tl.trans(k)) * (scale * LOG2_E) - log_total[:, None])
        p = tl.where(keys[None, :] <= queries[:, None], p, 0.0)
        ds = p * (tl.dot(dout, tl.trans(v)) - delta[:, None])
        dq = tl.dot(ds.to(k.dtype), k, dq)
    store_rows(dq_ptr, dq * scale, queries, length, D)


@triton.jit
def key_gradient_kernel(
    q_ptr, k_ptr, v_ptr, dout_ptr, log_total_ptr, delta_ptr, dk_ptr, dv_ptr, length, scale,
    D: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Computes dK and dV. Its tiles of P and dS have a row for each key, which saves transposing them."""
    diagonal = tl.program_id(0) * BLOCK
    keys = diagonal + tl.arange(0, BLOCK)
    k = load_rows(k_ptr, keys, length, D)
    v = load_rows(v_ptr, keys, length, D)

    dk = tl.zeros((BLOCK, D), dtype=tl.float32)
    dv = tl.zeros((BLOCK, D), dtype=tl.float32)
    for first in range(diagonal, length, BLOCK):
        queries = first + tl.arange(0, BLOCK)
        places = tl.program_id(1) * length + queries
        # A query beyond the end loads as zeros, and so adds nothing to either gradient.
        q = load_rows(q_ptr, queries, length, D)
        dout = load_rows(dout_ptr, queries, length, D)
        log_total = tl.load(log_total_ptr + places, mask=queries < length, other=0.0)
        delta = tl.load(delta_ptr + places, mask=queries < length, other=0.0)
        p = tl.exp2(tl.dot(k, tl.trans(q)) * (scale * LOG2_E) - log_total[None, :])
        p = tl.where(keys[:, None] <= queries[None, :], p, 0.0)
        ds = p * (tl.dot(v, tl.trans(dout)) - delta[None, :])
        dv = tl.dot(p.to(dout.dtype), dout, dv)
        dk = tl.dot(ds.to(q.dtype), q, dk)
    store_rows(dk_ptr, dk * scale, keys, length, D)
    store_rows(dv_ptr, dv, keys, length, D)


class Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx, q, k, v):
        batch, heads, length, D = q.shape
        out = torch.empty_like(q)
        log_total = torch.empty(batch, heads, length, dtype=torch.float32, device=q.device)

        def grid(config):
            return triton.cdiv(length, config["BLOCK_M"]), batch * heads

        forward_kernel[grid](q, k, v, out, log_total, length, D**-0.5, D)
        ctx.save_for_backward(q, k, v, out, log_total)
        return out

    @staticmethod
    def backward(ctx, dout):
        q, k, v, out, log_total = ctx.saved_tensors
        batch, heads, length, D = q.shape
        dout = dout.contiguous()
        dq, dk, dv, delta = map(torch.empty_like, (q, k, v, log_total))
        block = 64
        grid = triton.cdiv(length, block), batch * heads
        query_gradient_kernel[grid](q, k, v, out, dout, log_total, delta, dq, length, D**-0.5, D, block)
        key_gradient_kernel[grid](q, k, v, dout, log_total, delta, dk, dv, length, D**-0.5, D, block)
        return dq, dk, dv


def attention(q, k, v):
    """Each tensor is (batch, heads, length, D), in float16 or bfloat16. D is a power of two, 16 or more."""
    if not q.shape == k.shape == v.shape:
        raise ValueError(f"expected equal shapes, got {tuple(q.shape)}, {tuple(k.shape)} and {tuple(v.shape)}")
    return Attention.apply(q.contiguous(), k.contiguous(), v.contiguous())


def main():
    torch.manual_seed(0)
    for shape, dtype in (((1, 2, 157, 64), torch.float16), ((2, 1, 75, 64), torch.bfloat16)):
        inputs = [torch.randn(shape, device=DEVICE).to(dtype).requires_grad_() for _ in "qkv"]
        dout = torch.randn(shape, device=DEVICE).to(dtype)
        out = attention(*inputs)
        exact = [tensor.double() for tensor in inputs]
        expected = torch.nn.functional.scaled_dot_product_attention(*exact, is_causal=True).to(dtype)
        # The kernels round P and dS to the inputs' type, so sums that cancel keep an error of about that size.
        tolerance = dict.fromkeys(("rtol", "atol"), 2 * torch.finfo(dtype).eps)
        torch.testing.assert_close(out, expected, **tolerance)
        gradients = torch.autograd.grad(out, inputs, dout)
        torch.testing.assert_close(gradients, torch.autograd.grad(expected, inputs, dout), **tolerance)
        print(f"{shape}, {dtype}: the result and its three gradients match PyTorch")


if __name__ == "__main__":
    main()
