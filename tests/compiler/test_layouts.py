"""Layouts hold every element, and exchanges through shared memory are free of bank conflicts."""

from math import prod

from hypothesis import given, settings
from hypothesis import strategies as st

from frit._compiler.gpu.layout import blocked, combinations, mapped, shared_images, thread_expression

shapes = st.lists(st.sampled_from([1, 2, 4, 8, 16, 32]), min_size=1, max_size=3).map(tuple)
widths = st.sampled_from([1, 2, 4, 8])
seeded = settings(derandomize=True, deadline=None, max_examples=60)


@seeded
@given(shapes, st.integers(0, 2), widths, st.sampled_from([5, 6]), st.integers(0, 3))
def test_a_blocked_layout_covers_its_tile_and_its_c_agrees(shape, fastest, width, lane_bits, warp_bits):
    layout = blocked(shape, fastest % len(shape), width, lane_bits, warp_bits)
    threads = combinations(layout.threads)
    held = [own ^ register for own in threads for register in combinations(layout.registers)]
    assert set(held) == set(range(prod(shape)))
    assert len(held) == max(prod(shape), len(threads))
    code = compile(thread_expression(layout.threads), "thread", "eval")  # These operators mean the same in Python.
    assert [eval(code, {"thread": thread}) for thread in range(len(threads))] == threads


@seeded
@given(shapes, st.integers(0, 2), st.integers(0, 2), widths, widths)
def test_neither_side_of_an_exchange_has_a_bank_conflict(shape, first, second, first_width, second_width):
    writers = blocked(shape, first % len(shape), first_width, 5, 2).threads
    readers = blocked(shape, second % len(shape), second_width, 5, 2).threads
    images = shared_images(writers[:5], readers[:5], prod(shape) - 1)
    assert sorted(mapped(number, images) for number in range(prod(shape))) == list(range(prod(shape)))
    for bases in (writers, readers):
        places = {mapped(number, images) for number in combinations(bases[:5])}
        assert len({place % 32 for place in places}) == len(places)
