"""frit's matrix product at the edges of what Hopper's copy engine takes. Each test names the maps that it expects."""

from dataclasses import replace

import numpy
import pytest
from engines import GPU, using

from frit import _dtypes as dtypes
from frit._kernels.matmul import matmul_routine
from frit._runtime.device import Matrices, Product, lock

M, N, BATCH = 144, 128, 2


class Bench:
    """Multiplies small integers, whose products are exact. What lies between the matrices is NaN."""

    def __init__(self, device, monkeypatch):
        self.device, self.maps, self.argument_bytes = device, [], []
        tensor_map, launch = device.tensor_map, device.launch
        monkeypatch.setattr(device, "target", replace(device.target, processors=1))  # for large tiles
        monkeypatch.setattr(device, "tensor_map", lambda *given: self.maps.append(given) or tensor_map(*given))
        monkeypatch.setattr(
            device, "launch", lambda *given: self.argument_bytes.append(len(given[2])) or launch(*given)
        )

    def _laid_out(self, shape, strides, shift, seed):
        memory = numpy.full(shift + 1 + numpy.dot(numpy.subtract(shape, 1), strides), numpy.nan, numpy.float16)
        view = numpy.lib.stride_tricks.as_strided(memory[shift:], shape, [2 * stride for stride in strides])
        view[...] = numpy.random.default_rng(seed).integers(-2, 3, shape)
        buffer = self.device.allocate(memory.nbytes)
        self.device.upload(buffer, 0, memory.view(numpy.uint8))
        return view.astype(numpy.float32), buffer

    def check(self, k, left, right, shifts=(0,)):
        """One routine is called for each shift of the left factor's address, on new memory."""
        product = Product(dtypes.float16, BATCH, M, N, k, Matrices(*left), Matrices(*right), bias=True)
        multiply, kept = matmul_routine(self.device, product), []
        for seed, shift in enumerate(shifts):
            layouts = ((BATCH, M, k), left, shift), ((BATCH, k, N), right, 0), ((N,), (1,), 0)
            (a, b, bias), buffers = zip(*(self._laid_out(*layout, seed) for layout in layouts))
            result = self.device.allocate(2 * BATCH * M * N)
            kept.append(buffers)
            multiply(buffers[0].address + 2 * shift, *(each.address for each in (*buffers[1:], result)))
            got = self.device.download(result, 0, result.nbytes).view(numpy.float16)
            numpy.testing.assert_array_equal(got.reshape(BATCH, M, N), a @ b + bias)


@pytest.fixture
def bench(monkeypatch):
    with using("cuda" if GPU == "cuda" else "sim:sm_90") as device, lock:
        if device.target.capability != 90:
            pytest.skip("only sm_90 has the copy engine")
        yield Bench(device, monkeypatch)


@pytest.mark.parametrize("k", [16, 256, 528])
def test_heads_that_interleave_and_any_count_of_turns(bench, k):
    """Less than a box, once round the pipeline's slots, and more than twice."""
    bench.check(k, (k + 16, BATCH * (k + 16), 1), (N, BATCH * N, 1))
    assert len(bench.maps) == 2
    assert bench.argument_bytes[0] % 64 == 0  # The driver reads the struct's padding too.


@pytest.mark.parametrize("k", [1, 67])
def test_any_depth_across_the_rows(bench, k):
    bench.check(k, (k * M, 1, M), (0, N, 1))
    assert len(bench.maps) == 2


def test_each_address_has_its_own_map_or_does_without(bench):
    bench.check(16, (16 * M, 16, 1), (16 * N, N, 1), shifts=(0, 1, 8))
    assert len(bench.maps) == 4
