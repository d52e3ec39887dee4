"""Reductions, scans and matrix products."""

import ml_dtypes
import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from triton_language.common import load_block, store_rows
from triton_language.running import blank, integers, normal, run

import frit.triton as triton
import frit.triton.language as tl


@pytest.mark.parametrize(("axis", "warps"), [(0, 1), (-1, 4), (None, 8)])
def test_reductions_of_integers(compiled, axis, warps):
    @triton.jit
    def kernel(out, x, AXIS: tl.constexpr):
        a = load_block(x, 16, 32)
        tl.static_assert(len(tl.sum(a, AXIS, keep_dims=True).shape) == 2)
        folded = tl.sum(a, AXIS), a.max(AXIS), tl.min(a, axis=AXIS), tl.xor_sum(a, AXIS), tl.reduce_or(a, AXIS)
        found = tl.argmax(a, AXIS), *tl.min(a, AXIS, return_indices=True)
        store_rows(out, (*folded, *found, tl.sum(a > 0, AXIS)))

    a = integers(-12, 12, (16, 32), "int8") * numpy.int8(10)
    expected = [
        a.sum(axis),
        a.max(axis),
        a.min(axis),
        numpy.bitwise_xor.reduce(a, axis),
        numpy.bitwise_or.reduce(a, axis),
    ]
    expected = numpy.array([*expected, a.argmax(axis), a.min(axis), a.argmin(axis), (a > 0).sum(axis)])
    assert_array_equal(run(kernel, 1, blank(expected.shape, "int32"), a, axis, num_warps=warps)[0], expected)


def test_reductions_of_floats(compiled):
    @triton.jit
    def kernel(out, soft, x, n):
        columns = tl.arange(0, 256)
        a = tl.load(x + tl.arange(0, 4)[:, None] * n + columns, mask=columns < n, other=float("nan"))
        clean = tl.where(a == a, a, 0)
        store_rows(
            out, (tl.max(a, 1), tl.min(a, 1), tl.argmax(a, 1), tl.argmin(a, 1), tl.sum(clean, 1, dtype=tl.float32))
        )
        store_rows(soft, (tl.softmax(clean), tl.softmax(clean, 1, keep_dims=True)))

    a = normal((4, 201), "float16")
    a[:, 0] = numpy.nan
    out, soft, _ = run(kernel, 1, blank((5, 4)), blank((2, 4, 256)), a, 201)
    assert_array_equal(out[:4], [f(a, 1) for f in (numpy.nanmax, numpy.nanmin, numpy.nanargmax, numpy.nanargmin)])
    clean = numpy.pad(numpy.nan_to_num(a.astype("float64")), [(0, 0), (0, 55)])
    assert_allclose(out[4], clean.sum(1), atol=1e-5)
    assert_allclose(soft, [numpy.exp(clean) / numpy.exp(clean).sum(axis, keepdims=True) for axis in (0, 1)], rtol=2e-6)


@triton.jit
def merge_moments(mean_a, spread_a, count_a, mean_b, spread_b, count_b):
    count = count_a + count_b
    share = 0.0 if count == 0 else count_b / count
    gap = mean_b - mean_a
    return mean_a + gap * share, spread_a + spread_b + gap * gap * count_a * share, count


@triton.jit
def further_from_zero(a, b):
    if tl.abs(a) > tl.abs(b):
        return a
    return b


@triton.jit
def compose(scale_a, shift_a, scale_b, shift_b):
    return scale_a * scale_b, shift_a * scale_b + shift_b


def test_reductions_with_the_users_function(compiled):
    @triton.jit
    def kernel(out, mapped, x, n):
        i = tl.arange(0, 128)
        a = tl.load(x + i, mask=i < n)
        mean, spread, count = tl.reduce((a, tl.zeros_like(a), (i < n).to(tl.float32)), 0, merge_moments)
        store_rows(out, (mean, spread / count, a.reduce(None, further_from_zero)))
        tl.store(mapped + i, tl.map_elementwise(further_from_zero, a, 0.5), mask=i < n)

    a = normal(77)
    out, mapped, _ = run(kernel, 1, blank(3), blank(77), a, 77, num_warps=2)
    assert_allclose(out, [a.mean(), a.var(), a[abs(a).argmax()]], atol=1e-6)
    assert_array_equal(mapped, numpy.where(abs(a) > 0.5, a, 0.5))


@pytest.mark.parametrize(("axis", "reverse", "warps"), [(0, False, 4), (1, False, 2), (0, True, 1), (1, True, 4)])
def test_scans(compiled, axis, reverse, warps):
    @triton.jit
    def kernel(out, x, y, AXIS: tl.constexpr, REVERSE: tl.constexpr):
        a, b = load_block(x, 8, 32), load_block(y, 8, 32)
        _, state = tl.associative_scan((a, b), AXIS, compose, reverse=REVERSE)
        store_rows(out, (tl.cumsum(a, AXIS, REVERSE), a.cumprod(AXIS, reverse=REVERSE), state))

    a, b = integers(-99, 99, (8, 32)) | 1, integers(-99, 99, (8, 32), seed=1)
    out, *_ = run(kernel, 1, blank((3, 8, 32), "int32"), a, b, axis, reverse, num_warps=warps)

    def in_order(x):
        return numpy.moveaxis(x, axis, 0)[:: -1 if reverse else 1]

    states = [in_order(b)[0]]
    for scale, shift in zip(in_order(a)[1:], in_order(b)[1:]):
        states.append(states[-1] * scale + shift)
    expected = [in_order(a).cumsum(0), in_order(a).cumprod(0, dtype="int32"), states]
    assert_array_equal([in_order(each) for each in out], expected)


@pytest.mark.parametrize(
    "type", [tl.float16, tl.bfloat16, tl.float32, tl.float64, tl.int8, tl.float8e4nv, tl.float8e5], ids=str
)
def test_dot_of_each_type(compiled, type):
    @triton.jit
    def kernel(out, x, y, TYPE: tl.constexpr):
        a, b = load_block(x, 16, 32).to(TYPE), load_block(y, 16, 32).to(TYPE)
        once = tl.dot(a, b.T, out_dtype=tl.float32)
        store_rows(out, (once, tl.dot(b, tl.trans(a), once)))

    a, b = integers(-4, 5, (2, 16, 32)).astype("float32")
    assert_array_equal(run(kernel, 1, blank((2, 16, 16)), a, b, type)[0], [a @ b.T, a @ b.T + b @ a.T])


def test_dot_precisions_and_batches(compiled):
    @triton.jit
    def kernel(out, x, y):
        a, b = load_block(x, 2, 16, 16), load_block(y, 2, 16, 16)
        half = tl.dot(a.to(tl.float16), b.to(tl.float16), out_dtype=tl.float16)
        store_rows(out, (tl.dot(a, b, input_precision="ieee"), tl.dot(a, b, a, allow_tf32=False), half))

    a, b = normal((2, 2, 16, 16))
    out, *_ = run(kernel, 1, blank((3, 2, 16, 16)), a, b, num_warps=2)
    assert_allclose(out[:2], [a @ b, a @ b + a], atol=1e-5)
    assert_array_equal(out[2], out[2].astype("float16"))
    assert_allclose(out[2], a.astype("float16").astype("f8") @ b.astype("float16"), rtol=2**-11, atol=1e-5)


def test_sums_of_half_types_round_once(compiled):
    @triton.jit
    def kernel(out, x):
        tl.store(out, tl.sum(load_block(x, 1024)))

    a = numpy.array([256, *[1] * 1023], ml_dtypes.bfloat16)
    assert run(kernel, 1, blank(1), a)[0] == 1280
