"""The simulator gives a card's results, and catches what a card would let pass."""

import math
import struct

import numpy
import pytest

from frit._compiler.ir import MATH
from frit._runtime.device import Source
from frit._runtime.devices import get_device
from frit._toolchain.build import CompileError

THREADS = 96
CASES = {
    "reverse": "SHARED(t) = t; __syncthreads(); OUT = SHARED(95 - t);",
    "unguarded": "if (t == 0) SHARED(0) = 7; OUT = SHARED(0);",
    "stale": "OUT = SHARED(t); SHARED(t) = 1;",
    "butterfly": "unsigned v = t; for (int m = 16; m; m /= 2) v += __shfl_xor_sync(~0u, v, m); OUT = v;",
    "halves": "OUT = t & 16 ? __shfl_sync(0xffff0000u, t, 17) : __shfl_sync(0xffffu, t, 2);",
    "atomics": "atomicAdd(frit_global<int>(a.out), 1); atomicMax(frit_global<int>(a.out + 1), (int)t);",
    "poke": "if (blockIdx.x == 1 && t == 5) *frit_global<int>((char*)a.out + a.offset) = 1;",
    "poke_shared": "*frit_local<int>(frit_shared() + a.offset) = 1;",
    "early_exit": "if (t == 40) return; __syncthreads();",
    "two_barriers": "if (t < 32) __syncthreads();\n else __syncthreads();",
    "lone_shuffle": "if (t == 3) __shfl_sync(~0u, t, 0); __syncthreads();",
}
TEXT = """
struct Arguments { int* out; long long offset; int which; };
#define OUT *frit_global<int>(a.out + blockIdx.x * 96 + t)
#define SHARED(i) *frit_local<int>(frit_shared() + 4 * (i))
extern "C" __global__ void __launch_bounds__(96) cases(const Arguments a) {
    unsigned t = threadIdx.x;
""" + "".join(f"if (a.which == {index}) {{ {body} }}\n" for index, body in enumerate(CASES.values()))


@pytest.fixture(scope="module")
def sim():
    return get_device("sim")


@pytest.fixture(scope="module")
def launch(sim):
    (kernel,) = sim.load([Source("cases", TEXT + "}", THREADS, 4 * THREADS)])
    return lambda case, address, offset=0: sim.launch(
        kernel, 2, struct.pack("Pqi", address, offset, list(CASES).index(case))
    )


@pytest.fixture
def run(sim, launch):
    def run(case, offset=0):
        out = put(sim, numpy.zeros(2 * THREADS, numpy.int32))
        launch(case, out.address, offset)
        return get(sim, out, numpy.int32).reshape(2, THREADS)

    return run


def put(sim, values):
    buffer = sim.allocate(values.nbytes)
    sim.upload(buffer, 0, values.reshape(-1).view(numpy.uint8))
    return buffer


def get(sim, buffer, dtype):
    return sim.download(buffer, 0, buffer.nbytes).view(dtype)


def test_buffers_are_hidden_and_start_as_junk(sim):
    put(sim, numpy.zeros(10, numpy.float32))
    buffer = sim.allocate(40)
    assert buffer.host is None and not sim.is_host
    assert numpy.isnan(get(sim, buffer, numpy.float32)).all()


def test_barrier_orders_shared_memory(run):
    assert (run("reverse") == numpy.arange(THREADS)[::-1]).all()


def test_missing_barrier_shows(run):
    assert (run("unguarded") != 7).any()


def test_each_block_starts_with_junk_in_shared_memory(run):
    assert (run("stale") == -1).all()


def test_shuffles(run):
    threads = numpy.arange(THREADS)
    assert (run("butterfly") == threads.reshape(-1, 32).sum(1).repeat(32)).all()
    assert (run("halves") == threads // 32 * 32 + numpy.where(threads & 16, 17, 2)).all()


def test_atomics(run):
    assert run("atomics")[0, :2].tolist() == [2 * THREADS, THREADS - 1]


@pytest.mark.parametrize(
    ("offset", "problem"), [(768, "outside"), (766, "outside"), (-4, "outside"), (2**50, "outside"), (2, "not aligned")]
)
def test_bad_global_access(run, offset, problem):
    with pytest.raises(RuntimeError, match=f"kernel cases, block 1, thread 5: .* address 0x.* is {problem}"):
        run("poke", offset)
    assert run("poke", 764)[1, -1] == 1


def test_bounds_are_the_exact_size_of_a_live_buffer(sim, launch):
    buffer = sim.allocate(7)
    address = buffer.address
    launch("poke", address)
    with pytest.raises(RuntimeError, match="byte 4 of one that has 7"):
        launch("poke", address, 4)
    del buffer
    with pytest.raises(RuntimeError, match="outside every live buffer"):
        launch("poke", address)


def test_foreign_memory_is_left_alone(launch):
    foreign = numpy.zeros(1, numpy.int32)
    with pytest.raises(RuntimeError, match="outside every live buffer"):
        launch("poke", foreign.ctypes.data)
    assert foreign[0] == 0


def test_fault_cell_is_writable(sim, launch):
    launch("poke", sim.fault_address, 24)
    written = sim.fault_cell.tolist()
    sim.fault_cell[:] = 0
    assert written == [0, 0, 0, 1]


@pytest.mark.parametrize(("offset", "problem"), [(384, "outside shared"), (-4, "outside shared"), (1, "not aligned")])
def test_bad_shared_access(run, offset, problem):
    with pytest.raises(RuntimeError, match=problem):
        run("poke_shared", offset)


@pytest.mark.parametrize(("case", "thread"), [("early_exit", 40), ("two_barriers", 32), ("lone_shuffle", 3)])
def test_deadlock(run, case, thread):
    with pytest.raises(RuntimeError, match=f"thread {thread}: deadlock"):
        run(case)
    assert run("reverse")[0, 0] == THREADS - 1


def test_refuses_what_a_card_would(sim):
    with pytest.raises(ValueError, match="1 to 1024 threads"):
        sim.load([Source("cases", TEXT + "}", 2048)])
    with pytest.raises(ValueError, match="shared memory"):
        sim.load([Source("cases", TEXT + "}", 32, 1 << 20)])
    (kernel,) = sim.load([Source("cases", TEXT + "}", THREADS)])
    with pytest.raises(ValueError, match="bytes of arguments; got 16"):
        sim.launch(kernel, 1, bytes(16))


def test_compile_errors_count_lines_from_the_kernel(sim):
    with pytest.raises(CompileError, match=r"(?s):2:.*nonsense"):
        sim.load([Source("broken", "\nnonsense;")])


def test_float16_conversions(sim):
    text = """
    struct Arguments { float* wide; unsigned short* narrow; int widen; };
    extern "C" __global__ void convert(const Arguments a) {
        int i = blockIdx.x * 1024 + threadIdx.x;
        if (a.widen) *frit_global<float>(a.wide + i) = frit_f16_to_f32(*frit_global<unsigned short>(a.narrow + i));
        else *frit_global<unsigned short>(a.narrow + i) = frit_f32_to_f16(*frit_global<float>(a.wide + i));
    }"""
    (kernel,) = sim.load([Source("convert", text, 1024)])

    def check(values, dtype):
        given, result = put(sim, values), sim.allocate(values.size * numpy.dtype(dtype).itemsize)
        wide, narrow = (result, given) if dtype is numpy.float32 else (given, result)
        sim.launch(kernel, values.size // 1024, struct.pack("PPi", wide.address, narrow.address, wide is result))
        with numpy.errstate(all="ignore"):
            got, expected = get(sim, result, dtype), values.astype(dtype)
        numpy.testing.assert_array_equal(got, expected)
        assert (numpy.signbit(got) == numpy.signbit(expected))[~numpy.isnan(expected)].all()

    check(numpy.arange(1 << 16, dtype=numpy.uint16).view(numpy.float16), numpy.float32)
    ties = numpy.arange(1 << 20, dtype=numpy.uint32) << 12
    for bits in (ties, ties + 1, ties - 1):
        check(bits.view(numpy.float32), numpy.float16)


def test_every_math_function(sim):
    oracles = {"rsqrt": lambda x: x**-0.5, "fma": lambda x, y, z: x * y + z, "erf": math.erf}
    calls = [(name, (1.75,) if name == "acosh" else (0.75, 0.5, 2.0)[:count]) for name, count in MATH.items()]
    body = "".join(
        f"*frit_global<double>(out++) = {name}{suffix}({', '.join(map(str, values))});"
        for name, values in calls
        for suffix in ("", "f")
    )
    text = f'struct A {{ double* out; }}; extern "C" __global__ void k(const A a) {{ double* out = a.out; {body} }}'
    out = sim.allocate(16 * len(calls))
    sim.launch(sim.load([Source("k", text)])[0], 1, struct.pack("P", out.address))
    expected = [(oracles.get(name) or getattr(numpy, name))(*values) for name, values in calls]
    doubles, floats = get(sim, out, numpy.float64).reshape(-1, 2).T
    numpy.testing.assert_array_max_ulp(doubles, numpy.array(expected), 4)
    numpy.testing.assert_array_max_ulp(numpy.float32(floats), numpy.float32(expected), 4)
