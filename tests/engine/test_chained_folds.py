"""Kernels that go on from a scan, or from the sums of rows to the sums of columns, without storing what is between."""

import numpy as np
import pytest
from engine.support import assert_same, counting, host, whole_numbers
from engines import GPU, using

import frit
import frit.cupy as cp
from frit._runtime.choosing import default_device


def run(program, *inputs):
    """Checks the results against NumPy's, and gives what they cost."""
    arrays = list(map(cp.array, inputs))
    with counting() as spent:
        results = program(cp, *arrays)
        frit.eval(*results)
    for number, (result, wanted) in enumerate(zip(results, program(np, *inputs), strict=True)):
        assert_same(result, wanted, f"result {number}")
    return spent


@pytest.fixture
def gpu():
    with using(GPU):
        yield


def enough_rows(*shape):
    """To fill the device."""
    return whole_numbers((2 * default_device().target.processors + 1, *shape))


def drawdowns(xp, steps):
    path = (2 * steps + 1).cumsum(-1)
    fall = xp.maximum.accumulate(path, -1) - path
    return [fall.max(-1) + fall.argmax(-1)]


@pytest.mark.parametrize("shape", [(252,), (7, 19), (2100,)], ids=["one tile", "three axes", "looped"])
def test_scans_go_on_into_reductions(compiled, shape):
    steps = enough_rows(*shape)
    spent = run(drawdowns, steps)
    assert spent.launches == 1 and spent.peak_bytes < steps.nbytes / 4


@pytest.mark.parametrize("length", [100, 8300], ids=["one tile", "looped"])
def test_a_scan_between_reductions_is_gone_over_again(compiled, length):
    def program(xp, a):
        path = (a - a.max(1, keepdims=True)).cumsum(1)
        return [path - path.min(1, keepdims=True)]

    assert run(program, enough_rows(length)).launches == 1


def test_a_scan_is_rounded_before_it_is_used(compiled):
    a = np.ones((3, 1000), "float16")
    a[:, 0] = 4096
    result = cp.array(a).cumsum(1) - 4096
    assert_same(result, a.astype("float32").cumsum(1).astype("float16") - np.float16(4096))


def test_a_scan_gives_positions_to_gather_from(compiled):
    run(lambda xp, a, table: [table[a.cumsum(1)]], whole_numbers((9, 50), "uint8", most=1), whole_numbers(51))


@pytest.mark.parametrize(
    "use",
    [
        lambda a: a.cumsum(0) + 1,
        lambda a: a.cumsum(1).sum(0),
        lambda a: a.cumsum(1).T + a,
        lambda a: a.cumsum(1)[:, ::-1] + a,
        lambda a: a.cumsum(1)[:, 1:] + 1,
        lambda a: a.cumsum(1).sum(keepdims=True),
        lambda a: a[0].cumsum() * a,
        lambda a: a.cumsum().reshape(a.shape).max(1),
        lambda a: a[:1].cumsum(1).cumsum(0),
    ],
    ids=["columns", "across", "transposed", "reversed", "sliced", "whole", "broadcast", "cut up", "scanned along 1"],
)
def test_a_scan_that_is_not_used_row_by_row(compiled, use):
    run(lambda xp, a: [use(a)], whole_numbers((33, 33)))


def test_one_long_row_is_still_shared_out(compiled):
    assert run(lambda xp, a: [a.cumsum() + 1], whole_numbers(270_001)).launches == 4


@pytest.mark.parametrize(
    ("shape", "launches"), [((21, 100), 1), ((1501, 100), 2), ((1501, 37), 2), ((301, 256), 2), ((9, 145, 20), 2)]
)
def test_a_gradient_of_a_linear_model_reads_its_matrix_once(gpu, shape, launches):
    def gradient(xp, x, y, w):
        errors = xp.clip(x @ w, -9, 9) - y
        return [x.reshape(-1, shape[-1]).T @ errors.ravel() + w]

    inputs = whole_numbers(shape), whole_numbers(shape[:-1], seed=1), whole_numbers(shape[-1], seed=2)
    assert run(gradient, *inputs).launches == launches


def test_rows_are_gone_over_twice_on_the_way_to_columns(gpu):
    def program(xp, a):
        shifted = a - a.max(1, keepdims=True)
        return [(shifted * shifted.sum(1, keepdims=True) + shifted.argmin(1, keepdims=True)).sum(0)]

    assert run(program, -5 + whole_numbers((1001, 45))).launches == 2


def test_rows_beyond_the_end_add_nothing_to_columns(gpu):
    """Their sums are 0, and so their shares are NaN."""
    a = 1 + whole_numbers((1001, 45), "uint8").astype("float64")
    x = cp.array(a)
    shares = host((x / x.sum(1, keepdims=True)).sum(0))
    np.testing.assert_allclose(shares, (a / a.sum(1, keepdims=True)).sum(0), rtol=1e-13)


def test_wide_rows_keep_their_own_kernel(gpu):
    assert run(lambda xp, x, w: [x.T @ (x @ w)], whole_numbers((40, 300)), whole_numbers(300)).launches == 2
