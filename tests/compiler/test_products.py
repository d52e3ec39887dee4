"""`dot` by each of the GPU's methods. A card runs those of older cards too, since it has their instructions.

A `capability` is NVIDIA's number, or the name of an AMD card, which is always simulated.
"""

import re
from dataclasses import replace

import ml_dtypes
import numpy
import pytest
from disassembly import amd_assembly, compile_cubin
from engines import GPU, using

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Builder
from frit._compiler.pipeline import argument_layout, compile_kernel
from frit._runtime.device import lock

INT = dtypes.int32
STORED = {"float16": "float16", "bfloat16": ml_dtypes.bfloat16, "tf32": "float32", "float32": "float32", "int8": "int8"}
STORED |= {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2, "float64": "float64"}
INSTRUCTIONS = {90: "wgmma.mma_async", 89: "mma.sync", 80: "mma.sync", 75: "fmaf"}


def small_integers(shape, format, order, seed):
    """Every format holds them, and every sum of their products, exactly."""
    return numpy.random.default_rng(seed).integers(-3, 4, shape).astype(STORED[format], order=order)


def element_type(array):
    return dtypes.from_numpy(array.dtype) or dtypes.uint8


def block(builder, pointer, array, shape, start=(0, 0)):
    rows = builder.arange(shape[0], INT).reshape((shape[0], 1)) + start[0]
    columns = builder.arange(shape[1], INT).reshape((1, shape[1])) + start[1]
    down, across = (stride // array.itemsize for stride in array.strides)
    offsets = (rows if down == 1 else rows * down) + (columns if across == 1 else columns * across)
    return pointer.offset(offsets), rows, columns


def run(write, arrays, capability, warps, stages=3):
    """Gives the last array as the kernel leaves it, and the kernel's text."""
    builder = Builder("product", warps, stages)
    write(builder, *(builder.parameter(ir.Pointer(element_type(array)), 16) for array in arrays))
    is_amd = isinstance(capability, str)
    with using(f"sim:{capability}" if is_amd else "sim:sm_90" if GPU == "sim" else GPU) as device, lock:
        target = device.target if is_amd else replace(device.target, capability=capability)
        source = compile_kernel(builder.kernel, target)
        (kernel,) = device.load([source])
        buffers = [device.allocate(array.nbytes) for array in arrays]
        for buffer, array in zip(buffers, arrays):
            device.upload(buffer, 0, array.ravel("K").view(numpy.uint8))
        device.launch(kernel, 1, argument_layout(builder.kernel).pack(*(buffer.address for buffer in buffers)))
        result = device.download(buffers[-1], 0, buffers[-1].nbytes).view(arrays[-1].dtype)
    return result.reshape(arrays[-1].shape), source.text


def looped_product(format, capability, tile, warps, orders, stages=3, out=None):
    m, n, k = tile
    depth = 4 * k + 16  # The last turn is partly masked.
    a, b = small_integers((m, depth), format, orders[0], 0), small_integers((depth, n), format, orders[1], 1)
    total = {"int8": INT, "float64": dtypes.float64}.get(format, dtypes.float32)
    c = numpy.zeros((m, n), out or total.numpy)

    def write(builder, left, right, result):
        (lefts, _, columns), (rights, rows, _) = block(builder, left, a, (m, k)), block(builder, right, b, (k, n))
        steps = [builder.constant(k * x.strides[axis] // x.itemsize, INT) for x, axis in ((a, 1), (b, 0))]

        def turn(start, carried):
            x, y = (builder.load(at, inner < depth - start, 0) for at, inner in zip(carried, (columns, rows)))
            product = builder.dot(x, y, builder.constant(0, total), format)
            return [carried[0].offset(steps[0]), carried[1].offset(steps[1]), carried[2] + product]

        zero = builder.constant(0, total).broadcast((m, n))
        sums = builder.loop(builder.constant(0, INT), depth, k, [lefts, rights, zero], turn)[2]
        builder.store(block(builder, result, c, (m, n))[0], sums.to(element_type(c)))

    got, text = run(write, [a, b, c], capability, warps, stages)
    numpy.testing.assert_array_equal(got, (a.astype("float64") @ b.astype("float64")).astype(c.dtype))
    return text


@pytest.mark.parametrize("capability", [90, 89])
@pytest.mark.parametrize("format", ["float16", "bfloat16", "tf32", "int8", "e4m3", "e5m2"])
def test_each_format_uses_tensor_cores(format, capability):
    text = looped_product(format, capability, (64, 32, 32), 4, "CF" if format != "e5m2" else "CC")
    assert INSTRUCTIONS[capability] in text
    assert "cp.async" in text
    assert compile_cubin(text, "sm_90a" if capability == 90 else "sm_89")


@pytest.mark.parametrize(
    ("format", "capability", "instruction"),
    [
        ("float16", "gfx942", "v_mfma_f32_16x16x16_f16"),
        ("bfloat16", "gfx90a", "v_mfma_f32_16x16x16bf16_1k"),
        ("tf32", "gfx942", "v_mfma_f32_16x16x8_xf32"),
        ("tf32", "gfx90a", "v_mfma_f32_16x16x4f32"),
        ("float32", "gfx942", "v_mfma_f32_16x16x4_f32"),
        ("float64", "gfx942", "v_mfma_f64_16x16x4_f64"),
        ("int8", "gfx942", "v_mfma_i32_16x16x32_i8"),
        ("int8", "gfx90a", "v_mfma_i32_16x16x16i8"),
        ("e4m3", "gfx942", "v_mfma_f32_16x16x16_bf16"),
        ("e5m2", "gfx90a", "v_mfma_f32_16x16x16bf16_1k"),
        ("float16", "gfx1100", "v_fma"),
    ],
)
def test_each_format_on_amd(format, capability, instruction):
    text = looped_product(format, capability, (64, 32, 32), 4, "CF" if format != "e5m2" else "CC")
    code = amd_assembly(text, capability)
    assert instruction in code and "flat_load" not in code


@pytest.mark.parametrize("capability", [90, 80, "gfx942"])
@pytest.mark.parametrize(
    ("tile", "warps", "orders", "stages"),
    [
        ((128, 256, 64), 8, "CC", 3),
        ((128, 64, 128), 4, "FF", 4),
        ((64, 64, 16), 8, "FC", 2),
        ((128, 16, 32), 4, "CC", 1),
        ((16, 16, 16), 4, "CC", 3),
        ((32, 8, 32), 1, "FC", 3),
    ],
    ids=str,
)
def test_tiles_warps_transposes_and_stages(tile, warps, orders, stages, capability):
    looped_product("float16", capability, tile, warps, orders, stages, out="float16")


@pytest.mark.parametrize(
    ("format", "capability"), [("float32", 90), ("float64", 90), ("bfloat16", 75), ("int8", 75), ("e4m3", 80)]
)
def test_without_tensor_cores(format, capability):
    assert "mma" not in looped_product(format, capability, (32, 64, 16), 4, "CF")


@pytest.mark.parametrize("capability", [*INSTRUCTIONS, "gfx942"])
@pytest.mark.parametrize("warps", [4, 8])
def test_a_product_feeds_a_reduction_and_another_product(capability, warps):
    q, k, v = (small_integers((rows, 32), "float16", "C", rows) for rows in (64, 96, 96))
    out = numpy.zeros((64, 32), "float32")

    def write(builder, queries, keys, values, result):
        zero, resident = builder.constant(0, dtypes.float32), builder.load(block(builder, queries, q, (64, 32))[0])

        def turn(start, carried):
            key, value = (builder.load(block(builder, at, k, (32, 32), (start, 0))[0]) for at in (keys, values))
            scores = builder.dot(resident, key.permute((1, 0)), zero, "float16")
            (least,) = builder.reduce([scores], 1, lambda a, b: [(a[0] < b[0]).where(a[0], b[0])])
            return [builder.dot((scores - least).to(dtypes.float16), value, carried[0] * 2, "float16")]

        (total,) = builder.loop(builder.constant(0, INT), 96, 32, [zero.broadcast((64, 32))], turn)
        builder.store(block(builder, result, out, (64, 32))[0], total)

    expected = numpy.zeros((64, 32))
    for start in range(0, 96, 32):
        scores = q.astype("float64") @ k[start : start + 32].T
        expected = 2 * expected + (scores - scores.min(1, keepdims=True)) @ v[start : start + 32]
    got, text = run(write, [q, k, v, out], capability, warps)
    numpy.testing.assert_array_equal(got, expected)
    if capability == 90:  # The queries outlast a turn, so they are in shared memory, and the scores in registers.
        assert {"unsigned long long a", "unsigned a0"} == set(re.findall(r"frit_wgmma_\w+\([^,]*\], ([\w ]+),", text))


@pytest.mark.parametrize("capability", [90, 80, 75, "gfx942"])
def test_an_exchange_waits_for_the_readers_of_a_dead_buffer(capability):
    a, out = small_integers((64, 64), "float16", "C", 0), numpy.zeros((64, 64), "float16", order="F")

    def write(builder, source, result):
        # The left factor is computed in place, so that nothing passes through shared memory before the product.
        left = (builder.arange(64, INT).reshape((64, 1)) & 3).to(dtypes.float16).broadcast((64, 64))
        right = builder.load(block(builder, source, a, (64, 64))[0])
        product = builder.dot(left, right, builder.constant(0, dtypes.float32), "float16")
        builder.store(block(builder, result, out, (64, 64))[0], product.to(dtypes.float16))

    expected = (numpy.arange(64) & 3)[:, None] * a.sum(0)
    numpy.testing.assert_array_equal(run(write, [a, out], capability, 4)[0].T, expected)


def test_a_program_that_does_several_products_reuses_their_buffers_for_its_stores():
    a, b = small_integers((256, 128), "float16", "C", 0), small_integers((128, 256), "float16", "C", 1)
    c = numpy.zeros((256, 256), "float16")

    def write(builder, left, right, result):
        def band(top, _):
            def turn(start, carried):
                x = builder.load(block(builder, left, a, (128, 64), (top, start))[0])
                y = builder.load(block(builder, right, b, (64, 256), (start, 0))[0])
                return [builder.dot(x, y, carried[0], "float16")]

            zero = builder.constant(0, dtypes.float32).broadcast((128, 256))
            (total,) = builder.loop(builder.constant(0, INT), 128, 64, [zero], turn)
            builder.store(block(builder, result, c, (128, 256), (top, 0))[0], total.to(dtypes.float16))
            return []

        builder.loop(builder.constant(0, INT), 256, 128, [], band)

    numpy.testing.assert_array_equal(run(write, [a, b, c], 90, 8)[0], a.astype("float32") @ b.astype("float32"))
