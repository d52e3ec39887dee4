"""`frit.grad` against finite differences of the real NumPy, on every line of the door's tables that has a gradient."""

import gc
import math
import pickle
import re
import warnings
import weakref
from collections import namedtuple

import numpy
import pytest
from engines import using
from numpy_door.collected import LINES
from numpy_door.oracle import DOORS, _inputs, cases, lines

import frit
import frit.cupy
import frit.numpy as np
from frit._records import counts

STEP = 1e-6
MORE = """
    np.array([[z, 1.0], [-z, v[0]]]), np.array([v[1], 2, np.float64(3)])
    np.asarray([v, [1, 2, z, 4]]), np.sum([z, 2 * z])
    s = v[0]; s += v[1]; s *= z; s **= 2; s, v
    s = v.sum(); u = s; u -= z; s, u
    v[0] = 3.0; v[1] = z; v[2] += v[3]; v[[0, 3]] = w[:2]; v
    c = np.zeros(4); d = c[1:]; c[2] = z; c[[0, 1]] = v[:2]; d, c[2], c.sum()
    sum(x * y for x, y in zip(v, w)), max(v), np.sin(z) ** 2, v @ w, z / 2, 2 - z, abs(z), np.exp(v.mean())
    y = np.exp(v); y += 1; y *= y; y
    c = np.ones(4); y = v * c; c[0] = 5; c *= 2; y
"""
# What has no derivative, or none at these inputs: lost precision, NaN, steps and raw bytes.
NOT_SMOOTH = re.compile(r"\bn\b|float16|float32|complex64|empty|\.ndarray\(|2 ?\*\* ?70")
REFUSED = re.compile(
    r"\.view\(|(float|complex)\(z|\.(item|tolist|tobytes|resize)\(|\.shape =|pickle|m(in|ax)imum\.accumulate"
)


def inexact_parts(xp, result):
    if isinstance(result, list | tuple):
        return [part for each in result for part in inexact_parts(xp, each)]
    if isinstance(result, float | complex):
        result = xp.asarray(result)
    kind = getattr(getattr(result, "dtype", None), "kind", None)
    return [result.real, result.imag] if kind == "c" else [result] if kind == "f" else []


def loss_of(xp, case):
    """A weighted sum of the case's results, and of its inputs as it leaves them."""
    *statements, last = case.split("; ")
    code = compile("\n".join([*statements, f"result = {last}"]), case, "exec")
    used = set(code.co_names).union(*(getattr(inner, "co_names", ()) for inner in code.co_consts))
    inputs = {name: array for name, array in _inputs("float64").items() if name in used}

    def loss(floats):
        names = {"np": xp, "dtype": numpy.dtype(float)} | {name: xp.array(array) for name, array in inputs.items()}
        names |= floats
        exec(code, names)
        parts = inexact_parts(xp, [names["result"], *floats.values()])
        return sum((part * xp.cos(xp.arange(part.size) + 1.0).reshape(part.shape)).sum() for part in parts)

    return loss, {name: array for name, array in inputs.items() if array.dtype == float}


def check_gradient(xp, case, may_refuse=False):
    reference, point = loss_of(numpy, case)
    rng = numpy.random.default_rng(0)
    direction = {name: rng.standard_normal(array.shape) for name, array in point.items()}

    def moved(by):
        floats = {name: array.copy("K") for name, array in point.items()}
        for name, array in floats.items():
            array += by * direction[name]
        return reference(floats)

    try:
        expected, coarser = ((moved(step) - moved(-step)) / (2 * step) for step in (STEP, 3 * STEP))
    except Exception:
        return  # The line shows an error.
    if not point or not math.isclose(expected, coarser, rel_tol=1e-5, abs_tol=1e-6):
        return
    differentiated = frit.value_and_grad(loss_of(xp, case)[0])
    try:
        value, found = differentiated({name: xp.array(array) for name, array in point.items()})
    except (TypeError, NotImplementedError) as error:
        assert re.search("lose the gradient|no derivative", str(error)), f"{case}: {error}"
        assert may_refuse or REFUSED.search(case), f"{case}: {error}"
        return
    assert float(value) == pytest.approx(moved(0)), case
    slope = sum((numpy.asarray(found[name].tolist()).reshape(way.shape) * way).sum() for name, way in direction.items())
    assert slope == pytest.approx(expected, rel=1e-4, abs=1e-5), case


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("line", LINES, ids=str)
def test_line(line):
    with using("auto"):  # the engine under which the door takes its shortcuts
        for case in line.cases:
            if not (NOT_SMOOTH.search(case) or line.is_marked("NOT_SMOOTH", case)):
                for xp in line.doors_for(case):
                    check_gradient(xp, case, line.is_marked("REFUSED", case))


@pytest.mark.parametrize("line", lines(MORE))
def test_scalars_and_writes(quick, line):
    for case in cases(line):
        check_gradient(np, case)


def test_a_small_network(engine):
    rng = numpy.random.default_rng(0)
    x, weights = (
        rng.standard_normal((5, 3)),
        {"first": rng.standard_normal((3, 4)), "rest": [rng.standard_normal(4), 0.5]},
    )

    def loss(weights, x):
        return np.mean((np.tanh(x @ weights["first"]) @ weights["rest"][0] + weights["rest"][1]) ** 2)

    value, found = frit.value_and_grad(loss)(weights, np.array(x))
    hidden = numpy.tanh(x @ weights["first"])
    error = hidden @ weights["rest"][0] + 0.5
    assert type(value) is numpy.float64 and value == pytest.approx((error**2).mean())
    assert type(found["first"]) is numpy.ndarray and type(found["rest"][1]) is numpy.float64
    numpy.testing.assert_allclose(found["rest"][0], hidden.T @ error * 2 / 5)
    numpy.testing.assert_allclose(found["rest"][1], error.mean() * 2)
    numpy.testing.assert_allclose(
        found["first"], x.T @ (numpy.outer(error, weights["rest"][0]) * (1 - hidden**2)) * 2 / 5
    )


def test_code_written_for_the_real_numpy():
    found = frit.grad(lambda x: numpy.sum(numpy.sin(x) * numpy.arange(3.0)) + numpy.dot(x, x))(numpy.ones(3))
    assert type(found) is numpy.ndarray
    numpy.testing.assert_allclose(found, math.cos(1) * numpy.arange(3) + 2)


@pytest.mark.parametrize("xp", DOORS.values())
def test_argnums_and_structure(xp):
    Pair = namedtuple("Pair", "left right")

    def function(pair, unused, factor, *, shift):
        return (pair.left * pair.right).sum() * factor + shift

    pair = Pair(xp.arange(3, dtype="float32"), xp.ones((2, 3)))
    by_factor, by_pair, by_unused = frit.grad(function, (-1, 0, 1))(pair, [xp.ones(2)], 2.0, shift=1)
    assert (float(by_factor), by_unused[0].tolist(), by_pair.left.tolist()) == (6, [0, 0], [4, 4, 4])
    assert (type(by_pair), type(by_pair.right), by_pair.left.dtype) == (Pair, xp.ndarray, "float32")


def test_auxiliary_data():
    def function(x):
        return (x * x).sum(), {"mean": x.mean(), "twice": 2 * x, "note": "text"}

    gradient, aux = frit.grad(function, has_aux=True)(np.arange(3.0))
    assert (gradient.tolist(), aux["twice"].tolist(), aux["note"]) == ([0, 2, 4], [0, 2, 4], "text")
    assert type(aux["mean"]) is numpy.float64
    assert frit.value_and_grad(function, has_aux=True)(np.arange(3.0))[0][0] == 5


def test_higher_orders(engine):
    assert frit.grad(frit.grad(frit.grad(lambda x: x**4 + np.sin(x))))(2.0) == pytest.approx(48 - math.cos(2))
    x, v = np.array([1.0, 2.0, 3.0]), np.array([1.0, 0.0, -1.0])
    product = frit.grad(lambda x: frit.grad(lambda x: (x**3).sum() + x[0] * x[2])(x) @ v)(x)
    numpy.testing.assert_allclose(product, [5, 0, -17])


def test_an_inner_gradient_keeps_its_variable_apart():
    assert frit.grad(lambda x: x * frit.grad(lambda y: x + y)(x))(3.0) == 1
    assert frit.grad(lambda x: x * frit.grad(lambda y: x * y)(2.0))(3.0) == 6


def test_complex_arguments():
    assert frit.grad(lambda z: abs(z) ** 2)(1 + 2j) == pytest.approx(2 + 4j)


def test_a_constant_function_and_branches():
    assert frit.grad(lambda x: 3.0)(np.ones(2)).tolist() == [0, 0]
    assert [frit.grad(lambda x: x * x if x > 0 else -x)(at) for at in (3.0, -3.0)] == [6, -1]


def test_the_argument_is_not_changed():
    def function(x):
        x *= x
        return x.sum()

    x = np.arange(3.0)
    assert (frit.grad(function)(x).tolist(), x.tolist()) == ([0, 2, 4], [0, 1, 2])


def test_a_host_array_may_change_after_its_use():
    def function(x):
        factors = numpy.ones(x.size)
        product = x * factors
        factors[:] = 7
        return product.sum()

    assert set(frit.grad(function)(np.ones(20_000)).tolist()) == {1}


def test_arrays_that_outlive_the_call_are_plain():
    total, kept = np.zeros(3), []

    def function(x):
        total[:2] += x[:2]
        kept.extend([x * 2, x[1:], x.sum(), np.dot(np.eye(3), x)])
        return (total * x).sum()

    for expected in ([2, 2, 0], [3, 3, 0]):
        assert frit.grad(function)(np.ones(3)).tolist() == expected
    assert [type(each.sum()) for each in (total, *kept)] == [numpy.float64] * 9


def test_the_tape_is_freed_without_the_collector():
    origins = []

    def function(x):
        y = np.exp(x)
        origins.append(weakref.ref(y._origin))
        return y.sum()

    gc.disable()
    try:
        frit.grad(function)(np.ones(3))
        assert origins[0]() is None
    finally:
        gc.enable()


def test_a_descent_compiles_once(compiled):
    step, x = frit.grad(lambda x, rate: (np.tanh(x * rate) ** 2).sum()), np.linspace(0.1, 1, 64)
    for turn in range(6):
        if turn == 3:
            before = counts.compiles
        x = x - 0.1 * step(x, 1.5 + turn)
    assert counts.compiles == before


def write_to_the_host(x):
    host = numpy.zeros(3)
    host += x
    return host.sum()


def reshape_in_place(x):
    x.shape = (3, 1)


ESCAPES = [
    lambda x: math.sin(x[0]),
    lambda x: complex(x[0]),
    lambda x: x[0].item(),
    lambda x: sum(x.tolist()),
    lambda x: numpy.asarray(x).sum(),
    lambda x: numpy.array([x[0], x[1]]).sum(),
    lambda x: numpy.from_dlpack(x).sum(),
    lambda x: numpy.frombuffer(x.tobytes()).sum(),
    lambda x: pickle.loads(pickle.dumps(x)).sum(),
    lambda x: x.view("int64").view(float).sum(),
    lambda x: np.arange(x[0]).sum(),
    lambda x: np.vectorize(math.sin)(x).sum(),
    lambda x: np.random.default_rng(0).normal(x).sum(),
    lambda x: frit.cupy.asarray(x).sum(),
    lambda x: x.resize(5),
    write_to_the_host,
    reshape_in_place,
]


@pytest.mark.parametrize("function", ESCAPES)
def test_no_gradient_is_lost_in_silence(function):
    with using("auto"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with pytest.raises((TypeError, NotImplementedError), match=r"frit\.grad"):
            frit.grad(function)(np.array([1.0, 2.0, 3.0]))


def test_cupy_arrays_stay_on_the_tape():
    with pytest.raises(TypeError, match=r"frit\.grad"):
        frit.grad(lambda x: x.get().sum())(frit.cupy.ones(3))


@pytest.mark.filterwarnings("ignore")
def test_what_needs_no_gradient_may_leave(capsys):
    def function(x):
        print(x, f"{x.sum():.1f}", int(x[0]))
        np.testing.assert_array_less(x, 9)
        return x[np.argsort(x)][0]

    assert frit.grad(function)(np.array([2.0, 1.0, 3.0])).tolist() == [0, 1, 0]
    assert capsys.readouterr().out == "[2. 1. 3.] 6.0 2\n"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: frit.grad(np.sum)(np.arange(3)), TypeError, "got int64"),
        (lambda: frit.grad(np.sin)(1), TypeError, "got int"),
        (lambda: frit.grad(np.sum)({"name": "text"}), TypeError, "got str"),
        (lambda: frit.grad(np.sin)(np.ones(3)), TypeError, r"real scalar, got float64 of shape \(3,\)"),
        (lambda: frit.grad(lambda x: x * 1j)(1.0), TypeError, "real scalar, got complex128"),
        (lambda: frit.grad(lambda x: (x, x))(1.0), TypeError, "real scalar, got tuple"),
        (lambda: frit.grad(np.sin, has_aux=True)(1.0), TypeError, "a pair"),
        (lambda: frit.grad(np.sin, 1)(1.0), TypeError, "1 positional"),
        (lambda: frit.grad(np.sin, (0, -1))(1.0), ValueError, "distinct"),
        (lambda: frit.grad(3), TypeError, "expected a function"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert frit.grad(np.sin)(0.0) == 1
