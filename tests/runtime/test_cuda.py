"""What only a real card can show. test_interface.py has what it shares with the other devices."""

import struct

import numpy
import pytest

from frit import _dtypes
from frit._records import counts
from frit._runtime.choosing import gpu_count
from frit._runtime.device import Matrices, Product, Source
from frit._runtime.devices import get_device

pytestmark = pytest.mark.gpu

HEAD = """
struct Arguments { float* x; };
#ifndef FRIT_SIM
__device__ unsigned char* frit_shared() { extern __shared__ unsigned char base[]; return base; }
#endif
extern "C" __global__ void k(const Arguments a)
"""


@pytest.fixture
def card():
    return get_device("cuda")


def put(card, values):
    buffer = card.allocate(values.nbytes)
    card.upload(buffer, 0, values.view(numpy.uint8))
    return buffer


def test_names(card):
    assert card is get_device("cuda:0")
    assert (card.target.language, card.target.lanes, card.allocate(1).host) == ("cuda", 32, None)
    with pytest.raises(ValueError, match=f"below {gpu_count()}"):
        get_device(f"cuda:{gpu_count()}")


def test_arithmetic_is_exact(card):
    body = (
        "{ float* x = a.x + 4 * threadIdx.x; x[0] = x[0] * x[1] + x[2]; x[1] /= x[2]; x[2] = sqrtf(x[2]); x[3] /= 3; }"
    )
    values = numpy.random.default_rng(0).random((256, 4), numpy.float32) * numpy.float32([-1, 1, 1, 1e-38])
    buffer = put(card, values.ravel())
    card.launch(card.load([Source("k", HEAD + body, 256)])[0], 1, struct.pack("P", buffer.address))
    a, b, c, tiny = values.T
    expected = numpy.stack([a * b + c, b / c, numpy.sqrt(c), tiny / 3], axis=1)
    assert card.download(buffer, 0, buffer.nbytes).tobytes() == expected.tobytes()


def test_large_shared_memory_launched_and_replayed(card):
    body = """{
        float* shared = (float*)frit_shared();
        shared[256 * threadIdx.x + 255] = a.x[threadIdx.x] + 1;
        __syncthreads();
        a.x[threadIdx.x] = shared[256 * (63 - threadIdx.x) + 255];
    }"""
    (kernel,) = card.load([Source("k", HEAD + body, 64, 64 << 10)])
    buffer = put(card, numpy.arange(64, dtype=numpy.float32))
    launch = kernel, 1, struct.pack("P", buffer.address)
    replays = counts.replays
    card.launch(*launch)
    card.replayer()([launch, launch])
    assert counts.replays == replays + 1
    assert numpy.array_equal(card.download(buffer, 0, 256).view(numpy.float32), numpy.arange(64)[::-1] + 3)
    with pytest.raises(ValueError, match="shared memory"):
        card.load([Source("k", HEAD + body, 64, 1 << 20)])


def test_refused_launch_names_the_kernel(card):
    (kernel,) = card.load([Source("k", HEAD + "{}", 2048)])
    with pytest.raises(RuntimeError, match=r"(?s)CUDA_ERROR_INVALID_VALUE.*launching k"):
        card.launch(kernel, 1, bytes(8))
    card.synchronize()


def test_driver_says_when_it_has_no_room(card, monkeypatch):
    monkeypatch.setattr(card.pool._memory, "_total_bytes", 1 << 60)  # Filling the card would starve other tests.
    with pytest.raises(MemoryError, match="are free"):
        card.allocate(1 << 42)
    assert card.download(put(card, numpy.uint8([5])), 0, 1) == 5


@pytest.mark.parametrize("dtype", [_dtypes.float16, _dtypes.bfloat16])
def test_half_products_accumulate_in_float32(card, dtype):
    # The sum climbs far past where half types can count by ones, and comes back to 2.
    k = 1 << 18
    signs = numpy.where(numpy.arange(k) <= k // 2, 1, -1)
    left, right = put(card, signs.astype(dtype.numpy)), put(card, numpy.ones(k, dtype.numpy))
    result = card.allocate(2)
    card.matmul(Product(dtype, 1, 1, 1, k, Matrices(0, k, 1), Matrices(0, 1, 1)))(
        left.address, right.address, result.address
    )
    assert card.download(result, 0, 2).view(dtype.numpy)[0] == 2


def test_no_matmul_without_nvmath(python):
    script = """
        import sys
        sys.modules["nvmath"] = None
        from frit._dtypes import float32
        from frit._runtime.device import Matrices, Product
        from frit._runtime.devices import get_device
        print(get_device("cuda").matmul(Product(float32, 1, 2, 2, 2, Matrices(0, 2, 1), Matrices(0, 2, 1))))
    """
    assert python(script) == "None"


def test_fork_after_use_and_a_clean_exit(python):
    script = f"""
        import gc, os, struct, sys
        from frit._runtime.device import Source
        from frit._runtime.devices import get_device, opened_devices
        card = get_device("cuda")
        (kernel,) = card.load([Source("k", {HEAD + "{ *a.x = 1; }"!r})])
        buffer, replay = card.allocate(4), card.replayer()
        replay([(kernel, 1, struct.pack("P", buffer.address))])
        if not os.fork():
            try:
                card.download(buffer, 0, 4)
            except RuntimeError as error:
                print("spawn" in str(error), card.fault_cell.sum(), opened_devices(), get_device("cpu").name)
            del kernel, buffer, replay
            gc.collect()
            sys.exit()
        print(os.wait()[1], card.download(buffer, 0, 4).view("f4"))
        card.launch(kernel, 1, struct.pack("P", buffer.address))
    """
    assert python(script) == "True 0 [] cpu\n0 [1.]"
