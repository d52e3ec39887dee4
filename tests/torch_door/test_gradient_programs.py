"""A sample of the random gradient programs that `make soak` runs, and the faults that they have found."""

import pytest
from engines import COMPILED, using
from torch_door.gradient_programs import check_program
from torch_door.gradient_running import Program, check


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_programs(first):
    with using("never"):
        for seed in range(first, first + 30):
            check_program(seed, "never")


@pytest.mark.parametrize("engine", COMPILED)
def test_a_compiled_program(engine):
    with using(engine):
        check_program(3, engine)


def test_a_difference_is_reported_with_a_short_program():
    lines = "x = t(0, 3)", "y = x.sin()", "(x * len(torch.__name__)).sum().backward()", "see_gradients()"
    with using("never"), pytest.raises(AssertionError, match=r"t\(0, 3\)\n\(x \* len.*\n.*\n.*gradient of t\(0\)"):
        check(Program(lines, "float64", 1, False), "never")


def test_a_write_of_a_constant_gradient_times_a_number_ends_a_stretch(engine):
    lines = (
        "x = t(0, 3, 4).sin().cos().sin().cos(); x[1] = t(1, 4); y = x * number(1); y.zero_()",
        "(y.sum() + t(0, 3, 4).sum()).backward(); see_gradients(True)",
    )
    check(Program(lines, "float64", 5, False), engine)
