"""Promise 2: fusion changes no rounding."""

import numpy as np
import pytest
from engine.support import FLOATS, assert_same, host, run_python

import frit
import frit.numpy as fnp

ROUNDOFF = 2.0**-24  # of float32


def normal(shape, dtype="float32", seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def tempting(xp, a, b, c):
    """Each has a faster form that rounds differently."""
    tiny = np.finfo(a.dtype).smallest_normal
    return {
        "a fused multiply-add": a * b + c,
        "a difference of equal products": a * b - b * a,
        "reassociation": (a + 1000) - 1000,
        "a reciprocal": a / 3,
        "a reciprocal root": 1 / xp.sqrt(abs(a)),
        "folded constants": a * 0.1 * 10,
        "subnormals": a * tiny / tiny,
        "the sign of zero": a * 0 + 0,
        "a narrower type on the way": a.astype("float16").astype(a.dtype) * b,
        "an alternating multiply-add": (xp.stack([a * b - c, a * b + c], -1) * 1)[:, 0],
    }


@pytest.mark.parametrize("dtype", FLOATS)
def test_each_call_rounds_once(engine, dtype):
    inputs = [normal(1001, dtype, seed) for seed in range(3)]
    results = tempting(fnp, *map(fnp.array, inputs))
    frit.eval(*results.values())
    for name, wanted in tempting(np, *inputs).items():
        assert_same(results[name], wanted, name, inputs)


def test_products_round_before_a_short_sum_adds_them(engine):
    a, b = normal((1001, 2)), normal((1001, 2), seed=1)
    assert_same((fnp.array(a) * fnp.array(b)).sum(1), (a * b).sum(1))


def test_bfloat16_rounds_between_calls(engine):
    x = fnp.full(20, 256, "bfloat16")
    assert_same((x + 1) - x, np.zeros(20, x.dtype))


def test_a_half_sum_rounds_before_it_is_used(engine):
    x = fnp.ones((3, 2049), "float16")
    assert_same(x.sum(1).astype("float32"), np.full(3, 2048, "float32"))


def assert_sum_within(factor, total, terms, axis):
    wide = terms.astype("float64")
    assert np.all(np.abs(host(total) - wide.sum(axis)) <= factor * ROUNDOFF * np.abs(wide).sum(axis))


@pytest.mark.parametrize("shape", [(301, 3), (37, 29), (19, 2501), (9001, 19)])
@pytest.mark.parametrize("axis", [0, 1])
def test_error_of_a_sum_along_an_axis(engine, shape, axis):
    terms = normal(shape) + 1
    assert_sum_within(shape[axis] - 1, fnp.array(terms).sum(axis), terms, axis)


@pytest.mark.parametrize("flavour", ["equal terms", "one large term"])
def test_error_of_a_whole_sum(engine, flavour):
    """One running total would lose each small term, or round it the same way each time."""
    for size in [2**17 - 1, 2**18 - 1, 2**20] + [2**26] * (engine != "sim"):
        terms = np.full(size, 0.1 if flavour == "equal terms" else 0.99 * ROUNDOFF, "float32")
        terms[0] = 1
        wide = 1 + (size - 1) * float(terms[1])
        assert abs(float(fnp.asarray(terms).sum()) - wide) <= 512 * ROUNDOFF * wide, size


def test_a_run_repeats_bit_for_bit(engine):
    script = """
        import numpy, frit.numpy as np
        a = np.array(numpy.random.default_rng(0).standard_normal((300, 1000), "float32"))
        for _ in range(4):
            print([result.tobytes().hex() for result in (np.exp(a).sum(), a.sum(0)[:9], a.cumsum()[-9:])])
    """
    lines = [*run_python(script, engine).splitlines(), *run_python(script, engine).splitlines()]
    assert len(lines) == 8 and len(set(lines)) == 1
