"""Promise 4: a repeated graph runs no compiler pass, and a new size or scalar compiles no new kernel."""

from itertools import islice

import numpy as np
import pytest
from engine.support import assert_same, counting, whole_numbers
from engines import using

import frit
import frit.cupy as cp


def assert_reuses(program, first, later, new_plans=False):
    """`program(xp, argument)` gives an array. After one call, those with the later arguments find all they need."""
    assert_same(program(cp, first), program(np, first))
    with counting() as spent:
        for argument in later:
            assert_same(program(cp, argument), program(np, argument), f"with {argument}")
    assert spent.launches >= len(later)
    assert spent.lowerings == spent.compiles == 0
    assert spent.plans == (len(later) if new_plans else 0)


def centred(xp, a):
    shifted = a - a.max(axis=1, keepdims=True)
    return shifted * shifted.sum(axis=0)


def test_new_data(compiled):
    assert_reuses(lambda xp, seed: centred(xp, xp.array(whole_numbers((40, 50), seed=seed))), 0, range(1, 6))


def test_new_scalars(compiled):
    def program(xp, number):
        a = xp.array(whole_numbers(100))
        return xp.where(a > number, a * number, xp.full(100, number, "float32")) + 0.5

    assert_reuses(program, 0.25, [0.0, -0.0, 1.0, 2.0, -1.0, 1e30, float("nan")])


def test_new_integers(compiled):
    assert_reuses(lambda xp, n: xp.array(np.arange(100)) // n + n, 3, [1, 2, -1, 127, 128, 2**40])


def test_new_rows(compiled):
    table = whole_numbers((30, 64))
    assert_reuses(lambda xp, i: xp.array(table)[i] * 2, 1, range(2, 30))


def test_writes_to_new_rows(compiled):
    def program(xp, i):
        table = xp.array(whole_numbers((30, 64)))
        table[i] = table[i - 1] + 1
        return table

    assert_reuses(program, 2, range(3, 30))


@pytest.mark.parametrize(
    ("program", "shapes"),
    [
        (lambda xp, a: a * 2 + 1, [(1004,), (2008,), (36,), (50_012,), (12, 335)]),
        (lambda xp, a: a * 2 + 1, [(1001,), (77,), (20_003,)]),
        (lambda xp, a: a.sum(axis=1), [(101, 703), (57, 901), (333, 1001)]),
        (lambda xp, a: a - a.max(axis=1, keepdims=True), [(101, 703), (57, 901), (33, 1001)]),
        (lambda xp, a: a[1:] - a[:-1], [(1002,), (78,), (20_006,)]),
    ],
    ids=["aligned", "unaligned", "sums of rows", "rows gone over twice", "differences"],
)
def test_new_sizes(compiled, program, shapes):
    first, *later = shapes
    assert_reuses(lambda xp, shape: program(xp, xp.array(whole_numbers(shape))), first, later, new_plans=True)


def test_a_loop_that_reads_its_state_settles_on_its_plans(compiled):
    def orbit(xp):
        x, velocity = xp.arange(100.0), xp.zeros(100)
        while True:
            force = -x
            velocity += force * 0.125
            x = x + velocity * 0.125
            yield float(x.max())

    farthest = orbit(cp)
    early = list(islice(farthest, 5))
    with counting() as spent:
        late = list(islice(farthest, 100))
    assert spent.plans == spent.lowerings == 0
    assert early + late == list(islice(orbit(np), 105))


def five_kernels(xp, a, number):
    for step in range(5):
        a = xp.maximum.accumulate(a.T * number - step, 1)
    return a


@pytest.mark.parametrize("where", ["always", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_hot_plan_replays_with_fresh_scalars_and_arrays(where):
    kept = []
    with using(where), counting() as spent:
        for turn in range(8):
            a = whole_numbers((40, 40), seed=turn)
            kept.append((five_kernels(cp, cp.array(a), turn + 0.5), five_kernels(np, a, turn + 0.5)))
            frit.eval(kept[-1][0])
    for result, wanted in kept:
        assert_same(result, wanted)
    assert spent.plans <= 1
    assert spent.replays >= 5 if where == "cuda" else spent.launches >= 40
