"""Uses a kernel of each kind: fused, frit's own, Triton's, and CuPy's. The tests run it under `frit run`."""

import cupy as cp
import triton
import triton.language as tl

import frit
from frit._records import counts
from frit._runtime.choosing import default_device

RAW = 'template <class T> __global__ void twice(T* x) { x[threadIdx.x] *= 2; }\nextern "C" __global__ void idle() {}'


@triton.autotune([triton.Config({"BLOCK": block}) for block in (32, 64)], ["count"], warmup=0, rep=0)
@triton.jit
def greatest(x, result, count, BLOCK: tl.constexpr):
    peak = tl.full((BLOCK,), -float("inf"), tl.float32)
    for start in range(0, count, BLOCK):
        places = start + tl.arange(0, BLOCK)
        peak = tl.maximum(peak, tl.load(x + places, places < count, -float("inf")))
    tl.store(result, tl.max(peak))


x, peak = cp.arange(4096, dtype=cp.float32), cp.zeros(1, cp.float32)
frit.synchronize()
greatest[(1,)](x, peak, 100)
columns = cp.ones((512, 2048), cp.float32)
frit.synchronize()
total = columns.sum(0)  # Whether it is split depends on the count of multiprocessors.
square = x.reshape(64, 64) @ cp.eye(64, dtype=cp.float32)
shifted = cp.ElementwiseKernel("T a", "T b", "b = a + 3", "shift")(x)
if not default_device().is_host:
    cp.RawModule(code=RAW, name_expressions=["twice<float>"]).get_function("twice<float>")((1,), (1,), (shifted,))
else:
    shifted[0] *= 2
print(*(float(each) for each in (peak[0], total[0], square[1, 1], shifted[0])))
print("compiles:", counts.compiles)
