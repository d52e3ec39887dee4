"""Numbers that elementwise operations find hard."""

import ml_dtypes
import numpy as np

SAMPLES = 200


def _special_integers(dtype):
    info = np.iinfo(dtype)
    sizes = [0, 1, 2, 3, 7, 31, 32, 33, 63, 64, 65, info.bits - 1, info.bits, info.max // 2, info.max - 1, info.max]
    # Beside ties of bfloat16 and of float32, where a second rounding would show.
    sizes += [2**top + 2 ** (top - kept) + side for top in (24, 53, 60, 63) for kept in (8, 24) for side in (-1, 1)]
    wanted = {*sizes, *(-size for size in sizes), info.min, info.max // 2 + 1}
    return np.array(sorted(number for number in wanted if info.min <= number <= info.max), dtype)


def _special_floats(dtype):
    info = ml_dtypes.finfo(dtype)
    edges = [info.smallest_subnormal, info.smallest_normal, info.eps, info.max, np.inf]
    sizes = [*map(float, edges), 0, 0.1, 0.5, 1, 1 + float(info.eps), 1.5, 2, 2.5, 3, np.pi / 2, 100, 255]
    sizes += [0.999 * np.log(float(info.max)), np.sqrt(float(info.max))]
    return np.array([*sizes, *np.negative(sizes), np.nan]).astype(dtype)


def special(dtype):
    if dtype == "bool":
        return np.array([False, True])
    return _special_integers(dtype) if "int" in dtype else _special_floats(dtype)


def _ordinary(dtype, seed):
    """Small numbers, and numbers of every size."""
    rng = np.random.default_rng(seed)
    small = rng.normal(0, 3, SAMPLES)
    if dtype == "bool":
        return small > 0
    bits = np.frombuffer(rng.bytes(SAMPLES * np.dtype(dtype).itemsize), dtype)
    if "int" in dtype:
        return np.concatenate([small.astype("int64").astype(dtype), bits])
    return np.concatenate([small.astype(dtype), np.where(np.isnan(bits), np.ones_like(bits), bits)])


def hard(dtype):
    return np.concatenate([special(dtype), _ordinary(dtype, 0)])


def hard_pairs(left, right):
    """Every pair of special values, then ordinary ones."""
    a, b = (grid.ravel() for grid in np.meshgrid(special(left), special(right)))
    more = [np.resize(_ordinary(dtype, seed), 2 * SAMPLES) for seed, dtype in enumerate((left, right))]
    return np.concatenate([a, more[0]]), np.concatenate([b, more[1]])
