"""Jit functions that many tests' kernels call."""

import frit.triton as triton
import frit.triton.language as tl


@triton.jit
def store_rows(out, rows):
    """Writes tensors of one size one after another."""
    for i in tl.static_range(len(rows)):
        row = tl.ravel(rows[i])
        tl.store(out + i * row.numel + tl.arange(0, row.numel), row)


@triton.jit
def load_block(pointer, *shape):
    count: tl.constexpr = tl.zeros(shape, tl.int8).numel
    return tl.load(pointer + tl.arange(0, count)).reshape(shape)
