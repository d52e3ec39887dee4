"""Matrix multiplication: `tl.dot`, the order of programs, and autotuning.

Each program owns one BLOCK_M x BLOCK_N tile of C = A @ B. It walks along K, multiplies a tile of A by a tile of B at
each step, and keeps the running total in float32. A larger tile does more arithmetic for each byte that it loads, but
takes more registers and leaves fewer programs to share out. The best balance depends on the sizes and the device, so
`triton.autotune` times the candidates when it first meets a problem, and remembers the winner.
"""

import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

CONFIGS = [
    triton.Config({"BLOCK_M": m, "BLOCK_N": n, "BLOCK_K": k}, num_warps=warps, num_stages=stages)
    for m, n, k, warps, stages in (
        (128, 256, 64, 8, 3),
        (128, 256, 64, 8, 4),
        (128, 128, 64, 8, 4),
        (128, 128, 64, 4, 3),
        (128, 128, 32, 8, 3),
        (64, 64, 32, 4, 3),
        (32, 32, 32, 2, 2),
    )
]


def worth_timing(configs, arguments, **_):
    """Leaves out the tiles that are larger than the result, and those that need too much shared memory in float32."""
    largest_k = 128 // arguments["a_ptr"].element_size()
    limits = {"BLOCK_M": max(arguments["M"], 32), "BLOCK_N": max(arguments["N"], 32), "BLOCK_K": largest_k}
    return [config for config in configs if all(config.kwargs[name] <= limit for name, limit in limits.items())]


@triton.jit
def tile_of(program, tiles_down, tiles_across, GROUP: tl.constexpr):
    """Numbers the tiles down the columns of a band GROUP tiles high, one band after another.

    The programs that run at one time then cover a squarish patch of C instead of a long strip. A patch needs fewer
    rows of A and columns of B, so more of its loads hit the cache.
    """
    band_size = GROUP * tiles_across
    top = program // band_size * GROUP
    height = tl.minimum(tiles_down - top, GROUP)
    place = program % band_size
    return top + place % height, place // height


@triton.autotune(CONFIGS, key=["M", "N", "K"], prune_configs_by={"early_config_prune": worth_timing})
@triton.jit
def matmul_kernel(
    a_ptr, b_ptr, c_ptr, M, N, K, a_stride_m, a_stride_k, b_stride_k, b_stride_n,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    down, across = tile_of(tl.program_id(0), tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N), GROUP=8)
    rows = down * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    columns = across * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    depths = tl.arange(0, BLOCK_K)
    # A column of offsets plus a row of offsets broadcasts to a whole tile of pointers.
    a_ptrs = a_ptr + rows * a_stride_m + depths[None, :] * a_stride_k
    b_ptrs = b_ptr + depths[:, None] * b_stride_k + columns * b_stride_n

    total = tl.zeros((BLOCK_M, BLOCK_N), dtype=tl.float32)
    for step in range(tl.cdiv(K, BLOCK_K)):
        left = K - step * BLOCK_K
        a = tl.load(a_ptrs, mask=(rows < M) & (depths[None, :] < left), other=0.0)
        b = tl.load(b_ptrs, mask=(depths[:, None] < left) & (columns < N), other=0.0)
        # "ieee" keeps all the bits of float32 operands, as PyTorch does. The default on a GPU is the coarser "tf32".
        total = tl.dot(a, b, total, input_precision="ieee")
        a_ptrs += BLOCK_K * a_stride_k
        b_ptrs += BLOCK_K * b_stride_k
    tl.store(c_ptr + rows * N + columns, total, mask=(rows < M) & (columns < N))


def matmul(a, b):
    if a.shape[1] != b.shape[0]:
        raise ValueError(f"expected equal inner sizes, got {tuple(a.shape)} and {tuple(b.shape)}")
    (M, K), N = a.shape, b.shape[1]
    c = torch.empty(M, N, dtype=a.dtype, device=a.device)

    def grid(config):  # A function, because the number of programs depends on the tile that the autotuner picks.
        return (triton.cdiv(M, config["BLOCK_M"]) * triton.cdiv(N, config["BLOCK_N"]),)

    matmul_kernel[grid](a, b, c, M, N, K, *a.stride(), *b.stride())
    return c


def main():
    torch.manual_seed(0)
    for M, N, K, dtype in ((67, 93, 45, torch.float32), (291, 37, 71, torch.float16), (80, 112, 48, torch.bfloat16)):
        a = torch.randn(M, K, device=DEVICE).to(dtype)
        b = torch.randn(K, N, device=DEVICE).to(dtype)
        torch.testing.assert_close(matmul(a, b), (a.double() @ b.double()).to(dtype))
        print(f"{M} x {K} by {K} x {N}, {dtype}: matches PyTorch")


if __name__ == "__main__":
    main()
