"""What planning a large graph costs, and when it is worth that."""

import tracemalloc

import numpy as np

import frit.cupy as cp
from frit._fusion.cutting.grouping import Grouping
from frit._fusion.execute import prepare
from frit._fusion.holding import kept_steps
from frit._fusion.warmth import Warmth
from frit._graph.value import locate
from frit._ops.training.optimizers import scaled, working_norm
from frit._runtime.choosing import default_device


def steps_of_clipping(count):
    """That many gradients, each of which then depends on all."""
    gradients = [cp.array(np.ones(20, "float32")) for _ in range(count)]
    scale = 1 / working_norm(*gradients)
    clipped = [scaled(gradient, scale) * 2 for gradient in gradients]
    del scale
    return prepare([locate(each)[0] for each in clipped])[1].steps


def bytes_for_each_step(count):
    steps = steps_of_clipping(count)
    tracemalloc.start()
    try:
        Grouping(steps, kept_steps(steps), default_device().target)
        return tracemalloc.get_traced_memory()[1] / len(steps)
    finally:
        tracemalloc.stop()


def test_many_results_that_depend_on_many_inputs():
    assert bytes_for_each_step(256) < 1.3 * bytes_for_each_step(32)


def test_a_long_graph_of_small_arrays_stays_with_numpy_until_planning_is_repaid():
    warmth = Warmth(steps_of_clipping(256))
    runs = [warmth.is_hot(lambda: False) for _ in range(40)]
    assert not any(runs[:25]) and runs[-1]
