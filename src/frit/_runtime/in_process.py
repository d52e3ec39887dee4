"""The base of `cpu` and `sim`, whose memory is NumPy's and whose work is done when its call returns."""

import ctypes
import time
from collections.abc import Callable

import numpy

from frit._runtime.device import Buffer, Bytes, Matrices, Product
from frit._runtime.pool import ALIGNMENT, Block
from frit._runtime.pooled import FAULT_WORDS, PooledDevice, address_of


class NumPyMemory:
    def obtain(self, size: int) -> Block | None:
        try:
            padded = numpy.empty(size + ALIGNMENT, numpy.uint8)
        except (MemoryError, ValueError):  # NumPy raises the second for sizes beyond the address space.
            return None
        address = padded.ctypes.data
        skip = -address % ALIGNMENT
        return Block(address + skip, padded[skip : skip + size])

    def give_back(self, block: Block) -> None:
        """NumPy frees the memory once nothing refers to it."""

    def free_bytes(self) -> int:
        import psutil

        return psutil.virtual_memory().available


# All of memory as one buffer, so that NumPy can make an array at an address in one quick call. It starts at address 1
# because NumPy takes a null pointer as a request to allocate.
_ADDRESS_SPACE = memoryview((ctypes.c_char * (1 << 62)).from_address(1))


def bytes_at(address: int, nbytes: int) -> Bytes:
    """A view that does not keep the memory alive."""
    return numpy.ndarray(nbytes, numpy.uint8, _ADDRESS_SPACE, address - 1)


class InProcessDevice(PooledDevice):
    def __init__(self, name: str) -> None:
        super().__init__(name, NumPyMemory())
        self.fault_cell = numpy.zeros(FAULT_WORDS, numpy.int64)
        self.fault_address = self.fault_cell.ctypes.data

    def upload(self, buffer: Buffer, start: int, data: Bytes) -> None:
        bytes_at(address_of(buffer, start, data.nbytes), data.nbytes)[:] = data

    def download(self, buffer: Buffer, start: int, nbytes: int) -> Bytes:
        return bytes_at(address_of(buffer, start, nbytes), nbytes).copy()

    def copy(self, destination: Buffer, source: Buffer) -> None:
        ctypes.memmove(address_of(destination, 0, source.nbytes), source.address, source.nbytes)

    def synchronize(self) -> None:
        """No work is ever pending."""

    def timed(self, issue: Callable[[], object]) -> float:
        start = time.perf_counter()
        issue()
        return time.perf_counter() - start

    def matmul(self, product: Product) -> Callable[[int, int, int], None] | None:
        if product.dtype.kind not in "fc" or product.dtype.is_half or product.bias:
            return None
        dtype, (_, batch, m, n, k, left, right, *_) = product.dtype.numpy, product

        def viewer(rows: int, columns: int, matrices: Matrices) -> Callable[[int], numpy.ndarray]:
            shape, strides = (batch, rows, columns), tuple(stride * dtype.itemsize for stride in matrices)
            return lambda address: numpy.ndarray(shape, dtype, _ADDRESS_SPACE, address - 1, strides)

        left_at, right_at, result_at = viewer(m, k, left), viewer(k, n, right), viewer(m, n, Matrices(m * n, n, 1))

        @numpy.errstate(all="ignore")  # Kernels report no overflow either.
        def multiply(left_address: int, right_address: int, result_address: int) -> None:
            numpy.matmul(left_at(left_address), right_at(right_address), result_at(result_address))

        return multiply
