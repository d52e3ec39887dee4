"""Compiled complex functions against NumPy: on the branch cuts, at the ends of the range, and at infinity and NaN."""

import numpy as np
import pytest

import frit
import frit.numpy as fnp
from frit._primitives.complex_formulas import FORMULAS
from frit._primitives.elementwise import UFUNCS

EXACT_UNARY = ("negative", "positive", "conjugate", "rint", "isnan", "isinf", "isfinite", "reciprocal")
EXACT_BINARY = (
    *("add", "subtract", "divide", "maximum", "minimum", "fmax", "fmin"),
    *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"),
)
# Each part of these is accurate, however small it is beside the other. A row is computed together.
ACCURATE = [
    ("absolute", "sign", "sqrt", "exp", "exp2"),
    ("sin", "cos", "tan", "sinh", "cosh", "tanh"),
    ("arcsin", "arccos", "arctan", "arcsinh", "arccosh", "arctanh"),
]
# The real part of these is a difference, so its error is measured against the whole result.
CANCELLING = ("log", "log2", "log10", "expm1")
# In units of the type's epsilon. It covers NumPy's error as well as frit's.
TOLERANCE = 6
SAMPLES = 300

pytestmark = pytest.mark.usefixtures("compiled")
both_types = pytest.mark.parametrize("dtype", [np.complex64, np.complex128])


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def from_parts(real, imag, dtype):
    return np.stack([real, imag], axis=-1).astype(np.finfo(dtype).dtype).view(dtype).ravel()


def pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


def grid(magnitudes, dtype):
    return from_parts(*pairs([*magnitudes, *np.negative(magnitudes)]), dtype)


def ordinary(seed, dtype):
    return from_parts(*np.random.default_rng(seed).normal(0, 2, (2, SAMPLES)), dtype)


def everywhere(dtype):
    info, rng = np.finfo(dtype), np.random.default_rng(0)
    overflow = np.log(info.max)
    edges = [0, 0.5, 1, 2, 25, 1 + info.eps, 1 - info.epsneg, info.eps, overflow + 0.3, 1.9 * overflow]
    edges += [info.smallest_subnormal, info.smallest_normal, info.max, np.inf, np.nan]

    def coordinates():
        regions = [
            rng.normal(0, 2, SAMPLES),
            rng.uniform(0, 1.2 * overflow, SAMPLES),
            2 ** rng.uniform(info.minexp, info.maxexp, SAMPLES),
            2 ** rng.uniform(-60, 60, SAMPLES),
            1 + rng.normal(0, 2 ** rng.uniform(-info.nmant, 0, SAMPLES)),
        ]
        return np.concatenate(regions) * rng.choice([-1, 1], len(regions) * SAMPLES)

    alike, mixed = (coordinates(), coordinates()), (coordinates(), rng.permutation(coordinates()))
    return np.concatenate([grid(edges, dtype), from_parts(*alike, dtype), from_parts(*mixed, dtype)])


def operand_pairs(dtype):
    a, b = pairs(grid([0, 0.5, 1, 2, 3, np.inf, np.nan], dtype))
    return np.concatenate([a, ordinary(1, dtype)]), np.concatenate([b, ordinary(2, dtype)])


def results(names, *operands):
    """(name, frit's result, NumPy's result) for each function."""
    arrays = [fnp.array(operand) for operand in operands]
    lazy = [getattr(fnp, name)(*arrays) for name in names]
    frit.eval(*lazy)
    return [(name, np.asarray(got), getattr(np, name)(*operands)) for name, got in zip(names, lazy)]


def assert_matches(name, got, expected, tolerance, scale=None, argument=0):
    """Compares each part, with its sign. Beside a NaN, in the result or the `argument`, C leaves most signs open."""
    assert got.dtype == expected.dtype, name
    if got.dtype == bool:
        np.testing.assert_array_equal(got, expected, name)
        return
    info = np.finfo(got.dtype)
    for part in (np.real, np.imag):
        x, y = (np.where(np.isnan(expected) | np.isnan(argument), abs(part(z)), part(z)) for z in (got, expected))
        size = np.maximum(abs(y) if scale is None else scale, info.smallest_normal)
        close = (x == y) | (np.isfinite(x) & np.isfinite(y) & (abs(x - y) <= tolerance * info.eps * size))
        good = np.where(np.isnan(y), np.isnan(x), close & ((x != y) | (np.signbit(x) == np.signbit(y))))
        assert good.all(), f"{name}: expected {expected[~good][:4]}, got {got[~good][:4]} at {np.where(~good)[0][:4]}"


def larger_part(z):
    return np.fmax(abs(z.real), abs(z.imag))


def test_every_complex_loop_of_numpy_has_a_formula():
    names = {name for name in UFUNCS if any("D" in types for types in getattr(np, name).types)}
    assert {name for name in names if not name.startswith("logical")} == set(FORMULAS)


@both_types
def test_arithmetic_and_ordering_give_numpys_bits(dtype):
    z = everywhere(dtype)
    a, b = map(np.concatenate, zip(operand_pairs(dtype), (z, np.random.default_rng(0).permutation(z))))
    for name, got, expected in results(EXACT_UNARY, z) + results(EXACT_BINARY, a, b):
        assert_matches(name, got, expected, 0)


@both_types
@pytest.mark.parametrize("names", ACCURATE, ids="-".join)
def test_both_parts_are_accurate(names, dtype):
    for name, got, expected in results(names, everywhere(dtype)):
        assert_matches(name, got, expected, TOLERANCE, argument=everywhere(dtype) if name == "exp2" else 0)


@both_types
def test_logarithms_and_expm1(dtype):
    for name, got, expected in results((*CANCELLING, "log1p"), everywhere(dtype)):
        # NumPy's log1p rounds |1 + z| before it takes the logarithm.
        floor = 0 if name in CANCELLING else 1
        assert_matches(name, got, expected, TOLERANCE, np.fmax(larger_part(expected), floor))


@both_types
def test_products(dtype):
    # NumPy fuses its multiplications on some processors, so the last bits are not its to give.
    a, b = operand_pairs(dtype)
    for name, got, expected in results(["multiply"], a, b) + results(["square"], a):
        assert_matches(name, got, expected, 2, larger_part(expected))


@both_types
def test_general_powers(dtype):
    a, b = operand_pairs(dtype)
    [(name, got, expected)] = results(["power"], a, b)
    # The exponential magnifies the rounding of its argument.
    magnification = np.fmax(abs(b * np.log(a)), 1)
    assert_matches(name, got, expected, TOLERANCE, larger_part(expected) * magnification, argument=b * np.log(a))


@both_types
def test_whole_powers_are_multiplied_out(dtype):
    bases = np.array([1j, -1, 1 + 1j, -1 + 1j, 2], dtype)
    a, b = np.repeat(bases, 199), np.tile(np.arange(-99, 100), bases.size).astype(dtype)
    assert_matches(*results(["power"], a, b)[0], 0)
