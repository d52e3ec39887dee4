"""Random programs, held to NumPy bit for bit. A failure shows the program, without the statements it does not need.

FRIT_TEST_PROGRAMS multiplies how many are written, and FRIT_TEST_SEED chooses others.
"""

import os

import pytest
from engine.programs import Writer
from engine.running import Ambiguous, Oracle, Statement, check
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

import frit.cupy
import frit.numpy

PROGRAMS = {"never": 150, "always": 10, "sim": 8, "cuda": 30}  # for each door
MOST_ELEMENTS = (3_000, 20_000, 300_000)


@pytest.mark.parametrize("xp", [frit.numpy, frit.cupy], ids=["numpy", "cupy"])
def test_random_programs(engine, xp):
    on_cpu = engine in ("never", "always")

    @seed(f"{engine} {xp.__name__} {os.environ.get('FRIT_TEST_SEED', '')}")
    @settings(
        max_examples=PROGRAMS[engine] * int(os.environ.get("FRIT_TEST_PROGRAMS", 1)),
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True))
    def agrees_with_numpy(random):
        most_elements = random.choice(MOST_ELEMENTS[: 2 if engine == "sim" else 3])
        writer = Writer(random, most_elements, shares=on_cpu, borrows=on_cpu and xp is frit.numpy)
        check(writer.write(random.randint(3, 40)), xp)

    agrees_with_numpy()


def test_a_difference_is_reported_with_a_short_program():
    lines = ["v0 = xp.ones(3)", "v1 = v0 + 1", "v0[1] = xp is numpy", "see(v1)", "see(v0)"]
    with pytest.raises(AssertionError, match=r"ones\(3\)\nv0\[1\] = xp is numpy\nsee\(v0\)\n.*1 of 3 elements"):
        check(list(map(Statement, lines)), frit.numpy)


def test_no_statement_may_show_the_bits_of_a_nan_through_a_temporary():
    with pytest.raises(Ambiguous):
        Oracle([Statement("v0 = (xp.zeros(2) / 0).view('uint32')")])
