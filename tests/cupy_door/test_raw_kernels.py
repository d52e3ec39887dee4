"""RawKernel and RawModule. Without a card they run in the simulator, on `sim` and on the CPU."""

import pickle

import numpy
import pytest
from engines import GPU, using
from numpy.testing import assert_array_equal

import frit.cupy as cp
from frit._toolchain.nvrtc import UserNvrtc

CODE = r"""
#include <cupy/complex.cuh>
struct Pair { float first; double second; };
__constant__ float table[4];
extern __shared__ float staged[];

template <class T> __global__ void scale(T* x, T factor, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) x[i] *= factor;
}

extern "C" __global__ void place(int* out) {
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out[block * blockDim.x * blockDim.y * blockDim.z + thread] = blockIdx.z * 1000 + blockIdx.y * 100 + threadIdx.y;
}

extern "C" __global__ void reverse(float* x, int count) {
    if (threadIdx.x >= count) return;
    staged[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = staged[count - 1 - threadIdx.x] + OFFSET;
}

extern "C" __global__ void total(const double* x, double* sum) {
    __shared__ double warps[2];
    double term = x[blockIdx.x * 64 + threadIdx.x];
    for (int apart = 16; apart; apart /= 2) term += __shfl_down_sync(~0u, term, apart);
    if (threadIdx.x % warpSize == 0) warps[threadIdx.x / 32] = term;
    __syncthreads();
    unsigned votes = __ballot_sync(~0u, threadIdx.x < 3);
    if (!threadIdx.x) atomicAdd(sum, warps[0] + warps[1] + votes);
}

extern "C" __global__ void scalars(double* out, char a, Pair b, bool c, complex<double> d, float e, double f, int* g) {
    double given[] = {(double)a, b.first, b.second, (double)c, d.imag(), e, f, (double)!g, table[2]};
    for (int k = 0; k < 9; k++) out[k] = given[k];
}
"""
OPTIONS, EXPRESSIONS = ("-DOFFSET=1", "--std=c++17", "--use_fast_math"), ["scale<float>", "scale<complex<double>>"]
MODULE = cp.RawModule(code=CODE, options=OPTIONS, name_expressions=EXPRESSIONS)


@pytest.fixture(autouse=True)
def gpu():
    with using(GPU):
        yield


def test_name_expressions_and_order_among_lazy_work():
    x = cp.arange(100, dtype="float32") + 1
    earlier = x * 1
    MODULE.get_function("scale<float>")((2,), (64,), (x[10:], cp.float32(2), 80))
    assert_array_equal(earlier.get(), numpy.arange(1, 101))
    assert_array_equal((x - earlier).get(), numpy.r_[[0] * 10, 11:91, [0] * 10])
    z = cp.ones(2, complex)
    MODULE.get_function("scale<complex<double>>")((1,), (2,), (z, 2j, 2))
    assert z.tolist() == [2j, 2j]


def test_three_axes():
    out = cp.empty((4, 3, 2, 2, 5, 3), "int32")
    MODULE.get_function("place")((2, 3, 4), (3, 5, 2), (out,))
    block_z, block_y, _, _, thread_y, _ = numpy.indices(out.shape)
    assert_array_equal(out.get(), block_z * 1000 + block_y * 100 + thread_y)


def test_dynamic_shared_memory():
    kernel, x = MODULE.get_function("reverse"), cp.arange(70, dtype="float32")
    kernel((1,), (96,), (x, 70), shared_mem=280)
    assert_array_equal(x.get(), numpy.arange(70, 0, -1))
    with pytest.raises(ValueError, match="shared memory"):
        kernel((1,), (96,), (x, 70), shared_mem=65536)
    kernel.max_dynamic_shared_size_bytes = 65536
    kernel((1,), (96,), (x, 70), shared_mem=65536)
    assert_array_equal(x.get(), numpy.arange(2, 72))


@pytest.mark.parametrize("engine", [GPU, "always"])
def test_warps_and_static_shared_memory(engine):
    with using(engine):
        kernel, total = pickle.loads(pickle.dumps(cp.RawKernel(CODE, "total", OPTIONS))), cp.zeros(())
        kernel(grid=(3,), block=(64,), args=(cp.arange(192.0), total), stream=cp.cuda.Stream())
        assert total == 191 * 96 + 3 * 7


def test_scalars_and_constant_memory():
    cp.ndarray(4, "float32", MODULE.get_global("table"))[:] = cp.arange(4) * 4.5
    pair = numpy.array([(2, 3)], numpy.dtype([("first", "f4"), ("second", "f8")], align=True))
    out = cp.empty(9)
    MODULE.get_function("scalars")((1,), (1,), (out.data, cp.int8(1), pair, True, 5j, cp.float32(6), 7.0, None))
    assert out.tolist() == [1, 2, 3, 1, 5, 6, 7, 1, 9]
    with pytest.raises(ValueError, match="within 16 bytes"):
        cp.ndarray(5, "float32", MODULE.get_global("table"))


def test_the_simulator_checks_accesses():
    with using("sim"):
        x = cp.zeros(70, "float32")
        with pytest.raises(RuntimeError, match="outside every live buffer"):
            MODULE.get_function("scale<float>")((1,), (96,), (x, cp.float32(1), 71))
        with pytest.raises(RuntimeError, match="outside shared memory"):
            MODULE.get_function("reverse")((1,), (96,), (x, 70), shared_mem=276)


def test_a_changed_header_is_compiled_again(tmp_path):
    code, out = '#include "own.h"\nextern "C" __global__ void index(int* x) { *x = VALUE; }', cp.empty((), "int32")
    for value in (1, 2):
        (tmp_path / "own.h").write_text(f"#define VALUE {value}\n")
        cp.RawKernel(code, "index", (f"-I{tmp_path}",))((1,), (1,), (out,))
        assert out == value


def test_nvrtc_gives_the_symbols_of_name_expressions():
    compiler = UserNvrtc("sm_90", ["-std=c++14"], ["k<int>"])
    cubin, lowered, _ = compiler.unpack(compiler.compile("k", "template <class T> __global__ void k(T*) {}"))
    assert lowered == {"k<int>": "_Z1kIiEvPT_"} and cubin.startswith(b"\x7fELF")


@pytest.mark.parametrize(
    ("line", "error", "message"),
    [
        ("cp.RawKernel('\\n__global__ void k() { oops; }', 'k').compile()", RuntimeError, r"kernel.cu\W+2\b.*oops"),
        ("MODULE.get_function('scale<int>')", RuntimeError, "no kernel"),
        ("MODULE.get_function('sin')", RuntimeError, "no kernel"),
        ("MODULE.get_global('absent')", RuntimeError, "no variable"),
        ("scale((1,), (1,), (x, 1))", TypeError, "takes 3 arguments"),
        ("scale((1,), (1,), (x.get(), 1, 1))", TypeError, "Unsupported type"),
        ("scale((1,), (1,), x)", TypeError, "tuple"),
        ("scale(1, (1,), (x, 1, 1))", TypeError, "tuple"),
        ("scale((0,), (1,), (x, 1, 1))", ValueError, "grid"),
        ("scale((1,), (64, 64), (x, 1, 1))", ValueError, "block"),
        ("cp.RawKernel('', 'k', '-O3')", TypeError, "tuple"),
        ("cp.RawKernel('', 'k()')", ValueError, "identifier"),
        ("cp.RawKernel('', 'k', backend='nvcc')", NotImplementedError, "nvcc"),
        ("cp.RawModule()", TypeError, "exactly one"),
    ],
)
def test_bad_calls(line, error, message):
    with pytest.raises(error, match=message):
        eval(line, globals(), {"x": cp.ones(2, "float32"), "scale": MODULE.get_function("scale<float>")})


@pytest.mark.gpu
def test_what_only_a_card_has(tmp_path):
    with using("cuda") as device:
        code = '#include <cuda_fp16.h>\nextern "C" __global__ void k(__half* x) { *x = __hadd(*x, *x); }'
        kernel, x = cp.RawKernel(code, "k"), cp.ones((), "float16")
        kernel((1,), (1,), (x,))
        assert x == 2 and kernel.attributes["num_regs"] > 0
        compiler = UserNvrtc(f"sm_{device.target.capability}", [], [])
        (tmp_path / "k.cubin").write_bytes(
            compiler.unpack(compiler.compile("k", 'extern "C" __global__ void k() {}'))[0]
        )
        cp.RawModule(path=str(tmp_path / "k.cubin")).get_function("k")((1,), (1,), ())
        cp.cuda.Device().synchronize()
