"""The CPU's math functions against NumPy in a wider type, with and without fused multiply-add."""

import ctypes
import re
import subprocess

import numpy as np
import pytest

from frit._compiler import c_math, ir
from frit._toolchain.host import find_command

FLAGS = "-O3 -fopenmp-simd -ffp-contract=off -fno-math-errno -fno-trapping-math -shared -fPIC"
C_TYPES = {"f32": "float", "f64": "double"}
EXACT = {"sqrt", "fabs", "floor", "ceil", "trunc", "rint", "copysign", "fmod", "nextafter"}
ARITIES = ir.MATH | {name: ir.ARITHMETIC[name] for name in ir.APPROXIMATE}
ULP_BOUNDS = dict.fromkeys(ir.MATH, 2) | dict.fromkeys(("tan", "tanh", "atan", "atan2", "asin", "acosh"), 3)
SAMPLES = 4000

both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def loop(function, source, result, arity=1):
    """One line of C that applies a function to arrays."""
    simd = "" if function.endswith("_any") else '_Pragma("omp simd")'
    call = f"{function}({', '.join(('x[i]', 'y[i]', 'z[i]')[:arity])})"
    header = f"void map_{function}(long n, {source} *x, {source} *y, {source} *z, {result} *out)"
    return f"{header} {{ {simd} for (long i = 0; i < n; i++) out[i] = {call}; }}"


def loops():
    found = [("frit_f16_to_f32", "unsigned short", "float"), ("frit_f32_to_f16", "float", "unsigned short")]
    for name, arity in ARITIES.items():
        for suffix, real in C_TYPES.items():
            function = f"frit_{name}_{suffix}"
            found.append((function, real, real, arity))
            if name in c_math.GUARDED:
                found += [(f"{function}_ok", real, "int", arity), (f"{function}_any", real, real, arity)]
    return {entry[0]: loop(*entry) for entry in found}


class Library:
    def __init__(self, folder, *flags):
        self.loops = loops()
        source, binary = folder / "math.c", folder / "math.so"
        source.write_text(c_math.definitions(self.loops) + "\n".join(self.loops.values()))
        compiler = find_command("c")
        is_clang = "clang" in subprocess.check_output([*compiler, "--version"], text=True)
        # gcc would merge identical functions, and report only one of them.
        report = ["-Rpass=loop-vectorize"] if is_clang else ["-fopt-info-vec", "-fno-ipa-icf"]
        command = [*compiler, *FLAGS.split(), *flags, *report, source, "-o", binary, "-lm"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        lines = source.read_text().splitlines()
        numbers = re.findall(r"math\.c:(\d+):.*(?:loop vectorized|vectorized loop)", done.stderr)
        self.vectorised = {lines[int(number) - 1] for number in numbers}
        self.handle = ctypes.CDLL(str(binary))

    def run(self, function, result, *operands):
        operands = [np.ascontiguousarray(operand) for operand in operands]
        out = np.empty(operands[0].shape, result)
        pointers = [operand.ctypes for operand in (3 * operands)[:3]]
        self.handle[f"map_{function}"](ctypes.c_long(out.size), *pointers, out.ctypes)
        return out

    def __call__(self, name, *operands):
        """Applies a function of the IR as a kernel does: by its fast form wherever that is valid."""
        dtype = operands[0].dtype
        function = f"frit_{name}_f{8 * dtype.itemsize}"
        fast = self.run(function, dtype, *operands)
        if name not in c_math.GUARDED:
            return fast
        ok = self.run(f"{function}_ok", np.int32, *operands).astype(bool)
        general = self.run(f"{function}_any", dtype, *operands)
        assert_identical(fast[ok], general[ok])
        return general


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    return Library(tmp_path_factory.mktemp("native"), "-march=native")


@pytest.fixture(scope="module")
def unfused(tmp_path_factory):
    return Library(tmp_path_factory.mktemp("unfused"), "-U__FP_FAST_FMA", "-U__FMA__", "-U__ARM_FEATURE_FMA")


@pytest.fixture(params=["native", "unfused"])
def library(request):
    return request.getfixturevalue(request.param)


def assert_identical(got, expected):
    np.testing.assert_array_equal(got, expected)
    np.testing.assert_array_equal(np.signbit(got) & ~np.isnan(got), np.signbit(expected) & ~np.isnan(expected))


def wide_erf(x):
    """By a series whose terms are all positive. From 7 on, the result rounds to 1 even in extended precision."""
    a = np.minimum(abs(x), 7).astype(np.longdouble)
    series = np.ones_like(a)
    for odd in range(401, 1, -2):
        series = 1 + series * (2 * a * a) / odd
    value = 2 / np.sqrt(np.arccos(np.longdouble(-1))) * a * np.exp(-a * a) * series
    return np.copysign(value, x).astype(x.dtype)


def reference(name, *operands):
    if name == "rsqrt":
        return 1 / np.sqrt(*operands)
    if name == "erf":
        return wide_erf(*operands)
    return getattr(np, re.sub("^a", "arc", name))(*operands)


def special_values(dtype):
    info = np.finfo(dtype)
    ordinary = [0, 0.5, 1, 1.5, 2, 3, 1 / info.eps + 1, 2 / info.eps, np.log(info.max), np.arccosh(info.max)]
    values = np.array([*ordinary, info.smallest_subnormal, info.smallest_normal, info.max, np.inf, np.nan], dtype)
    values = np.concatenate([values, np.nextafter(values, dtype(0)), np.nextafter(values, dtype(np.inf))])
    return np.concatenate([values, -values])


def random_values(rng, dtype):
    info = np.finfo(dtype)
    signs = rng.choice([-1, 1], SAMPLES)
    regions = [
        np.frombuffer(rng.bytes(SAMPLES * info.dtype.itemsize), dtype),
        rng.uniform(-1, 1, SAMPLES),
        rng.uniform(-4, 4, SAMPLES),
        rng.uniform(-2.3, 1.6, SAMPLES) * np.log(info.max),
        rng.integers(-40, 40, SAMPLES),
        signs * 2 ** rng.uniform(-60, 60, SAMPLES),
        signs * 2 ** rng.uniform(-info.nmant, 0, SAMPLES) * info.smallest_normal,
        signs * 2 ** rng.uniform(-info.nmant, 0, SAMPLES) + 1,
        np.rint(2 ** rng.uniform(0, info.nmant, SAMPLES)) * np.arccos(np.longdouble(0)),
    ]
    return np.concatenate([region.astype(dtype) for region in regions])


def operands_for(name, dtype):
    rng = np.random.default_rng(0)
    special, x = special_values(dtype), random_values(rng, dtype)
    if ARITIES[name] == 1:
        return [np.concatenate([special, x])]
    y = random_values(rng, dtype)
    # Exponents that spread the powers of x over the whole range.
    exponents = (rng.uniform(-1.2, 1.05, x.size) * np.log(np.finfo(dtype).max) / np.log(abs(x))).astype(dtype)
    return [
        np.concatenate([np.repeat(special, special.size), x, x, abs(x)]),
        np.concatenate([np.tile(special, special.size), y, rng.permutation(y), exponents]),
    ]


@both_types
@pytest.mark.parametrize("name", sorted(EXACT))
def test_exact_functions_give_numpys_bits(library, name, dtype):
    operands = operands_for(name, dtype)
    assert_identical(library(name, *operands), reference(name, *operands))


@both_types
@pytest.mark.parametrize("name", sorted(ir.MATH.keys() - EXACT - {"fma", "fmax", "fmin"}))
def test_error_is_bounded_and_special_cases_are_cs(library, name, dtype):
    operands = operands_for(name, dtype)
    got = library(name, *operands)
    wide = np.float64 if dtype is np.float32 else np.longdouble
    exact = reference(name, *(operand.astype(wide) for operand in operands))
    rounded = exact.astype(dtype)

    special = ~np.isfinite(rounded) | (exact == 0)
    assert_identical(got[special], rounded[special])
    info = np.finfo(dtype)
    ulp = np.ldexp(wide(1), np.maximum(np.frexp(exact)[1] - 1, info.minexp) - info.nmant)
    errors = np.where(special, 0, abs(got - exact) / ulp)
    worst = errors.argmax()
    assert errors[worst] <= ULP_BOUNDS[name], [operand[worst] for operand in operands]


@both_types
@pytest.mark.parametrize("name", ["fmax", "fmin"])
def test_extremes_pass_over_a_nan(native, name, dtype):
    operands = operands_for(name, dtype)
    np.testing.assert_array_equal(native(name, *operands), reference(name, *operands))


@both_types
def test_fma_rounds_once_or_as_a_product_and_a_sum(native, unfused, dtype):
    step = np.finfo(dtype).eps
    a, b, c = (np.array(column, dtype) for column in ([1 + step, 2], [1 - step, 3], [-1, 4]))
    assert unfused("fma", a, b, c).tolist() == [0, 10]
    assert native("fma", a, b, c).tolist() in ([-(step**2), 10], [0, 10])


@pytest.mark.parametrize(("fast", "name"), ir.APPROXIMATE.items())
def test_approximate_functions_keep_their_bound(library, fast, name):
    operands = operands_for(fast, np.float32)
    exact = reference({"div": "divide"}.get(name, name), *(operand.astype(np.float64) for operand in operands))
    info = np.finfo(np.float32)
    np.testing.assert_allclose(
        library(fast, *operands), exact.astype(np.float32), rtol=2 * info.eps, atol=info.smallest_subnormal
    )


@both_types
def test_representable_results_are_exact(library, dtype):
    def check(name, expected, *operands):
        got = library(name, *(np.array(operand, dtype, ndmin=1) for operand in operands))
        np.testing.assert_array_equal(got, np.array(expected, dtype), name)

    info = np.finfo(dtype)
    k = np.arange(info.minexp - info.nmant, info.maxexp)
    check("exp2", np.ldexp(1.0, k), k)
    check("log2", k, np.ldexp(1.0, k))
    check("pow", np.ldexp(1.0, k), np.full(k.size, 2), k)
    k = np.arange(-30, 31)
    check("log10", k, [float(f"1e{exponent}") for exponent in k])

    powers = [(base**n, base, n) for base in range(-300, 300) for n in range(54) if abs(base) ** n <= 2 / info.eps]
    check("pow", *zip(*powers))
    n = np.arange(1, 256)
    check("pow", n, n**2, np.full(n.size, 0.5))
    check("cbrt", -n, -(n**3))
    check("hypot", 5 * n, 3 * n, 4 * n)
    x = abs(random_values(np.random.default_rng(0), dtype))
    check("pow", x, x, np.ones_like(x))

    for name in ("exp", "cos", "cosh"):
        check(name, 1, 0)
    check("sin", 1, np.pi / 2)
    check("cos", -1, np.pi)
    check("tanh", [1, 1], [19.5, 1e30])
    check("asin", np.pi / 2, 1)
    check("acos", [np.pi, np.pi / 2], [-1, 0])
    check("atan", [np.pi / 4, np.pi / 2], [1, np.inf])
    check("atan2", np.arange(5) * np.pi / 4, [0, 1, 1, 1, 0], [1, 1, 0, -1, -1])


@both_types
@pytest.mark.parametrize("name", sorted(c_math.GUARDED))
def test_ordinary_arguments_and_nan_keep_the_fast_form(native, name, dtype):
    x = np.array([0, -1e-30, 1e5, -1e5, np.nan, 1e30], dtype)
    ok = native.run(f"frit_{name}_f{8 * x.itemsize}_ok", np.int32, x, np.full_like(x, 3))
    assert ok.tolist() == [1, 1, 1, 1, 1, 0]


def test_every_half_widens_exactly_and_comes_back(native):
    bits = np.arange(1 << 16).astype(np.uint16)
    wide = native.run("frit_f16_to_f32", np.float32, bits)
    assert_identical(wide, bits.view(np.float16).astype(np.float32))
    np.testing.assert_array_equal(native.run("frit_f32_to_f16", np.uint16, wide), bits)


def test_narrowing_to_half_rounds_to_nearest_even(native):
    # Every value of the bits that a half keeps and of the first that it drops, with each kind of remainder.
    leading = np.arange(1 << 20, dtype=np.uint32) << 12
    x = np.concatenate([leading, leading | 1, leading | 0xFFF]).view(np.float32)
    assert_identical(native.run("frit_f32_to_f16", np.float16, x), x.astype(np.float16))


def test_every_fast_form_vectorises(native):
    scalar = {function for function, text in native.loops.items() if text not in native.vectorised}
    assert {function for function in scalar if not function.endswith("_any")} == set()


def test_definitions_hold_only_what_is_needed_once():
    text = c_math.definitions(["frit_tanh_f32", "frit_exp_f32", "frit_exp_f32"])
    defined = re.findall(r"^static .*? (frit_\w+)\(", text, re.MULTILINE)
    assert sorted(defined) == sorted(set(re.findall(r"frit_\w+", text)))
    assert not re.search("log|f64|double", text)
    assert text == c_math.definitions(["frit_exp_f32", "frit_tanh_f32"])


def test_an_unknown_function_is_refused():
    with pytest.raises(ValueError, match="frit_gamma_f32"):
        c_math.definitions(["frit_gamma_f32"])
