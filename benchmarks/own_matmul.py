"""Times frit's own matrix product beside cuBLASLt's, in bfloat16 on a card. It serves where cuBLAS is not installed.

The exit status is 1 if the two results disagree; a missed target leaves it at 0.
"""

import sys
from statistics import median

from report import Target, print_table, print_targets

import frit.torch as torch
from frit import _dtypes as dtypes
from frit._kernels.matmul import matmul_routine
from frit._runtime.choosing import default_device
from frit._runtime.device import Matrices, Product

SIZES = (4096, 8192)
CALLS, ROUNDS = 10, 9


def measure(device, size, right_by_columns):
    """frit's seconds, the library's, and the distance between their results as a share of the library's."""
    left, right = torch.randn(2, size, size, device="cuda").bfloat16()
    by_rows, by_columns = Matrices(0, size, 1), Matrices(0, 1, size)
    product = Product(dtypes.bfloat16, 1, size, size, size, by_rows, by_columns if right_by_columns else by_rows)
    routines = matmul_routine(device, product), device.matmul(product)
    if routines[1] is None:
        sys.exit("this needs cuBLASLt, which comes with frit's `cuda` extra")
    results = [torch.full_like(left, float("nan")) for _ in routines]
    times = [[], []]
    for _ in range(ROUNDS):  # They take turns, since a card slows down as it gets hot.
        for routine, result, seconds in zip(routines, results, times):
            addresses = left.data_ptr(), right.data_ptr(), result.data_ptr()
            routine(*addresses)
            seconds.append(device.timed(lambda r=routine, a=addresses: [r(*a) for _ in range(CALLS)]) / CALLS)
    ours, theirs = (result.float() for result in results)
    return *map(median, times), ((ours - theirs).norm() / theirs.norm()).item()


def main():
    rows, targets, wrong = [["product", "frit us", "TFLOP/s", "cuBLASLt us", "distance"]], [], False
    for size in SIZES:
        for label in ("a @ b", "a @ b.T"):
            ours, theirs, distance = measure(default_device(), size, label.endswith("T"))
            name, is_right = f"{label}, {size}", distance < 2**-8
            figures = (f"{figure:.0f}" for figure in (1e6 * ours, 2 * size**3 / ours / 1e12, 1e6 * theirs))
            rows.append([name, *figures, f"{distance:.1e}"])
            targets.append(Target(f"{name}: speed / cuBLASLt's", theirs / ours if is_right else None, ">=", 0.97))
            wrong |= not is_right
    print_table(rows)
    print_targets(targets)
    return int(wrong)


if __name__ == "__main__":
    sys.exit(main())
