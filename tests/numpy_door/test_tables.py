"""Holds both doors to NumPy on every line of the tables, with the fallback forbidden."""

import random
import re

import numpy
import pytest
from engines import using
from numpy_door import tables
from numpy_door.oracle import DOORS, DTYPES, assert_values, cases, check, fallback, lines, run

import frit.numpy

HALVES = ("float16", "bfloat16")
SUM_ULPS, ROUNDED_ULPS = 8, 16
ULPS = {
    **dict.fromkeys(tables.EXACT, 0),
    **dict.fromkeys(lines(tables.SUMS), SUM_ULPS),
    **dict.fromkeys(lines(tables.ROUNDED), ROUNDED_ULPS),
}
# NumPy does not know that bfloat16 is a float, and these functions of its show it. Releases of ml_dtypes
# disagree on the last three, which mix it with Python's numbers.
NOT_FOR_BFLOAT16 = re.compile(r"np\.nan[a-z_]|clip|norm|a\.conj|2 \*\* 70|2\*\*70|\*\* ?0\.5|dot\(a, 2\)")


def dtypes_for(case):
    return [dtype for dtype in DTYPES if dtype != "bfloat16" or not NOT_FOR_BFLOAT16.search(case)]


@pytest.fixture(autouse=True)
def no_fallback():
    with fallback("error"):
        yield


@pytest.mark.parametrize("line", ULPS)
def test_line(quick, line):
    for case in cases(line):
        for dtype in dtypes_for(case):
            is_numpys_own_order = quick == "never" and ULPS[line] == SUM_ULPS and dtype not in HALVES
            for xp in DOORS.values():
                check(xp, case, dtype, 0 if is_numpys_own_order else ULPS[line])


@pytest.mark.parametrize("table", ["INDEXING", "FOLDS", "SUMS", "ROUNDED"])
def test_shortcuts_for_small_arrays(table):
    with using("auto"):
        for line in lines(getattr(tables, table)):
            for case in cases(line):
                for dtype in ("float32", "int8"):
                    check(frit.numpy, case, dtype, ULPS[line])


@pytest.mark.parametrize("seed", range(40))
def test_compiled_sample(compiled, seed):
    rng = random.Random(seed)
    line = rng.choice(list(ULPS))
    case = rng.choice(cases(line))
    check(rng.choice(list(DOORS.values())), case, rng.choice(dtypes_for(case)), ULPS[line])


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
