"""Runs kernels that tests write straight in the tile IR."""

import numpy
from engines import using

from frit import _dtypes as dtypes
from frit._compiler import ir
from frit._compiler.builder import Builder
from frit._compiler.pipeline import argument_layout, compile_kernel
from frit._runtime.device import lock

INT = dtypes.int32


def run(engine, write, *arrays, warps=4, programs=1):
    """`write(builder, *pointers)` is the kernel. Gives the arrays as it leaves them."""
    builder = Builder("test", warps)
    write(builder, *(builder.parameter(ir.Pointer(dtypes.from_numpy(array.dtype)), 16) for array in arrays))
    with using(engine) as device, lock:
        (kernel,) = device.load([compile_kernel(builder.kernel, device.target)])
        buffers = [device.allocate(array.nbytes) for array in arrays]
        for buffer, array in zip(buffers, arrays):
            device.upload(buffer, 0, array.reshape(-1).view(numpy.uint8))
        device.launch(kernel, programs, argument_layout(builder.kernel).pack(*(b.address for b in buffers)))
        return [device.download(b, 0, b.nbytes).view(a.dtype).reshape(a.shape) for b, a in zip(buffers, arrays)]


def grid(builder, *shape):
    """Offsets of a C-contiguous block."""
    total = builder.constant(0, INT)
    for axis, extent in enumerate(shape):
        lanes = builder.arange(extent, INT).reshape(tuple(extent if a == axis else 1 for a in range(len(shape))))
        total = total * extent + lanes
    return total


def numbers(*shape, dtype="int32"):
    return numpy.random.default_rng(0).integers(-50, 50, shape).astype(dtype)
