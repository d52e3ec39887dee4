"""Holds both doors to NumPy on every line of the tables, with the fallback forbidden."""

import os
import random

import numpy
import pytest
from engines import using
from numpy_door.collected import LINES
from numpy_door.oracle import DTYPES, assert_values, check, fallback, run

import frit.numpy

HALVES = ("float16", "bfloat16")


@pytest.fixture(autouse=True)
def no_fallback():
    with fallback("error"):
        yield


def check_line(line, engine, dtypes):
    for case in line.cases:
        for dtype in filter(dtypes.__contains__, line.dtypes_for(case)):
            is_numpys_own_order = engine == "never" and line.is_sum and dtype not in HALVES
            for xp in line.doors_for(case):
                check(xp, case, dtype, 0 if is_numpys_own_order else line.ulps)


@pytest.mark.parametrize("line", LINES, ids=str)
def test_line(quick, line):
    check_line(line, quick, DTYPES)


if "FRIT_TEST_DTYPES" in os.environ:  # A list such as "float32,int8". It costs thousands of compiles.

    @pytest.mark.parametrize("line", LINES, ids=str)
    def test_compiled_line(compiled, line):
        check_line(line, compiled, os.environ["FRIT_TEST_DTYPES"].split(","))


@pytest.mark.parametrize("line", LINES, ids=str)
def test_shortcuts_for_small_arrays(line):
    with using("auto"):
        for case in line.cases:
            for dtype in filter(("float32", "int8").__contains__, line.dtypes_for(case)):
                check(frit.numpy, case, dtype, line.ulps)


@pytest.mark.parametrize("seed", range(60))
def test_compiled_sample(compiled, seed):
    rng = random.Random(seed)
    line = rng.choice(LINES)
    case = rng.choice(line.cases)
    check(rng.choice(line.doors_for(case)), case, rng.choice(line.dtypes_for(case)), line.ulps)


@pytest.mark.parametrize(
    "case",
    [
        "np.nansum(n[:2, :3], 1)",
        "np.nanmean(n[:2, :3], 0)",
        "np.linalg.norm(a, axis=1)",
        "np.clip(a, 0, 2)",
        "a.std(0)",
    ],
)
@pytest.mark.parametrize("dtype", HALVES)
def test_half_types_work_in_float32_and_round_once(quick, case, dtype):
    widened = "a = a.astype('float32'); n = n.astype('float32'); "
    expected, _ = run(numpy, f"{widened}({case}).astype(dtype)", dtype)
    assert_values(run(frit.numpy, case, dtype)[0], expected)
