"""Every real ufunc in every dtype that it has a loop for, and every cast, through the compiler."""

import numpy as np
import pytest
from engine.hard_numbers import hard, hard_pairs, special
from engine.running import fits
from engine.support import COMPLEX, FLOATS, INTEGERS, assert_same, assert_within_ulps, counting, host

import frit
import frit.numpy as fnp
from frit._primitives.elementwise import POWERS, UFUNCS

REAL = ("bool", *INTEGERS, *FLOATS, "bfloat16")
TRANSCENDENTAL = (
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "hypot", "power", "deg2rad", "rad2deg"),
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctan2"),
    *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh"),
)
# Near their zeros these are differences, so their error is measured against their larger operand.
CANCELLING = ("logaddexp", "logaddexp2")
# Which of two zeros these give depends on the processor, even in NumPy.
EXTREMES = ("maximum", "minimum", "fmax", "fmin")

pytestmark = pytest.mark.usefixtures("compiled")


def names_for(dtype):
    code = np.dtype("float32" if dtype == "bfloat16" else dtype).char
    ufuncs = {name: getattr(np, name) for name in UFUNCS}
    return [name for name, ufunc in ufuncs.items() if any(t.startswith(code * ufunc.nin + "-") for t in ufunc.types)]


def computed(names, *operands):
    """Siblings share kernels, so that a compile serves many."""
    arrays = list(map(fnp.array, operands))
    with counting() as spent:
        results = {name: getattr(fnp, name)(*arrays[: getattr(np, name).nin]) for name in names}
        frit.eval(*results.values())
    assert spent.launches and not spent.interpreted
    return {name: host(result) for name, result in results.items()}


def expected(name, *operands):
    """Half types work in float32, and round once."""
    ufunc, dtype = getattr(np, name), operands[0].dtype
    if dtype.name != "bfloat16" or name == "nextafter":
        return ufunc(*operands[: ufunc.nin])
    result = ufunc(*(operand.astype("float32") for operand in operands[: ufunc.nin]))
    return result if result.dtype == bool else result.astype(dtype)


def widened(operand):
    return operand.astype("float64").astype(np.longdouble)


def cast(a, dtype):
    """Some versions of ml_dtypes round twice. After a rounding to odd, the second one does no harm."""
    if dtype != "bfloat16" or a.dtype.itemsize < 4:
        return a.astype(dtype)
    exact = a.real.astype(np.longdouble)
    near = exact.astype("float32")
    return ((near.view("uint32") - (abs(near) > abs(exact))) | (near != exact)).view("float32").astype(dtype)


@pytest.mark.parametrize("dtype", REAL)
def test_exact_ufuncs(dtype):
    a, b = hard_pairs(dtype, dtype)
    names = [name for name in names_for(dtype) if name not in (*TRANSCENDENTAL, *CANCELLING)]
    for name, result in computed(names, a, b).items():
        # NumPy casts an infinity for an integer 1 / 0, and its versions differ on float16's nextafter(0, -0).
        defined = a != 0 if name == "reciprocal" and "int" in dtype else np.ones(a.shape, bool)
        if (name in EXTREMES and "float" in dtype) or (name, dtype) == ("nextafter", "float16"):
            defined = (a != 0) | (b != 0) | (np.signbit(a) == np.signbit(b))
        assert_same(result[defined], expected(name, a, b)[defined], name, (a[defined], b[defined]))


@pytest.mark.parametrize("dtype", [*FLOATS, "bfloat16"])
def test_transcendental_ufuncs(dtype):
    a, b = hard_pairs(dtype, dtype)
    for name, result in computed([*TRANSCENDENTAL, *CANCELLING], a, b).items():
        exact = expected(name, widened(a), widened(b))
        assert result.dtype == a.dtype
        if name in CANCELLING:
            larger = np.maximum(a, b)
            cancels = (larger < 0) & (larger > -2)
            error, scale = np.abs(widened(result) - exact)[cancels], np.abs(larger[cancels])
            assert np.all(error <= 4 * widened(np.spacing(np.maximum(scale, np.ones_like(scale))))), name
            assert_within_ulps(result[~cancels], exact[~cancels], 4, name, (a[~cancels], b[~cancels]))
        else:
            assert_within_ulps(result, exact, 4, name, (a, b))


def test_integer_powers_wrap():
    for dtype in INTEGERS:
        a, b = hard_pairs(dtype, dtype)
        b = np.maximum(b, 0)
        base = fnp.array(a)
        results = {2: base**2, 3: base**3, 4: base**4, 5: base**5, None: base ** fnp.array(b)}
        frit.eval(*results.values())
        for exponent, result in results.items():
            assert_same(result, a ** (exponent or b), f"{dtype} ** {exponent}", (a, b))


@pytest.mark.parametrize("dtype", FLOATS)
def test_common_exponents(dtype):
    a = hard(dtype)
    base = fnp.array(a)
    results = {exponent: fnp.power(base, exponent) for exponent in POWERS}
    frit.eval(*results.values())
    for exponent, result in results.items():
        exact = np.power(widened(a), np.full(a.shape, exponent, np.longdouble))
        assert_within_ulps(result, exact, 4, f"** {exponent}", (a,))


def test_signed_and_unsigned_64_bit_integers_compare_exactly():
    names = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
    for operands in (hard_pairs("int64", "uint64"), hard_pairs("uint64", "int64")):
        for name, result in computed(names, *operands).items():
            assert_same(result, expected(name, *operands), name, operands)


@pytest.mark.parametrize("source", [*REAL, *COMPLEX])
@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_casts(source):
    if source in COMPLEX:
        part = np.finfo(source).dtype.name
        a = np.stack(hard_pairs(part, part), -1).view(source).ravel()
    else:
        # Beside its own edges, those of the other types, and a number just past a tie of float16.
        others = [special(dtype).astype("float64") for dtype in REAL if "float" in source]
        a = np.concatenate([hard(source), *(x.astype(source) for x in [*others, np.array([1 + 2**-11 + 2**-40])])])
    array = fnp.array(a)
    results = {target: array.astype(target) for target in (*REAL, *COMPLEX)}
    frit.eval(*results.values())
    for target, result in results.items():
        numbers = a.real.astype("float32") if source == "bfloat16" else a.real
        defined = np.array([fits(number, target) for number in numbers])
        assert_same(host(result)[defined], cast(a, target)[defined], f"to {target}", (a[defined],))


def test_scalars_reach_a_kernel_unchanged():
    numbers = [number for dtype in ("bool", *INTEGERS, *FLOATS) for number in special(dtype)[[0, -2, -1]]]
    numbers += [np.complex64(complex(-0.0, np.inf)), np.complex128(1e-310 + 3j)]
    chosen = np.array([True, False, True])
    mask = fnp.array(chosen)
    results = [fnp.where(mask, number, type(number)(1)) for number in numbers]
    frit.eval(*results)
    for number, result in zip(numbers, results):
        assert_same(result, np.where(chosen, number, type(number)(1)), repr(number))


@pytest.mark.parametrize("dtype", FLOATS)
def test_python_numbers_round_once_to_the_dtype_of_the_array(dtype):
    a = hard(dtype)
    array, numbers = fnp.array(a), [0.1, 1e-50, 1e300, -1e39, 2**70, 2**24 + 1, 1 + 2**-11 + 2**-40, float("nan")]
    results = [array * number for number in numbers]
    frit.eval(*results)
    for number, result in zip(numbers, results):
        assert_same(result, a * number, f"* {number}", (a,))
