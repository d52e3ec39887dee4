"""Reductions, arg-reductions and scans on every schedule, through the compiler."""

import numpy as np
import pytest
from engine.support import COMPLEX, FLOATS, INTEGERS, assert_same, whole_numbers

import frit
import frit.numpy as fnp

# The shape, the view that is folded, and its axes. No extent is a multiple of a tile.
LAYOUTS = {
    "short rows": ((301, 3), lambda a: a, 1),
    "short columns": ((16, 301), lambda a: a, 0),
    "rows of one tile": ((37, 29), lambda a: a, 1),
    "looped rows": ((19, 2501), lambda a: a, 1),
    "split row": ((140_001,), lambda a: a, 0),
    "split rows": ((2, 132_001), lambda a: a, 1),
    "columns": ((45, 1101), lambda a: a, 0),
    "split columns": ((9001, 19), lambda a: a, 0),
    "narrow split columns": ((33_001, 3), lambda a: a, 0),
    "middle axis": ((5, 41, 23), lambda a: a, 1),
    "outer and inner axes": ((7, 19, 23), lambda a: a, (0, 2)),
    "two short axes": ((3, 101, 5), lambda a: a, (0, 2)),
    "all of a box": ((47, 53), lambda a: a[1:-1, 2:], None),
    "all of a transpose": ((47, 53), lambda a: a.T, None),
    "backwards with gaps": ((43, 301), lambda a: a[::-1, ::-2], 1),
    "broadcast": ((37, 1), lambda a: np.broadcast_to(a, (37, 45)), 1),
}
SCANNED = [name for name, (_, _, axis) in LAYOUTS.items() if not isinstance(axis, tuple)]

pytestmark = pytest.mark.usefixtures("compiled")


def check(program, *arrays):
    """`program` gives its results by name. They are computed together, so that they share kernels."""
    results = program(fnp, *map(fnp.array, arrays))
    frit.eval(*results.values())
    for name, wanted in program(np, *arrays).items():
        assert_same(results[name], wanted, name)


def with_rare_extremes(shape):
    """Ties everywhere, and a few NaNs and infinities, so that some rows have one, some several, and some none."""
    a, rng = whole_numbers(shape), np.random.default_rng(1)
    a.flat[rng.integers(0, a.size, 12)] = [np.nan, np.inf, -np.inf] * 4
    return a


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reductions(layout):
    shape, view, axis = LAYOUTS[layout]

    def program(xp, a):
        odd = view(a)
        plain = xp.where(xp.isfinite(odd), odd, 5)
        names = ("sum", "max", "min") if isinstance(axis, tuple) else ("sum", "max", "min", "argmax", "argmin")
        inputs = {"with NaN": odd, "finite": plain, "lowest": xp.minimum(plain, -np.inf)}
        return {
            f"{name}, {label}": getattr(x, name)(axis, keepdims=True) for label, x in inputs.items() for name in names
        }

    check(program, with_rare_extremes(shape))


@pytest.mark.parametrize("layout", SCANNED)
def test_scans(layout):
    shape, view, axis = LAYOUTS[layout]
    check(lambda xp, a: {"cumsum": view(a).cumsum(axis)}, whole_numbers(shape))


@pytest.mark.parametrize("length", [7, 1301, 270_001])
def test_a_nan_stays_in_a_running_maximum(length):
    a = np.arange(length, dtype="float32") + whole_numbers(length)
    a[2 * length // 3] = np.nan
    check(lambda xp, a: {"maximum": xp.maximum.accumulate(a)}, a)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS, *COMPLEX])
def test_every_fold_of_a_dtype(dtype):
    """Rows of the least and of the greatest value show an identity that is wrong."""
    kind = np.dtype(dtype).kind
    a = whole_numbers((19, 45), dtype, most=1)
    if kind in "iu":
        info = np.iinfo(dtype)
        a[:8] = np.random.default_rng(0).integers(info.min, info.max, (8, 45), dtype, endpoint=True) | 1
        a[8], a[9] = info.min, info.max
    a[10], a[11] = 1, 0
    if kind == "c":
        a[12:] += 1j * whole_numbers((7, 45), "int8", seed=1, most=1)
    ufuncs = ["add", "maximum", "minimum", "fmax", "fmin", "logical_and", "logical_or", "logical_xor"]
    ufuncs += ["multiply"] * (kind != "c") + ["bitwise_and", "bitwise_or", "bitwise_xor"] * (kind in "biu")

    def program(xp, a):
        folds = {name: getattr(xp, name).reduce(a, 1) for name in ufuncs}
        return {**folds, "argmax": a.argmax(1), "argmin": a.argmin(1), "cumsum": a.cumsum(1)}

    check(program, a)


@pytest.mark.parametrize("length", [5, 100, 3001, 9001])
def test_rows_that_are_gone_over_again(length):
    def program(xp, a):
        shifted = a - a.max(1, keepdims=True)
        return {"scaled": shifted * shifted.sum(1, keepdims=True) + shifted.argmin(1, keepdims=True)}

    check(program, whole_numbers((9, length)))


@pytest.mark.parametrize(("points", "centres"), [(301, 45), (45, 301), (301, 7)])
def test_all_pairs(points, centres):
    def program(xp, a, b):
        distances = ((a[:, None] - b[None]) ** 2).sum(-1)
        return {"argmin": distances.argmin(1), "sum": distances.sum(1), "min": distances.min(0)}

    check(program, whole_numbers((points, 3)), whole_numbers((centres, 3), seed=1))


def test_a_transposed_read_beside_a_plain_one():
    check(
        lambda xp, a: {"rows": (a * a.T).sum(1), "all": (a - a.T[::-1]).max(keepdims=True)}, whole_numbers((131, 131))
    )


def test_half_types_accumulate_in_float32():
    for dtype in ("float16", "bfloat16"):
        ones = fnp.ones((4096, 20), dtype)
        assert_same(ones.sum(0), np.full(20, 4096, dtype), dtype)


def test_short_arg_reduction_of_booleans():
    """Its chain of choices is one that a C compiler can take hours over."""
    a = whole_numbers((32, 13), "bool", most=1)
    check(lambda xp, a: {"argmin": a[::2, 1:].argmin(0)}, a)
    check(lambda xp, a: {"argmax": a.reshape(16, 26).argmax(0)}, a)
