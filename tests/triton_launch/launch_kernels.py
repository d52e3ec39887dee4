"""Kernels that several files of tests launch."""

import frit.triton as triton
import frit.triton.language as tl


def add_body(x, y, out, n, BLOCK: tl.constexpr = 32):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, mask=at < n) + tl.load(y + at, mask=at < n), mask=at < n)


add = triton.jit(add_body)


def blocks(meta):
    return (triton.cdiv(meta["n"], meta["BLOCK"]),)


@triton.jit
def put(out, value):
    tl.store(out, value)
