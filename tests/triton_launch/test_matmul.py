"""frit's own matrix product, on a GPU whose vendor library is hidden."""

import ml_dtypes
import numpy
import pytest
from engines import GPU, using

import frit.cupy as cp
from frit._graph.evaluate import buffer_of
from frit._kernels.matmul import matmul as kernel
from frit._kernels.matmul import matmul_routine
from frit._ops.matmul import matmul
from frit._records import counts
from frit._runtime.device import Matrices, Product, lock

DTYPES = [numpy.float16, ml_dtypes.bfloat16, numpy.float32, numpy.float64]


@pytest.fixture
def device(monkeypatch):
    with using(GPU) as device:
        monkeypatch.setattr(device, "matmul", lambda product: None)
        yield device


def random(shape, dtype):
    return numpy.random.default_rng(shape).standard_normal(shape).astype(dtype)


def assert_product(result, a, b):
    """The sum is in float32 at least, and is rounded once to the result's type."""
    wide_a, wide_b = a.astype(numpy.float64), b.astype(numpy.float64)
    exact, summing = wide_a @ wide_b, numpy.finfo(numpy.float64 if a.dtype == numpy.float64 else numpy.float32)
    bound = a.shape[-1] * summing.eps * (abs(wide_a) @ abs(wide_b)) + float(ml_dtypes.finfo(a.dtype).eps) * abs(exact)
    assert result.dtype == a.dtype and (abs(result.get().astype(numpy.float64) - exact) <= bound).all()


@pytest.mark.parametrize("dtype", DTYPES)
def test_odd_sizes_batches_and_transposes(device, dtype):
    a, b = random((2, 67, 37), dtype), random((35, 37), dtype)
    stack = random((2, 37, 35), dtype)
    left = cp.asarray(a)
    kernel._kernels.clear()
    assert_product(matmul(left, cp.asarray(b).T, left._form.dtype), a, b.T)
    assert_product(matmul(left[1:, 1:], cp.asarray(stack), left._form.dtype), a[1:, 1:], stack)
    assert 2 <= len(kernel._kernels) <= 3  # Misaligned addresses get a kernel besides that for aligned ones.


@pytest.mark.parametrize("dtype, size", [(numpy.float16, 272), (numpy.float32, 144)])
def test_large_tiles(device, dtype, size):
    batch = device.target.processors // 4
    a, b = random((batch, size, 80), dtype), random((batch, 80, size), dtype)
    assert_product(cp.asarray(a) @ cp.asarray(b), a, b)


@pytest.mark.parametrize("turn", [False, True])
def test_aligned_halves_come_by_the_copy_engine(device, monkeypatch, turn):
    """Ragged tiles, more turns than the pipeline has slots, and one matrix on the left for the whole stack."""
    maps, tensor_map = [], device.tensor_map
    monkeypatch.setattr(device, "tensor_map", lambda *given: maps.append(given) or tensor_map(*given))
    a, b = random((144, 336), ml_dtypes.bfloat16), random((device.target.processors // 2, 336, 272), ml_dtypes.bfloat16)
    left, right = (
        cp.asarray(numpy.ascontiguousarray(each.mT)).swapaxes(-1, -2) if turn else cp.asarray(each) for each in (a, b)
    )
    assert_product(matmul(left, right, left._form.dtype), a, b)
    assert len(maps) == (2 if device.target.capability == 90 else 0)


def test_many_bands_and_new_sizes(device):
    for rows in (17 * 32 + 3, 33 * 32 + 5):
        a, b, before = random((rows, 5), numpy.float32), random((5, 37), numpy.float32), counts.lowerings
        assert_product(cp.asarray(a) @ cp.asarray(b), a, b)
    assert counts.lowerings == before


def test_a_product_has_no_place_in_the_count_by_which_an_interrupted_plan_resumes(device):
    a, b = random((19, 42), numpy.float32), random((42, 23), numpy.float32)
    product, before = cp.asarray(a) @ cp.asarray(b), device.launched
    buffer_of(product)
    assert device.launched == before
    assert_product(product, a, b)


def test_any_strides(device):
    a, b = random((19, 42), numpy.float32), random((42, 23), numpy.float32)
    arrays = cp.asarray(a), cp.asarray(b), cp.asarray(numpy.zeros((19, 8), numpy.float32))
    left, right, result = (buffer_of(array)[0].address for array in arrays)
    product = Product(arrays[0]._form.dtype, 1, 19, 8, 21, Matrices(0, -42, 2), Matrices(0, 46, 3))
    with lock:
        matmul_routine(device, product)(left + 18 * 42 * 4, right, result)
    assert_product(arrays[2], a[::-1, ::2], b[::2, ::3])
