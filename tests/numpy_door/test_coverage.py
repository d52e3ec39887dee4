"""The names that CuPy shares with NumPy: the page about them is current, and each is held to NumPy in both doors."""

import re
import runpy
from operator import attrgetter
from pathlib import Path
from types import ModuleType

import numpy
import pytest
from engines import using
from numpy_door.collected import LINES
from numpy_door.oracle import DOORS, assert_values, check, fallback, run

import frit.cupy
import frit.numpy

COVERAGE = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "coverage.py"))
# The arguments before `size`. The distributions themselves are tested with the CuPy door.
DRAWS = {
    **dict.fromkeys(("random", "random_sample", "ranf", "sample", "rand", "randn"), ()),
    **dict.fromkeys(("standard_cauchy", "standard_exponential", "standard_normal"), ()),
    **dict.fromkeys(("chisquare", "choice", "exponential", "pareto", "poisson", "power", "rayleigh"), (3,)),
    **dict.fromkeys(("standard_gamma", "standard_t", "weibull", "zipf"), (3,)),
    **dict.fromkeys(("beta", "f", "gamma", "gumbel", "laplace", "logistic", "lognormal", "normal"), (2, 5)),
    **dict.fromkeys(("noncentral_chisquare", "randint", "random_integers", "uniform", "vonmises", "wald"), (2, 5)),
    **dict.fromkeys(("geometric", "logseries"), (0.5,)),
    **dict.fromkeys(("binomial", "negative_binomial"), (9, 0.5)),
    **dict.fromkeys(("hypergeometric", "noncentral_f", "triangular"), (4, 5, 6)),
    "dirichlet": ([1.0, 2.0],),
    "multinomial": (9, [0.25, 0.75]),
    "multivariate_normal": ([0.0, 1.0], [[2.0, 1.0], [1.0, 2.0]]),
}
COUNT = 2000
OTHER_DRAWS = {
    "permutation": lambda xp: xp.random.permutation(COUNT),
    "shuffle": lambda xp: xp.random.shuffle(x := xp.arange(COUNT)) or x,
    "bytes": lambda xp: xp.frombuffer(xp.random.bytes(COUNT), "uint8"),
    "seed": lambda xp: xp.random.seed(1) or xp.random.rand(COUNT),
    "default_rng": lambda xp: xp.random.default_rng(1).standard_normal(COUNT),
    "RandomState": lambda xp: xp.random.RandomState(1).rand(COUNT),
    "Generator": lambda xp: xp.random.Generator(xp.random.default_rng(1).bit_generator).random(COUNT),
}


def check_draw(name):
    """The NumPy door gives NumPy's very numbers, and the CuPy door numbers that are spread like them."""

    def drawn(xp):
        xp.random.seed(0)
        if name in OTHER_DRAWS:
            return OTHER_DRAWS[name](xp)
        return getattr(xp.random, name)(*(xp.array(x) if type(x) is list else x for x in DRAWS[name]), COUNT)

    expected, found = drawn(numpy), drawn(frit.cupy)
    assert_values(drawn(frit.numpy), expected)
    assert (type(found), found.shape) == (frit.cupy.ndarray, expected.shape)
    for level in numpy.quantile(expected, [0.2, 0.5, 0.8]):
        assert (found.get() <= level).mean() == pytest.approx((expected <= level).mean(), abs=0.07)


def cases_by_name():
    found = {}
    for line in LINES:
        for case in line.cases:
            if len(line.doors_for(case)) == len(DOORS):
                for name in re.findall(r"\bnp\.((?:linalg\.|fft\.)?\w+)", case):
                    found.setdefault(name, []).append((line, case))
    return found


def is_held_to_numpy(name, cases):
    real = attrgetter(name)(numpy)
    is_constant = isinstance(real, type) or not callable(real)
    if is_constant and all(attrgetter(name)(xp) is real for xp in DOORS.values()):
        return True
    if isinstance(real, ModuleType):
        return all(attrgetter(name)(xp).__name__ == f"{xp.__name__}.{name}" for xp in DOORS.values())
    if name.removeprefix("random.") in DRAWS | OTHER_DRAWS and name.startswith("random."):
        check_draw(name.removeprefix("random."))
        return True
    for line, case in cases:
        for dtype in filter(line.dtypes_for(case).__contains__, ("float64", "int64", "uint8")):
            if not isinstance(run(numpy, case, dtype)[0], Exception):  # An error in common would show nothing.
                for xp in DOORS.values():
                    check(xp, case, dtype, line.ulps)
                return True
    return False


@pytest.mark.filterwarnings("ignore")
def test_at_least_500_names_are_held_to_numpy():
    cases, names = cases_by_name(), [name for name in COVERAGE["NAMES"] if hasattr(numpy, name.partition(".")[0])]
    with using("never"), fallback("error"):
        untested = [name for name in names if not is_held_to_numpy(name, cases.get(name, ()))]
    assert len(COVERAGE["NAMES"]) == 517
    assert len(names) - len(untested) >= 500, untested


def test_the_page_is_current():
    assert COVERAGE["PAGE"].read_text() == COVERAGE["page"](), "run `python docs/coverage.py`"
