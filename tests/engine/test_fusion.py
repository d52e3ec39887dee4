"""What fuses, by counts of launches and bytes."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from engine.support import assert_same, counting, host, whole_numbers
from engines import GPU

import frit
import frit.cupy as cp
import frit.numpy as fnp

WORKLOADS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "workloads.py"))
BODIES = 2500 if GPU == "cuda" else 600  # A card shares a sum among many programs, whose partial results take 3 MB.
LARGE = 1 << 18  # float32 elements

GRAVITY_AS_A_SCRIPT = """
d = position[None, :, :] - position[:, None, :]
r2 = xp.sum(d * d, axis=-1) + 0.01
weight = mass[None, :] * r2**-1.5
pull = xp.sum(d * weight[:, :, None], axis=1)
"""

pytestmark = pytest.mark.usefixtures("compiled")


def uniform(*shape):
    return np.random.default_rng(sum(shape)).uniform(0.5, 2, shape).astype("float32")


def assert_close(result, wanted):
    assert np.abs(host(result) - wanted).max() <= 1e-5 * np.abs(wanted).max()


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("softmax", [(64, 100)]),
        ("softmax", [(5, 10_000)]),
        ("option_price", [(1000,)] * 3),
        ("add_transposed", [(100, 100)]),
    ],
)
def test_one_launch_and_no_temporary(name, shapes):
    inputs = [uniform(*shape) for shape in shapes]
    arrays = list(map(fnp.array, inputs))
    with counting() as spent:
        result = WORKLOADS[name](fnp, *arrays)
        frit.eval(result)
    assert spent.launches == 1
    assert spent.peak_bytes < 1.1 * result.nbytes
    assert_close(result, WORKLOADS[name](np, *inputs))


def test_gravity_makes_no_array_of_all_pairs():
    inputs = uniform(BODIES, 3), uniform(BODIES)
    with counting() as spent:
        pull = host(WORKLOADS["gravity"](fnp, *map(fnp.array, inputs)))
    assert spent.peak_bytes < BODIES**2
    assert_close(pull, WORKLOADS["gravity"](np, *inputs))


@pytest.mark.parametrize("xp", [fnp, cp], ids=["numpy", "cupy"])
def test_nor_does_it_when_a_script_names_every_step(xp):
    position, mass = uniform(BODIES, 3), uniform(BODIES)
    names, wanted = ({"xp": m, "position": m.array(position), "mass": m.array(mass)} for m in (xp, np))
    with counting() as spent:
        for _ in range(3):
            exec(GRAVITY_AS_A_SCRIPT, names)
            frit.synchronize()
            frit.synchronize()
    assert spent.launches and spent.peak_bytes < BODIES**2
    exec(GRAVITY_AS_A_SCRIPT, wanted)
    for name in ("pull", "r2"):
        assert_close(names[name], wanted[name])


def test_synchronize_leaves_nothing_for_a_read_to_do():
    a = cp.arange(100.0)
    results = [a + 1, (a * a).sum()]
    frit.synchronize()
    with counting() as spent:
        assert [float(result.ravel()[-1]) for result in results] == [100, 328350]
    assert spent.launches == 0


def test_a_read_computes_only_what_it_needs():
    a = cp.array(np.ones(LARGE, "float32"))
    unread, small = a.cumsum(), a[:3] + 1
    with counting() as spent:
        assert small.tolist() == [2, 2, 2]
    assert spent.launches == 1 and spent.peak_bytes < unread.nbytes / 100


def test_siblings_share_a_launch():
    a = cp.array(whole_numbers((50, 60)))
    with counting() as spent:
        frit.eval(a.sum(1), a.max(1), (a * a).sum(1))
    assert spent.launches == 1


@pytest.mark.parametrize("update", ["x += 1", "x = x + 1", "x[1:] += 1", "xp.add(x, 1, out=x)", "x[x > 0] = 2"])
def test_an_update_needs_no_second_buffer(update):
    names, wanted = ({"xp": xp, "x": xp.array(whole_numbers(LARGE))} for xp in (fnp, np))
    with counting() as spent:
        exec(update, names)
        frit.eval(names["x"])
    assert spent.launches == 1 and spent.peak_bytes < LARGE / 100
    exec(update, wanted)
    assert_same(names["x"], wanted["x"])


def test_a_stencil_needs_one_more_grid_and_no_copy_of_its_middle():
    wanted = whole_numbers((130, 150))
    grid = cp.array(wanted)
    with counting() as spent:
        frit.eval(WORKLOADS["heat"](cp, grid))
    assert spent.peak_bytes < 1.1 * grid.nbytes
    assert spent.launches <= 10 * 4  # the middle, and three margins
    assert_same(grid, WORKLOADS["heat"](np, wanted))


def test_explain_gives_the_kernels_with_their_reasons_and_source(compiled):
    a = cp.array(uniform(40, 50))
    result = cp.exp(a).cumsum(0) + 1
    text = frit.explain(result)
    assert text.startswith("2 launches on ")
    assert "fuses exp, cumsum" in text and "a scan ends a kernel" in text and "it was asked for" in text
    assert text.count("void fused_" if compiled == "always" else "__global__ void") == 2
    with counting() as spent:
        frit.eval(result)
    assert spent.launches == 2


def test_explain_changes_nothing():
    a = cp.arange(50.0) * 3
    result = a[::-1] - a
    with counting() as spent:
        assert frit.explain(result) == frit.explain(result)
    assert spent.launches == spent.interpreted == spent.compiles == spent.peak_bytes == 0
    assert_same(result, 147 - 6 * np.arange(50.0))
    assert frit.explain(result).startswith("Nothing to run")


@pytest.mark.parametrize("function", [frit.explain, frit.eval])
def test_only_arrays_are_taken(function):
    with pytest.raises(TypeError, match="expected arrays, got list"):
        function([cp.ones(3)])
