"""Branches, loops, atomics and the order of accesses, in kernels that are not fused."""

import ml_dtypes
import numpy
import pytest
from numpy.testing import assert_array_equal
from tile_ir import INT, grid, numbers, run

from frit import _dtypes as dtypes
from frit._compiler import ir


def test_branches_yield_tiles_and_scalars(compiled):
    x = numbers(3, 8, 8)

    def write(builder, data):
        program = builder.program_id()
        at = data.offset(program * 64 + grid(builder, 8, 8))
        tile = builder.load(at)

        def later():
            return builder.branch(program.eq(1), lambda: [tile, program], lambda: [grid(builder, 8, 8), program * 5])

        chosen, number = builder.branch(program.eq(0), lambda: [tile.permute((1, 0)), program - 7], later)
        builder.store(at, chosen + tile + number)

    expected = x + numpy.stack([x[0].T - 7, x[1] + 1, numpy.arange(64).reshape(8, 8) + 10])
    assert_array_equal(run(compiled, write, x, programs=3)[0], expected)


def test_a_while_loop_tests_a_tile_and_swaps_scalars(compiled):
    x = abs(numbers(64)) + 1

    def write(builder, data):
        at = data.offset(grid(builder, 64))

        def test(carried):
            return builder.reduce([carried[0]], 0, lambda a, b: [a[0] + b[0]])[0] > 0

        firsts = [builder.load(at), builder.constant(0, INT), builder.constant(1, INT)]
        last, older, _ = builder.loop_while(firsts, test, lambda c: [c[0] - 4, c[2], c[1] + c[2]])
        builder.store(at, last + 100 * older)

    tile, older, newer = x, 0, 1
    while tile.sum() > 0:
        tile, older, newer = tile - 4, newer, older + newer
    assert_array_equal(run(compiled, write, x)[0], tile + 100 * older)


def test_a_counter_may_step_past_its_type():
    def write(builder, output):
        top, zero = builder.constant(2**31 - 1, INT), builder.constant(0, INT)
        builder.store(output, builder.loop(top - 10, top, 4, [zero], lambda _, turns: [turns[0] + 1])[0])

    assert run("always", write, numpy.zeros(1, "int32"))[0] == 3


def test_each_access_is_done_for_the_whole_tile_before_the_next(compiled):
    x = numbers(1100)

    def write(builder, data, output):
        at = builder.arange(1024, INT)
        first = builder.load(data.offset(at))
        builder.barrier()
        builder.store(data.offset(at + 1), first)
        builder.barrier()
        second = builder.load(data.offset(at + 40))
        builder.store(output.offset(at + 20), second)
        builder.barrier()
        builder.store(output.offset(at), first)

    data, output = x.copy(), numpy.zeros_like(x)
    data[1:1025] = x[:1024]
    output[20:1044] = data[40:1064]
    output[:1024] = x[:1024]
    assert_array_equal(run(compiled, write, x, numpy.zeros_like(x)), [data, output])


def test_tiles_of_pointers_are_loaded_chosen_carried_and_recast(compiled):
    x = numbers(4, 32, dtype="float32")

    def write(builder, data, table, output):
        lanes = builder.arange(32, INT)
        builder.store(table.offset(lanes), data.offset(31 - lanes).bitcast(dtypes.int64))
        builder.barrier()
        loaded = builder.load(table.offset(lanes)).bitcast(ir.Pointer(INT))
        first = (lanes < 20).where(loaded, data.bitcast(ir.Pointer(INT)).offset(lanes))

        def turn(_, carried):
            return [carried[0].offset((lanes & 1) * 32), carried[1] ^ builder.load(carried[0])]

        builder.store(output.offset(lanes), builder.loop(builder.constant(0, INT), 3, 1, [first, lanes], turn)[1])

    lanes = numpy.arange(32)
    expected, columns = lanes, numpy.where(lanes < 20, 31 - lanes, lanes)
    for turn in range(3):
        expected = expected ^ x.view("int32")[turn * (lanes & 1), columns]
    assert_array_equal(run(compiled, write, x, numpy.zeros(32, "int64"), numpy.zeros(32, "int32"))[2], expected)


FOLDED = {"add": numpy.add, "max": numpy.maximum, "min": numpy.minimum}
FOLDED |= {"and": numpy.bitwise_and, "or": numpy.bitwise_or, "xor": numpy.bitwise_xor}


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
def test_integer_atomics_of_many_programs_on_few_cells(compiled, dtype):
    x, cells = numbers(64, 32, dtype=dtype), numbers(len(FOLDED), 4, dtype=dtype)

    def write(builder, source, targets):
        lanes = builder.arange(32, INT)
        values = builder.load(source.offset(builder.program_id() * 32 + lanes))
        for row, kind in enumerate(FOLDED):
            builder.atomic(ir.Atomic(kind), targets.offset(4 * row + (lanes & 3)), values, lanes < 28)

    terms = x[:, :28].reshape(-1, 4)
    expected = [fold(first, fold.reduce(terms, dtype=dtype)) for fold, first in zip(FOLDED.values(), cells)]
    assert_array_equal(run(compiled, write, x, cells, programs=64)[1], expected)


def test_atomics_give_the_old_values_and_zero_where_masked(compiled):
    x = numbers(4, 16) % 3

    def write(builder, data, olds):
        lanes = builder.arange(16, INT)
        masks = {"add": lanes < 11, "max": (lanes & 1).eq(0), "xchg": None, "cas": None}
        for row, (kind, mask) in enumerate(masks.items()):
            expected = builder.constant(1, INT) if kind == "cas" else None
            old = builder.atomic(ir.Atomic(kind, True), data.offset(16 * row + lanes), lanes, mask, expected)
            builder.store(olds.offset(16 * row + lanes), old)

    data, olds = run(compiled, write, x, numpy.full_like(x, -1))
    lanes = numpy.arange(16)
    low, even = lanes < 11, lanes % 2 == 0
    assert_array_equal(olds, [x[0] * low, x[1] * even, x[2], x[3]])
    assert_array_equal(data[:2], [x[0] + lanes * low, numpy.maximum(x[1], lanes * even)])
    assert_array_equal(data[2:], [lanes, numpy.where(x[3] == 1, lanes, x[3])])


def test_atomic_sums_of_each_float(compiled):
    sums = [numpy.zeros(4, dtype) for dtype in ("float16", ml_dtypes.bfloat16, "float32", "float64")]

    def write(builder, *targets):
        lanes = builder.arange(8, INT)
        for target in targets:
            half = builder.constant(0.5, target.type.element)
            builder.atomic(ir.Atomic("add"), target.offset(lanes & 3), half, lanes < 7)

    for got in run(compiled, write, *sums, programs=100):
        assert got.astype("float64").tolist() == [100, 100, 100, 50]


def test_a_lock_guards_plain_loads_and_stores(compiled):
    def write(builder, lock, totals):
        zero, one = builder.constant(0, INT), builder.constant(1, INT)
        builder.loop_while([], lambda _: builder.atomic(ir.Atomic("cas", True), lock, one, None, zero).eq(1), list)
        at = totals.offset(grid(builder, 256))
        builder.store(at, builder.load(at) + builder.program_id())
        builder.barrier()
        builder.atomic(ir.Atomic("xchg", True), lock, zero)

    programs = 20000 if compiled == "always" else 20
    totals = run(compiled, write, numpy.zeros(1, "int32"), numpy.zeros(256, "int32"), programs=programs)[1]
    assert_array_equal(totals, sum(range(programs)))


def test_a_spin_loop_reads_memory_again():
    def write(builder, turn):
        program = builder.program_id()
        builder.loop_while([], lambda _: builder.load(turn).ne(program), list)
        builder.atomic(ir.Atomic("add", True), turn, builder.constant(1, INT))

    assert run("always", write, numpy.zeros(1, "int32"), programs=2000)[0] == 2000
