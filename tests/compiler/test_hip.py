"""A sample of what the HIP dialect does its own way. With FRIT_DEVICE=sim:gfx942, whole suites run on it."""

import re

import numpy
import pytest
from disassembly import amd_assembly
from engines import using
from tile_ir import INT, grid, numbers, run

from frit import _dtypes as dtypes
from frit import cupy, torch, triton
from frit._compiler import ir
from frit._compiler.builder import Builder
from frit._compiler.pipeline import compile_kernel
from frit._runtime.targets import target_named
from frit._toolchain.hip import AmdClang
from frit._toolchain.rocm import find_amd_clang
from frit.triton import language as tl

both_widths = pytest.mark.parametrize("device", ["sim:gfx942", "sim:gfx1100"])
both_types = pytest.mark.parametrize("dtype", ["float32", "float64"])


def assembly(write, *elements, processor="gfx942"):
    builder = Builder("test", 4, fused=True)
    write(builder, *(builder.parameter(ir.Pointer(element), 16) for element in elements))
    return amd_assembly(compile_kernel(builder.kernel, target_named(processor)).text, processor)


def hard_numbers(dtype, seed):
    """Of every size, then the special ones, and those of each type that come nearest to a multiple of pi / 2."""
    bits = numpy.random.default_rng(seed).integers(0, 256, 4096 * numpy.dtype(dtype).itemsize, numpy.uint8)
    values, limits = bits.view(dtype), numpy.finfo(dtype)
    nearest = 6381956970095103 * 2.0**797 if dtype == "float64" else 16367173 * 2.0**72
    special = [0.0, -0.0, numpy.inf, -numpy.inf, numpy.nan, limits.max, limits.smallest_subnormal, nearest]
    values[:64] = numpy.repeat(special, 8) if seed else numpy.tile(special, 8)
    return values


@both_types
@numpy.errstate(all="ignore")
def test_angles_and_quotients_of_any_size(dtype):
    x, y = hard_numbers(dtype, 0), hard_numbers(dtype, 1)
    with using("sim:gfx942"):
        a, b = cupy.asarray(x), cupy.asarray(y)
        *circular, rest = cupy.stack([cupy.sin(a), cupy.cos(a), cupy.tan(a), cupy.fmod(a, b)]).get()
    expected = numpy.fmod(x, y)
    numpy.testing.assert_array_equal(rest, expected)
    assert numpy.array_equal(numpy.signbit(rest[expected == 0]), numpy.signbit(expected[expected == 0]))
    for got, function in zip(circular, (numpy.sin, numpy.cos, numpy.tan)):
        exact = function(x.astype(numpy.longdouble))
        assert numpy.array_equal(numpy.isnan(got), numpy.isnan(exact))
        assert numpy.nanmax(abs(got - exact) / numpy.spacing(abs(exact).astype(dtype))) <= 4


@both_types
def test_every_function_compiles_without_a_device_library(dtype):
    def write(builder, pointer):
        places = pointer.offset(builder.arange(256, INT))
        x = total = builder.load(places)
        for name, arity in ir.MATH.items():
            total = total.call(name, *[x] * (arity - 1))
        builder.store(places, total)

    code = assembly(write, dtypes.BY_NAME[dtype])
    assert not re.search("s_swappc|v_(sin|cos|exp|log)_f", code)  # No call, and none of the rough instructions.


def test_arithmetic_is_compiled_as_written():
    def write(builder, singles, halves):
        at = builder.arange(2048, INT)
        x, h = builder.load(singles.offset(at)), builder.load(halves.offset(at)).to(dtypes.float32)
        builder.store(singles.offset(at), x * x + x)
        builder.store(halves.offset(at), (h / builder.load(halves.offset(at + 2048)).to(h.type)).to(dtypes.float16))

    code = assembly(write, dtypes.float32, dtypes.float16)
    assert re.search("v_(pk_)?mul_f32", code) and re.search("v_(pk_)?add_f32", code) and "v_pk_fma" not in code
    assert "v_div_fixup_f32" in code and not re.search("_fixup_f16|v_fma_mix|s_setreg", code)
    assert "global_load_dwordx4" in code and "global_store_dwordx4" in code


@pytest.mark.parametrize("processor", ["gfx942", "gfx1100"])
def test_every_atomic_compiles(processor):
    integers = dtypes.int32, dtypes.uint32, dtypes.int64, dtypes.uint64
    floats = dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64

    def write(builder, *pointers):
        for pointer in pointers:
            places = pointer.offset(builder.arange(64, INT))
            x = builder.load(places)
            for kind in ("add", "max", "min", "and", "or", "xor", "xchg", "cas") if x.type in integers else ("add",):
                x = builder.atomic(ir.Atomic(kind), places, x, expected=x if kind == "cas" else None)

    code = assembly(write, *integers, *floats, processor=processor)
    assert len(re.findall("global_atomic_", code)) >= 8 * len(integers) + len(floats)


@triton.jit
def waits_in_its_test(flags, out):
    turns = 0
    while tl.load(flags) == 0:
        turns += 1
    tl.store(out, turns)


@triton.jit
def waits_in_its_body(flags, out):
    seen = tl.load(flags, mask=tl.program_id(0) > 0, other=1, volatile=True)
    while seen == 0:
        seen = tl.load(flags, cache_modifier=".cv")
    tl.store(out, 1)


@triton.jit
def signals(flags, out):
    tl.store(flags, 1, cache_modifier=".wt")


def assembly_of(kernel):
    with using("sim:gfx942"):
        x = cupy.zeros(1, cupy.int32)
        return amd_assembly(kernel.warmup(x, x, grid=(1,)).asm["hip"], "gfx942")


@pytest.mark.parametrize("kernel", [waits_in_its_test, waits_in_its_body])
def test_a_waiting_loop_reads_memory_afresh(kernel):
    """No fence empties the scalar cache, so the load must be a vector one."""
    code = assembly_of(kernel)
    assert re.search(r"(?s)buffer_inv.*global_load.*s_c?branch\w* 65\d{3}", code)  # a jump backwards
    assert set(re.findall(r"s_load\w+ \S+ (\S+),", code)) == {"s[0:1]"}  # where the arguments are


def test_a_store_that_writes_through_leaves_the_cache_of_its_die():
    assert re.search("(?s)global_store.*buffer_wbl2", assembly_of(signals))


def test_code_objects_load_before_rocm_6_3_whatever_clang_prefers(monkeypatch):
    monkeypatch.setenv("CCC_OVERRIDE_OPTIONS", "# ^-mcode-object-version=6")
    code = AmdClang("gfx942", find_amd_clang().found).compile("f", 'extern "C" __attribute__((global)) void f() {}')
    assert code[8] == 3  # ELF's ABI version, for code objects of version 5


@both_widths
def test_reductions_scans_and_atomics_across_lanes_and_waves(device):
    data = numbers(4, 512, dtype="int64")

    def write(builder, source, sums, greatest):
        tile = builder.load(source.offset(grid(builder, 4, 512)))
        (total,) = builder.reduce([tile], 1, lambda a, b: [a[0] + b[0]])
        (running,) = builder.scan([tile], 1, lambda a, b: [a[0] + b[0]])
        builder.store(sums.offset(grid(builder, 4, 512)), running - total)
        builder.atomic(ir.Atomic("max"), greatest.offset(grid(builder, 4, 512) & 7), tile)

    _, sums, greatest = run(device, write, data, data, numpy.full(8, -99))
    numpy.testing.assert_array_equal(sums, data.cumsum(1) - data.sum(1, keepdims=True))
    numpy.testing.assert_array_equal(greatest, data.reshape(-1, 8).max(0))


@both_widths
def test_sorting_and_packing_rank_within_a_wave(device):
    data = numpy.random.default_rng(0).integers(0, 256, 4500, numpy.uint8)
    with using(device):
        x = cupy.asarray(data)
        numpy.testing.assert_array_equal(cupy.argsort(x, kind="stable").get(), data.argsort(kind="stable"))
        numpy.testing.assert_array_equal(x[x > 99].get(), data[data > 99])


def test_attention_and_its_gradients():
    data = numpy.random.default_rng(0).standard_normal((4, 1, 2, 70, 32)).astype("float16")

    def results(device, dtype):
        *inputs, seed = (torch.tensor(each, dtype=dtype, device=device, requires_grad=True) for each in data)
        out = torch.nn.functional.scaled_dot_product_attention(*inputs, is_causal=True)
        return [each.detach().cpu().double().numpy() for each in (out, *torch.autograd.grad(out, inputs, seed))]

    with using("sim:gfx942"):
        assert torch.version.hip and torch.version.cuda is None
        got = results("cuda", torch.float16)
    with using("never"):
        numpy.testing.assert_allclose(got, results("cpu", torch.float64), rtol=2e-3, atol=2e-3)


def test_cuda_source_keeps_its_warps_of_32():
    source = 'extern "C" __global__ void f(int* x) { x[threadIdx.x] = __shfl_sync(~0u, (int)threadIdx.x, 1); }'
    with using("sim:gfx942"):
        x = cupy.zeros(64, cupy.int32)
        cupy.RawKernel(source, "f")((1,), (64,), (x,))
        assert x.get().tolist() == [1] * 32 + [33] * 32
