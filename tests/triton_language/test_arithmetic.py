"""Operators, casts and selections."""

import ml_dtypes
import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from triton_language.common import load_block, store_rows
from triton_language.running import blank, integers, normal, run

import frit.triton as triton
import frit.triton.language as tl


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "uint32"])
def test_integer_operators(compiled, dtype):
    @triton.jit
    def kernel(out, x, y, n):
        a, b = load_block(x, 64), load_block(y, 64)
        count, m = b & 7, n.to(a.dtype)
        exact = a + b, a - b, a * b, a & b, a | b, a ^ b, ~a, -a, a << count, a >> count, 3 - a, tl.abs(a)
        divided = a // b, a % b, a // 7, a % 8, a % m, a // m, tl.cdiv(a & 63, 5)
        store_rows(out, exact + divided + (tl.minimum(a, b), tl.maximum(a, b), tl.umulhi(a, b)))

    info = numpy.iinfo(dtype)
    a, b = integers(info.min, info.max, 64, dtype), integers(info.min, info.max, 64, dtype, seed=1)
    b[:32] = b[:32] % 50 + 1
    if info.min:
        a[0], b[0], b[1:9] = info.min, -1, -b[1:9]
    out, *_ = run(kernel, 1, blank((22, 64), dtype), a, b, 12, num_warps=1)

    def quotient(x, y):
        whole = [abs(p) // abs(q) * (1 if (p < 0) == (q < 0) else -1) for p, q in zip(x.tolist(), y.tolist())]
        return numpy.array([n % 2**info.bits for n in whole], f"uint{info.bits}").view(dtype)

    seven, twelve = numpy.full_like(a, 7), numpy.full_like(a, 12)
    high = [(p % 2**info.bits) * (q % 2**info.bits) >> info.bits for p, q in zip(a.tolist(), b.tolist())]
    expected = [a + b, a - b, a * b, a & b, a | b, a ^ b, ~a, -a, a << (b & 7), a >> (b & 7), 3 - a, abs(a)]
    expected += [quotient(a, b), a - quotient(a, b) * b, quotient(a, seven), numpy.fmod(a, 8), numpy.fmod(a, 12)]
    expected += [quotient(a, twelve), ((a & 63) + 4) // 5, numpy.minimum(a, b), numpy.maximum(a, b)]
    assert_array_equal(out, [*expected, numpy.array(high, f"uint{info.bits}").view(dtype)])


def test_lanes_that_are_masked_off_may_divide_by_zero(compiled):
    @triton.jit
    def kernel(out, x, n, zero):
        i = tl.arange(0, 16)
        divisor = tl.load(x + i, mask=i < n)
        tl.store(out + i, 100 // divisor + 100 % divisor + tl.where(zero > 0, i % zero + i // zero, 0), mask=i < n)

    x = numpy.arange(1, 12, dtype="int32")
    assert_array_equal(run(kernel, 1, blank(11, "int32"), x, 11, 0)[0], 100 // x + 100 % x)


def test_literals_and_folding(compiled):
    @triton.jit
    def kernel(out, x, one, N: tl.constexpr):
        variable = -7
        largest = 2147483647
        a = tl.load(x)
        constants = N // 2, N % 2, variable // 2, variable % 2, largest + one, 2147483648, 1 << 40, 2**3
        shifts = a << (a + 40), -a >> (a + 40), a.to(tl.uint32) >> 32
        values = constants + shifts + (True + a, (a > 0) + (a > 1), (a > 0) * 5, min(a, 2, 9), max(3, 4), abs(-a))
        for i in tl.static_range(len(values)):
            tl.store(out + i, values[i])

    out, _ = run(kernel, 1, blank(17, "int64"), numpy.array([5], "int32"), 1, -7)
    assert out.tolist() == [-4, 1, -3, -1, -(2**31), 2**31, 2**40, 8, 0, -1, 0, 6, 0, 5, 2, 4, 5]


@pytest.mark.parametrize("dtype", [numpy.float16, ml_dtypes.bfloat16, numpy.float32, numpy.float64])
def test_float_operators_round_to_their_type(compiled, dtype):
    @triton.jit
    def kernel(out, x, y):
        a, b = load_block(x, 128), load_block(y, 128)
        tl.static_assert((a * 0.3).dtype is a.dtype)
        rounded = a + b, a - b, a * b, a * 0.3, -a, tl.abs(a), a % b, tl.where(a < b, a, 2), tl.div_rn(a, b)
        tests = a < b, a >= b, a == a, a != b, (a > 0) and (b > 0), (a > 0) or (b > 0), not (a > 0)
        extremes = tl.maximum(a, b), tl.minimum(a, b, tl.PropagateNan.ALL), tl.clamp(a, -0.5, 0.5)
        store_rows(out, rounded + tests + extremes + (a / b,))

    a, b = normal(128, dtype), normal(128, dtype, seed=1)
    a[:3], b[2:4] = [numpy.nan, -numpy.inf, 0], [1, numpy.nan]
    out, *_ = run(kernel, 1, blank((20, 128), "float64"), a, b, num_warps=2)
    with numpy.errstate(invalid="ignore"):
        x, y = a.astype("float64"), b.astype("float64")
        expected = [a + b, a - b, a * b, a * dtype(0.3), -a, abs(a), numpy.fmod(x, y), numpy.where(x < y, x, 2), a / b]
        expected += [x < y, x >= y, x == x, x != y, (x > 0) & (y > 0), (x > 0) | (y > 0), ~(x > 0)]
        expected += [numpy.fmax(x, y), numpy.minimum(x, y), numpy.fmin(numpy.fmax(x, -0.5), 0.5)]
    assert_array_equal(out[:-1], [row.astype("float64") for row in expected])
    assert_allclose(out[-1], x / y, rtol=0 if dtype is numpy.float64 else 3e-7)


@pytest.mark.parametrize(("type", "dtype"), [(tl.float8e4nv, "float8_e4m3fn"), (tl.float8e5, "float8_e5m2")], ids=str)
def test_float8(compiled, type, dtype):
    @triton.jit
    def kernel(decoded, encoded, truncated, x, TYPE: tl.constexpr):
        i = tl.arange(0, 256)
        tl.store(decoded + i, i.to(tl.uint8).to(TYPE, bitcast=True))
        j = tl.arange(0, 1024)
        tl.store(encoded.to(tl.pointer_type(TYPE)) + j, tl.load(x + j))
        tl.store(truncated + j, tl.load(x + j).to(TYPE, fp_downcast_rounding="rtz"))

    dtype = getattr(ml_dtypes, dtype)
    every = numpy.arange(256, dtype="uint8").view(dtype).astype("float32")
    finite = numpy.unique(every[numpy.isfinite(every)])
    ties = (finite[1:] + finite[:-1]) / 2
    x = numpy.concatenate([finite, ties, numpy.nextafter(ties, 1e9), numpy.nextafter(ties, -1e9)])
    x = numpy.resize(numpy.concatenate([[numpy.nan, numpy.inf, -1e30, -0.0, 1e-30], x]), 1024).astype("float32")
    decoded, encoded, truncated, _ = run(kernel, 1, blank(256), blank(1024, "uint8"), blank(1024), x, type)
    assert_array_equal(decoded, every)
    saturated = numpy.clip(x, finite[0], finite[-1])
    assert numpy.isnan(encoded.view(dtype)[0].astype("float32"))
    number = ~numpy.isnan(x)
    assert_array_equal(encoded[number], saturated[number].astype(dtype).view("uint8"))
    below = finite[numpy.searchsorted(finite, abs(saturated[number]), "right") - 1]
    assert_array_equal(truncated[number], numpy.copysign(below, x[number]))


def test_casts(compiled):
    @triton.jit
    def kernel(out, x, scale: tl.float16):
        a = load_block(x, 32)
        bits = a.to(tl.int32, bitcast=True)
        whole = (
            a.to(tl.int32),
            tl.cast(a, tl.int64).to(tl.uint8),
            a.to(tl.int1),
            bits,
            bits.to(tl.float32, bitcast=True),
        )
        address = x.to(tl.int64) + 4 * tl.arange(0, 32)
        narrow = a.to(tl.float16), a.to(tl.bfloat16), a.to(tl.bfloat16, "rtz"), a.to(tl.float16) * scale
        store_rows(out, (*whole, *narrow, tl.load(address.to(x.dtype))))

    a = normal(32) * 200
    a[0] = 0
    out, _ = run(kernel, 1, blank((10, 32), "float64"), a, 0.3)
    expected = [a.astype("int32"), a.astype("int64").astype("uint8"), a != 0, a.view("int32"), a, a.astype("float16")]
    expected += [a.astype(ml_dtypes.bfloat16), (a.view("int32") & -65536).view("float32")]
    expected += [a.astype("float16") * numpy.float16(0.3), a]
    assert_array_equal(out, [row.astype("float64") for row in expected])
