"""Interrupts, raw pointers, faults that could go astray, and programs whose cost could run away."""

import ctypes
import threading

import numpy
import pytest
from engines import using

import frit
import frit.numpy as np
from frit._fusion import execute
from frit._fusion.holding import Settlement
from frit._records import counts
from frit._runtime.choosing import default_device


def computed(array):
    array = np.array(array)
    frit.eval(array)
    return array


def extra_bytes(work):
    pool = default_device().pool
    pool.reset_peak()
    before = pool.used_bytes
    work()
    return pool.peak_bytes - before


@pytest.fixture
def interrupt_after_a_launch(monkeypatch):
    def arm():
        device = default_device()
        launch = device.launch

        def interrupted(*arguments):
            monkeypatch.undo()
            launch(*arguments)
            raise KeyboardInterrupt

        monkeypatch.setattr(type(device), "launch", staticmethod(interrupted))

    return arm


def test_an_interrupted_plan_does_not_apply_an_in_place_step_twice(compiled, interrupt_after_a_launch):
    x = computed(numpy.ones(1 << 19, "float32"))
    x += 1
    running = x.cumsum()
    interrupt_after_a_launch()
    with pytest.raises(KeyboardInterrupt):
        frit.eval(x, running)
    assert (x[0], x[-1], running[-1]) == (2, 2, 1 << 20)


def test_an_interrupted_write_leaves_held_values_right(compiled, interrupt_after_a_launch):
    a = computed(numpy.ones(1000))
    doubled = a[:100] * 2
    interrupt_after_a_launch()
    with pytest.raises(KeyboardInterrupt):
        a[:100] = doubled
    a[0] = 7
    assert doubled.tolist() == [2] * 100
    assert a[[0, 1, 100]].tolist() == [7, 2, 1]


def test_an_interrupted_plan_does_not_repeat_products_whose_inputs_are_gone(compiled, monkeypatch):
    settle, interruptions = Settlement.apply, [KeyboardInterrupt]

    def interrupt(*arguments):
        if interruptions:
            raise interruptions.pop()
        settle(*arguments)

    ones = computed(numpy.ones((16, 16), "float32"))
    product = (ones + 1) @ ones
    product = product @ ones  # On lines of their own, the products are not taken for a loop's, and stay in one plan.
    product = product @ ones
    monkeypatch.setattr(Settlement, "apply", interrupt)
    with pytest.raises(KeyboardInterrupt):
        frit.eval(product)
    assert product[0, 0] == 2 * 16**3


def test_graphs_of_ever_new_shapes_are_forgotten(monkeypatch):
    monkeypatch.setattr(execute, "STEPS_KEPT", 200)
    with using("never"):
        for length in range(1, 60):
            x = np.ones(length)
            for _ in range(10):
                x = x + 1
            frit.eval(x)
            assert x[0] == 11
    variants = [variant for known in execute._known.values() for variant in known.variants.values()]
    assert 0 < sum(len(variant.steps) for variant in variants) <= 200


def test_a_result_may_replace_an_input_that_its_sibling_still_reads(compiled):
    host = numpy.arange(1 << 18, dtype="float64")
    kept, spent = computed(host), computed(host + 1)
    results = [kept * 3, kept + spent, spent * 2]
    del spent
    frit.eval(*results)
    for result, expected in zip(results, [host * 3, 2 * host + 1, 2 * host + 2]):
        numpy.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("key", [slice(1, None), slice(400), slice(None, None, 2)], ids=str)
def test_an_update_of_a_slice_is_one_launch_in_place(compiled, key):
    host = numpy.arange(200_000.0).reshape(1000, 200)
    a = computed(host)

    def update():
        a[key] += 1
        a[key] = a[key] * 2

    before = counts.launches
    assert extra_bytes(update) == 0
    assert counts.launches - before == 2
    host[key] = (host[key] + 1) * 2
    numpy.testing.assert_array_equal(a, host)


@pytest.mark.parametrize("address_of", [lambda a: a.ctypes.data, lambda a: a.__array_interface__["data"][0]])
def test_a_raw_pointer_stays_true(address_of):
    with using("always"):
        a = np.zeros(100)
        first = ctypes.c_double.from_address(address_of(a))
        a += 1
        assert first.value == 1
        b = a + 1
        first.value = 5
        assert (a[0], b[0]) == (5, 2)


def test_a_bad_index_is_reported_even_where_nothing_reads(engine):
    source = np.arange(50.0)
    with pytest.raises(IndexError, match="out of bounds"):
        source[np.arange(50) * 2][:20].sum()
        frit.synchronize()
    with pytest.raises(IndexError, match="index 50 is out of bounds"):
        source[np.arange(2) * 50]
        frit.synchronize()


def test_a_bad_index_is_reported_to_the_thread_that_used_it(engine):
    evaluated, may_read, errors = threading.Event(), threading.Event(), []

    def work():
        frit.eval(np.arange(50.0)[np.arange(2) * 50])
        evaluated.set()
        may_read.wait()
        with pytest.raises(IndexError) as raised:
            frit.synchronize()
        errors.append(raised.value)

    thread = threading.Thread(target=work)
    thread.start()
    evaluated.wait()
    try:
        assert (np.ones(3) * 2).sum() == 6
    finally:
        may_read.set()
        thread.join()
    assert len(errors) == 1


def test_intermediates_of_many_sizes_share_buffers(compiled):
    start = computed(numpy.ones(20_000))

    def shrink():
        v = start
        for _ in range(40):
            v = np.cumsum(v[1:]) / 10_000
        frit.eval(v)

    assert extra_bytes(shrink) < 5 * start.nbytes


def test_rows_of_a_held_outer_product_share_a_plan(compiled):
    x = computed(numpy.arange(100.0))
    distances = abs(x[:, None] - x)
    farthest = [distances[i].argmax() for i in range(8)]
    before = counts.plans
    farthest += [distances[i].argmax() for i in range(8, 100)]
    assert counts.plans == before
    assert farthest == [99] * 50 + [0] * 50


def test_a_costly_recipe_is_stored_once_it_has_been_used_often(compiled):
    x = computed(numpy.linspace(0, 1, 64))
    kernel = np.exp(x[:, None] * x)
    for _ in range(5):
        kernel.sum()
    assert frit.explain(kernel).startswith("Nothing to run")


def test_a_few_scattered_writes_need_little_memory(compiled):
    a, where, values = map(computed, (numpy.zeros(1 << 20, "uint8"), [5, 9, 5], numpy.array([1, 2, 3], "uint8")))
    assert extra_bytes(lambda: a.__setitem__(where, values)) < 4096
    assert a[[5, 9]].tolist() == [3, 2]


def test_many_results_do_not_overflow_a_kernels_arguments(compiled):
    results = [computed(numpy.arange(40))]
    for _ in range(600):
        results.append(-results[-1])
    frit.eval(*results)
    assert (results[599][3], results[600][3]) == (-3, 3)


def test_a_loop_of_matrix_products_is_cut_at_every_turn(compiled):
    turn = computed(numpy.array([[0.0, 1.0], [1.0, 0.0]]))
    x = computed(numpy.eye(2))
    before = counts.plans
    for _ in range(1001):
        x = abs(x @ turn)
    assert x.tolist() == [[0, 1], [1, 0]]
    assert counts.plans - before <= 3


def test_a_long_chain_of_boolean_choices_compiles(compiled):
    def first_lower(xp, rows):
        found, least = xp.zeros(12, int), rows[0]
        for number in range(1, 30):
            lower = rows[number] < least
            found, least = xp.where(lower, number, found), xp.where(lower, rows[number], least)
        return found

    host = numpy.random.default_rng(0).random((30, 13)) < 0.7
    numpy.testing.assert_array_equal(first_lower(np, computed(host)[:, 1:]), first_lower(numpy, host[:, 1:]))


def test_short_reductions_within_each_other_do_not_multiply_the_source(compiled):
    host = numpy.arange(16**4).reshape(16, 16, 16, 16) % 97
    result = computed(host).sum(3).max(2).sum(1)
    assert frit.explain(result).count("\n") < 1500
    numpy.testing.assert_array_equal(result, host.sum(3).max(2).sum(1))
