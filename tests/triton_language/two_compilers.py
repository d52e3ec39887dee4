"""Kernels that frit and Triton's interpreter both run. As a script, it saves the interpreter's results."""

import sys

import numpy

if __name__ == "__main__":
    import triton
    import triton.language as tl
else:
    import frit.triton as triton
    import frit.triton.language as tl


@triton.jit
def streams(bits, wide, floats, seed):
    i = tl.arange(0, 32)
    far = i.to(tl.int64) * 3_000_000_019
    a, b, c, d = tl.randint4x(seed, i)
    e, f, g, h = tl.philox(seed, i, i + 1, i * 7, 5, 7)
    words = a, b, c, d, e, f, g, h, tl.randint(seed, far), tl.randint(3, i)
    for row in tl.static_range(10):
        tl.store(bits + row * 32 + i, words[row].to(tl.int64))
    longs = tl.philox(seed, far, far + 1, far + 2, far + 3)
    for row in tl.static_range(4):
        tl.store(wide + row * 32 + i, longs[row].to(tl.int64))
    r, s, t, u = tl.rand4x(seed, i)
    v, w, x, y = tl.randn4x(seed, far)
    reals = tl.rand(seed, far), r, s, t, u, tl.uint_to_uniform_float(longs[0]), tl.randn(seed, i), v, w, x, y
    for row in tl.static_range(11):
        tl.store(floats + row * 32 + i, reals[row])


@triton.jit
def note_type(out, x):
    kind: tl.constexpr = 1 * x.dtype.is_int_signed() + 2 * x.dtype.is_floating() + 4 * x.dtype.is_bf16()
    tl.store(out, 10 * x.dtype.primitive_bitwidth + kind)
    return out + 1


@triton.jit
def promotions(out, A: tl.constexpr):
    a = tl.full([2], 1, A)
    out = note_type(out, a + tl.full([2], 1, tl.int8))
    out = note_type(out, a * tl.full([2], 1, tl.uint8))
    out = note_type(out, a - tl.full([2], 1, tl.int32))
    out = note_type(out, a + tl.full([2], 1, tl.uint32))
    out = note_type(out, a + tl.full([2], 1, tl.int64))
    out = note_type(out, a + tl.full([2], 1, tl.float16))
    out = note_type(out, a / tl.full([2], 1, tl.float16))
    out = note_type(out, a + tl.full([2], 1, tl.float64))
    out = note_type(out, a + 1)
    out = note_type(out, 1.5 * a)
    out = note_type(out, a * 1e-60)
    out = note_type(out, a / 2)
    out = note_type(out, a % 3)
    out = note_type(out, a < 2)
    out = note_type(out, tl.where(a > 0, a, 0))
    out = note_type(out, tl.where(a > 0, 1, 0.5))
    out = note_type(out, tl.maximum(a, 0))
    out = note_type(out, tl.sum(a))
    out = note_type(out, tl.max(a))
    out = note_type(out, tl.argmax(a, 0))
    note_type(out, tl.cumsum(a))


PROMOTED = ("int8", "uint8", "int16", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64")


def stream_results(run):
    arrays = numpy.zeros((10, 32), "int64"), numpy.zeros((4, 32), "int64"), numpy.zeros((11, 32), "float32")
    return dict(zip(("bits", "wide", "floats"), run(streams, 1, *arrays, 0x1234_5678_9ABC_DEF)))


def promotion_results(run):
    return {name: run(promotions, 1, numpy.zeros(21, "int32"), getattr(tl, name))[0] for name in PROMOTED}


def interpret(kernel, programs, *args):
    import torch

    kernel[(programs,)](*(torch.from_numpy(arg) if isinstance(arg, numpy.ndarray) else arg for arg in args))
    return [arg for arg in args if isinstance(arg, numpy.ndarray)]


if __name__ == "__main__":
    numpy.savez(sys.argv[1], **stream_results(interpret), **promotion_results(interpret))
