"""`tl.math`, libdevice and inline assembly."""

import math

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from triton_language.common import load_block, store_rows
from triton_language.running import blank, integers, normal, run

import frit.triton as triton
import frit.triton.language as tl
from frit.triton.language.extra import libdevice

erf = numpy.vectorize(math.erf)
SAME_NAME = "exp exp2 log log2 sin cos sqrt floor ceil abs"
ONLY_LIBDEVICE = "tan asin acos atan sinh cosh tanh asinh atanh expm1 log1p log10 cbrt trunc rint"
# Each takes numbers between 0 and 1.
UNARY = {
    **{getattr(tl, name): getattr(numpy, name) for name in SAME_NAME.split()},
    **{getattr(libdevice, name): getattr(numpy, name) for name in f"{SAME_NAME} {ONLY_LIBDEVICE}".split()},
    **dict.fromkeys((tl.rsqrt, libdevice.rsqrt, libdevice.rsqrt_rn), lambda x: x**-0.5),
    **dict.fromkeys((libdevice.exp10, libdevice.fast_exp10f), lambda x: 10**x),
    tl.erf: erf,
    tl.sqrt_rn: numpy.sqrt,
    tl.sigmoid: lambda x: 1 / (1 + numpy.exp(-x)),
    tl.math.tanh: numpy.tanh,
    libdevice.erf: erf,
    libdevice.fast_expf: numpy.exp,
    libdevice.fast_logf: numpy.log,
    libdevice.rcp_rn: lambda x: 1 / x,
    libdevice.rcbrt: lambda x: 1 / numpy.cbrt(x),
}
BINARY = {
    **dict.fromkeys((tl.fdiv, tl.div_rn, libdevice.fast_dividef, libdevice.div_rn), numpy.divide),
    **{getattr(libdevice, name): getattr(numpy, name) for name in ("pow", "atan2", "hypot", "fmod", "copysign")},
    libdevice.add_rn: numpy.add,
    libdevice.sub_rn: numpy.subtract,
    libdevice.mul_rn: numpy.multiply,
    libdevice.fdim: lambda x, y: numpy.maximum(x - y, 0),
    libdevice.rhypot: lambda x, y: 1 / numpy.hypot(x, y),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_functions_of_floats(compiled, dtype):
    @triton.jit
    def kernel(out, x, y, unary: tl.constexpr, binary: tl.constexpr):
        a, b = load_block(x, 32), load_block(y, 32)
        others = tl.fma(a, b, 2.0), libdevice.pow(a, 2), libdevice.pow(a, 3), libdevice.pow(2.0, b)
        turns = libdevice.sinpi(a * 8), libdevice.cospi(a * 8), libdevice.norm3d(a, b, a), libdevice.ldexp(a, -20)
        store_rows(out, [f(a) for f in unary] + [f(a, b) for f in binary] + others + turns)

    a, b = numpy.random.default_rng(0).uniform(0.02, 0.98, (2, 32)).astype(dtype)
    out, *_ = run(kernel, 1, blank((len(UNARY) + len(BINARY) + 8, 32), dtype), a, b, tuple(UNARY), tuple(BINARY))
    x, y = a.astype(numpy.longdouble), b.astype(numpy.longdouble)
    pi = 4 * numpy.atan(numpy.longdouble(1))
    expected = [f(x) for f in UNARY.values()] + [f(x, y) for f in BINARY.values()] + [x * y + 2, x**2, x**3, 2**y]
    expected += [numpy.sin(8 * pi * x), numpy.cos(8 * pi * x), numpy.sqrt(2 * x * x + y * y), x / 2**20]
    assert_allclose(out, numpy.array(expected, "float64"), rtol=5 * numpy.finfo(dtype).eps)


def test_classes_and_roundings(compiled):
    @triton.jit
    def kernel(out, x):
        a = load_block(x, 16)
        classes = libdevice.isnan(a), libdevice.isinf(a), libdevice.finitef(a), libdevice.isfinited(a.to(tl.float64))
        tame = tl.where(libdevice.finitef(a), a, 0.0)
        whole = libdevice.llrint(tame), libdevice.llround(tame), libdevice.float2int_rd(tame)
        bits = libdevice.int_as_float(libdevice.float_as_int(a))
        store_rows(out, (*classes, libdevice.signbit(a), libdevice.round(a), libdevice.saturatef(a), *whole, bits))

    a = numpy.array([numpy.nan, numpy.inf, -numpy.inf, -0.0, 0.49999997, 8388609, *numpy.arange(-2.5, 2.5, 0.5)], "f4")
    out, _ = run(kernel, 1, blank((11, 16), "float64"), a)
    finite, tame = numpy.isfinite(a), numpy.nan_to_num(a, posinf=0, neginf=0)

    def away(x):
        return numpy.trunc(x.astype("float64") + numpy.copysign(0.5, x))

    expected = [
        numpy.isnan(a),
        numpy.isinf(a),
        finite,
        finite,
        numpy.signbit(a),
        away(a),
        numpy.nan_to_num(a).clip(0, 1),
    ]
    assert_array_equal(out, [*expected, numpy.rint(tame), away(tame), numpy.floor(tame), a])


@pytest.mark.parametrize("width", [32, 64])
def test_functions_of_bits(compiled, width):
    @triton.jit
    def kernel(out, x):
        a = load_block(x, 32)
        b = a * 12345
        counts = libdevice.popc(a), libdevice.clz(a), libdevice.ffs(a)
        store_rows(
            out, (*counts, libdevice.brev(a), libdevice.mulhi(a, b), libdevice.hadd(a, b), libdevice.rhadd(a, b))
        )

    dtype = f"int{width}"
    a = integers(-(2 ** (width - 1)), 2 ** (width - 1), 32, dtype) >> numpy.arange(32, dtype=dtype)
    a[:3] = 0, -1, 1024
    out, _ = run(kernel, 1, blank((7, 32), dtype), a)
    for column, x, y in zip(out.T.tolist(), a.tolist(), (a * 12345).tolist()):
        digits = f"{x % 2**width:0{width}b}"
        counts = [digits.count("1"), width - len(digits.lstrip("0")), digits[::-1].find("1") + 1]
        mirrored = int(digits[::-1], 2) - (x & 1) * 2**width
        assert column == [*counts, mirrored, x * y >> width, x + y >> 1, x + y + 1 >> 1]


def test_single_instructions_of_assembly(compiled):
    @triton.jit
    def kernel(out, x):
        a = load_block(x, 32)
        tanh = tl.inline_asm_elementwise("tanh.approx.f32 $0, $1;", "=f,f", [a], tl.float32, True, 1)
        (tf32,) = tl.inline_asm_elementwise("cvt.rna.tf32.f32 $0, $1;", "=r,r", [a], (tl.float32,), True, 1)
        ratio = tl.inline_asm_elementwise("{ div.full.ftz.f32 $0, $2, $1; }", "=f,f,f", [a, 3.0], tl.float32, True, 1)
        store_rows(out, (tanh, tf32, ratio))

    a = normal(32)
    out, _ = run(kernel, 1, blank((3, 32)), a)
    assert_allclose(out, [numpy.tanh(a), a.astype("float16"), 3 / a], rtol=5e-7)
