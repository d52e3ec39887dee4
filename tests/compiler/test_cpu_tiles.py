"""The C emitter's products, masks, addresses and memory."""

import re
import threading

import ml_dtypes
import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tile_ir import INT, grid, numbers, run

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Builder
from frit._compiler.pipeline import compile_kernel
from frit._runtime.device import Target

FACTORS = {"float16": "float16", "bfloat16": ml_dtypes.bfloat16, "float32": "float32", "tf32": "float32"}
FACTORS |= {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2, "int8": "int8", "float64": "float64"}


def add(left, right):
    return [left[0] + right[0]]


def whole(builder, pointer, *shape):
    return builder.load(pointer.offset(grid(builder, *shape)))


def put(builder, pointer, tile):
    builder.store(pointer.offset(grid(builder, *tile.shape)), tile)


def axes(builder, rows, columns):
    return builder.arange(rows, INT).reshape((rows, 1)), builder.arange(columns, INT).reshape((1, columns))


@pytest.mark.parametrize(
    ("format", "m", "n", "k"),
    [
        ("float32", 32, 128, 16),
        ("tf32", 2, 4, 8),
        ("float16", 16, 32, 64),
        ("bfloat16", 32, 16, 16),
        ("int8", 16, 64, 32),
        ("float64", 8, 64, 4),
        ("float32", 1, 1, 8),
        ("float32", 1, 16, 1),
    ],
)
def test_products_of_each_format_and_shape(format, m, n, k):
    a, b = numbers(m, k, dtype=FACTORS[format]), numbers(k, n, dtype=FACTORS[format])
    c = numbers(m, n, dtype={"int8": "int32", "float64": "float64"}.get(format, "float32"))

    def write(builder, left, right, total):
        factors = whole(builder, left, m, k), whole(builder, right, k, n)
        put(builder, total, builder.dot(*factors, whole(builder, total, m, n), format))

    assert_array_equal(run("always", write, a, b, c)[2], a.astype("float64") @ b.astype("float64") + c)


@pytest.mark.parametrize("format", ["e4m3", "e5m2"])
def test_a_product_reads_every_float8(format):
    every = numpy.arange(256, dtype="uint8")
    two = numpy.array([2], FACTORS[format]).view("uint8")

    def write(builder, left, right, output):
        zero = builder.constant(0, dtypes.float32)
        put(builder, output, builder.dot(whole(builder, left, 1, 1), whole(builder, right, 1, 256), zero, format))

    got = run("always", write, two, every, numpy.zeros(256, "float32"))[2]
    assert_array_equal(got, 2 * every.view(FACTORS[format]).astype("float32"))


def test_a_carried_sum_is_overwritten_only_when_nothing_needs_it():
    x = numbers(16, 16, dtype="float64") % 2

    def turn(dot, x, plain, power, kept, total, lagging):
        grown = dot(x, x, kept)
        return [dot(x, x, plain), dot(power, x, power), grown, total + kept * grown + lagging, plain]

    def write(builder, source, output):
        def dot(left, right, total):
            return builder.dot(left, right, total, "float64")

        tile = whole(builder, source, 16, 16)
        results = builder.loop(builder.constant(0, INT), 3, 1, [tile] * 5, lambda _, old: turn(dot, tile, *old))
        for place, result in enumerate(results):
            put(builder, output.offset(builder.constant(256 * place, INT)), result)

    expected = [x] * 5
    for _ in range(3):
        expected = turn(lambda left, right, total: left @ right + total, x, *expected)
    assert_array_equal(run("always", write, x, numpy.zeros((5, 16, 16)))[1], expected)


@pytest.mark.parametrize("promised", [False, True])
def test_rows_that_wrap_or_are_gathered(promised):
    x, chosen = numbers(50, 75), abs(numbers(8)) % 50

    def write(builder, source, indices, output):
        columns = (builder.program_id() * 32 + builder.arange(32, INT)).call("rem", 75)
        if promised:  # Which the last block does not keep.
            columns = columns.assume(ir.Promise((32,), (32,), (1,)))
        rows = source.offset(whole(builder, indices, 8).reshape((8, 1)) * 75)
        put(builder, output.offset(builder.program_id() * 256), builder.load(rows.offset(columns.reshape((1, 32)))))

    got = run("always", write, x, chosen, numpy.zeros((3, 8, 32), "int32"), programs=3)[2]
    assert_array_equal(numpy.hstack(got), x[chosen][:, numpy.arange(96) % 75])


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32", "float64"])
def test_tiles_whose_columns_are_contiguous(compiled, dtype):
    x = numbers(29, 13, dtype=dtype)

    def write(builder, source, upright, turned):
        rows, columns = axes(builder, 16, 32)
        tile = builder.load(source.offset(rows.call("rem", 13) + columns * 13), columns < 29, 7)
        put(builder, upright, tile)
        put(builder, turned, tile.permute((1, 0)))
        builder.store(source.offset(rows + columns * 13), tile + 1, (rows < 13) & (columns < 29))

    padded = numpy.pad(x[:, numpy.arange(16) % 13], ((0, 3), (0, 0)), constant_values=7)
    got = run(compiled, write, x, numpy.zeros((16, 32), dtype), numpy.zeros((32, 16), dtype))
    for result, expected in zip(got, [x + 1, padded.T, padded], strict=True):
        assert_array_equal(result, expected)


@pytest.mark.parametrize("length", [32, 512], ids=["short rows", "long rows"])
@pytest.mark.parametrize(("height", "width"), [(5, 19), (0, 32), (8, -3), (999, 999)])
def test_what_lies_beyond_a_bound_still_counts(compiled, height, width, length):
    x = numbers(8, length, dtype="float32") / 50

    def write(builder, source, sizes, output, totals):
        rows, columns = axes(builder, 8, length)
        tall, wide = (builder.load(sizes.offset(builder.constant(place, INT))) for place in range(2))
        tile = builder.load(source.offset(grid(builder, 8, length)), (rows < tall) & (columns <= wide - 1), 0.25)
        (sums,) = builder.reduce([tile], 1, add)
        powers = (tile - sums / length).call("exp")
        put(builder, totals, builder.reduce([powers], 0, add)[0])
        put(builder, output, powers + columns.to(dtypes.float32))

    tile = numpy.where((numpy.arange(8)[:, None] < height) & (numpy.arange(length) < width), x, 0.25).astype("float64")
    powers = numpy.exp(tile - tile.mean(1, keepdims=True))
    sizes = numpy.array([height, width], "int32")
    *_, output, totals = run(compiled, write, x, sizes, numpy.zeros_like(x), numpy.zeros(length, "float32"))
    assert_allclose(output, powers + numpy.arange(length), rtol=1e-6)
    assert_allclose(totals, powers.sum(0), rtol=1e-6)


def test_masks_that_look_like_bounds_and_are_not(compiled):
    x = numbers(64)

    def write(builder, source, output):
        lanes = builder.arange(64, INT)
        tile = builder.load(source.offset(lanes), lanes < 40)
        wrapped = builder.arange(64, dtypes.uint32) - 5 < 20
        put(builder, output, wrapped.where(tile, -1) + (lanes >= 30).where(1000, tile))

    lanes = numpy.arange(64)
    expected = numpy.where((lanes >= 5) & (lanes < 25), x, -1) + numpy.where(lanes >= 30, 1000, x)
    assert_array_equal(run(compiled, write, x, numpy.zeros_like(x))[1], expected)


def test_a_combining_function_may_branch():
    x = numbers(4, 256)

    def write(builder, source, output):
        def larger(left, right):
            return builder.branch(left[0] < right[0], lambda: right, lambda: left)

        put(builder, output, builder.reduce([whole(builder, source, 4, 256)], 1, larger)[0])

    assert_array_equal(run("always", write, x, numpy.zeros(4, "int32"))[1], x.max(1))


def test_the_largest_tiles_run_on_a_thread_with_a_small_stack():
    x, results = numbers(2, 1024, 1024, dtype="int64"), []

    def write(builder, data):
        mine = data.offset(builder.program_id() * (1 << 20))
        tile = whole(builder, mine, 1024, 1024)
        put(builder, mine, tile.permute((1, 0)) + builder.reduce([tile], 1, add)[0])

    before = threading.stack_size(256 << 10)
    try:
        thread = threading.Thread(target=lambda: results.extend(run("always", write, x, programs=2)))
        thread.start()
    finally:
        threading.stack_size(before)
    thread.join()
    assert_array_equal(results[0], x.transpose(0, 2, 1) + x.sum(2, keepdims=True))


def test_tiles_that_are_too_large_together_are_refused():
    def write(builder, data):
        at = data.offset(grid(builder, 1 << 20))
        for tile in [builder.load(at, None, place) for place in range(40)]:
            builder.store(at, tile)

    with pytest.raises(MemoryError, match=r"test holds at once .* 256 MiB"):
        run("always", write, numpy.zeros(1 << 20))


@pytest.mark.parametrize("width", [0, 13, 640, 781, 2040, 5000])
def test_reductions_of_a_long_row_count_its_padding(compiled, width):
    x = numbers(2048, dtype="float64")
    x[7] = numpy.nan

    def write(builder, source, size, output):
        lanes = builder.arange(2048, INT)
        row = builder.load(source.offset(lanes), lanes < builder.load(size), 60)
        clean = row.eq(row).where(row, 0)
        (total,) = builder.reduce([clean], 0, add)
        folds = [(clean * total + 1, "add"), (row, "fmax"), (row, "fmin"), (clean.to(INT) + lanes, "add")]
        for place, (tile, name) in enumerate(folds):
            (result,) = builder.reduce([tile], 0, lambda a, b, name=name: [a[0].call(name, b[0])])
            put(builder, output.offset(builder.constant(place, INT)), result.to(dtypes.float64))

    row = numpy.where(numpy.arange(2048) < width, x, 60)
    total = numpy.nansum(row)
    got = run(compiled, write, x, numpy.array([width], "int32"), numpy.zeros(4))[2]
    assert got.tolist() == [total**2 + 2048, numpy.nanmax(row), numpy.nanmin(row), total + sum(range(2048))]


@pytest.mark.parametrize("shift", [0, 1, -1, 40, -700, 1024])
def test_a_row_is_stored_over_the_row_that_it_came_from(compiled, shift):
    x = numbers(4096, dtype="float32")

    def write(builder, data, distance, output):
        lanes = builder.arange(1024, INT)
        row = builder.load(data.offset(lanes + 1024), lanes < 1000, 0) * 2
        (total,) = builder.reduce([row], 0, add)
        builder.store(data.offset(lanes + 1024 + builder.load(distance)), row + total, lanes < 900)
        builder.barrier()
        put(builder, output, row - builder.reduce([row + total], 0, add)[0])

    row, data = numpy.pad(2 * x[1024:2024], (0, 24)), x.copy()
    data[1024 + shift :][:900] = row[:900] + row.sum()
    got = run(compiled, write, x, numpy.array([shift], "int32"), numpy.zeros_like(row))
    assert_array_equal(got[0], data)
    assert_array_equal(got[2], row - 1025 * row.sum())


def source_of(write, *pointers):
    builder = Builder("test")
    write(builder, *(builder.parameter(ir.Pointer(dtype)) for dtype in pointers), builder.parameter(INT))
    return compile_kernel(builder.kernel, Target("c", 1)).text


def test_a_normalised_row_is_never_copied():
    def write(builder, source, weights, output, width):
        lanes = builder.arange(1024, INT)
        at, inside = builder.program_id() * width + lanes, lanes < width
        row, weight = builder.load(source.offset(at), inside, 0), builder.load(weights.offset(lanes), inside, 0)
        (norm,) = builder.reduce([row * row], 0, add)
        builder.store(output.offset(at), row * norm.call("rsqrt") * weight, inside)

    text = source_of(write, *3 * [dtypes.float32])
    assert re.findall(r"\bt\d+\[e0\] = ", text) == []
    assert len(re.findall(r"float t\d+\[1024\];", text)) == 1  # for when the output overlaps an input


def test_a_looped_product_has_one_array_for_its_sum():
    def write(builder, data, turns):
        def turn(step, carried):
            left, right = whole(builder, data.offset(step), 32, 16), whole(builder, data.offset(step), 16, 32)
            return [carried[0] + builder.dot(left, right, builder.constant(0, dtypes.float32), "float32")]

        put(
            builder, data, builder.loop(0, turns, 1, [builder.constant(0, dtypes.float32).broadcast((32, 32))], turn)[0]
        )

    assert sorted(re.findall(r"float t\d+\[(\d+)\];", source_of(write, dtypes.float32))) == ["1024", "512", "512"]


@pytest.mark.parametrize("scale", [1, 1e20])
def test_a_row_that_needs_exact_sines_is_summed_and_updated_once(compiled, scale):
    x = numbers(1024, dtype="float64") * scale

    def write(builder, data):
        lanes = builder.arange(1024, INT)
        sines = builder.load(data.offset(lanes), lanes < 700, 0.5).call("sin")
        builder.store(data.offset(lanes), sines.call("cos") + builder.reduce([sines], 0, add)[0])

    sines = numpy.sin(numpy.where(numpy.arange(1024) < 700, x, 0.5))
    assert_allclose(run(compiled, write, x)[0], numpy.cos(sines) + sines.sum(), rtol=1e-13)
