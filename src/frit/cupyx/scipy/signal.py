"""Convolution through the Fourier transform. SciPy hands its own calls on CuPy's arrays to this module."""

from typing import Any as _Any

from numpy.lib.array_utils import normalize_axis_tuple as _normalize_axes

import frit.cupy as _cp


def _smooth(length: int) -> int:
    """The least product of 2s, 3s and 5s that is at least `length`: transforms of such lengths are the quick ones."""
    bits = length.bit_length()
    odd_parts = (3**threes * 5**fives for threes in range(bits) for fives in range(bits))
    return min(odd << (-(-length // odd) - 1).bit_length() for odd in odd_parts)


def _kept(mode: str, first: list[int], second: list[int]) -> list[int]:
    """How much of the middle of the full result is kept, along each axis that is convolved."""
    if mode == "valid":
        pairs = list(zip(first, second))
        if any(m > n for m, n in pairs) and any(m < n for m, n in pairs):
            raise ValueError("in 'valid' mode, one input must be at least as large as the other along every axis")
        return [abs(m - n) + 1 for m, n in pairs]
    return [m + n - 1 for m, n in zip(first, second)]


def fftconvolve(in1: _Any, in2: _Any, mode: str = "full", axes: _Any = None) -> _Any:
    in1, in2 = _cp.asarray(in1), _cp.asarray(in2)
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"expected the mode 'full', 'same' or 'valid', got {mode!r}")
    if in1.ndim != in2.ndim:
        raise ValueError(f"expected inputs with as many axes as each other, got {in1.ndim} and {in2.ndim}")
    if not (in1.size and in2.size):
        return _cp.array([])
    if axes is not None and not _cp.size(axes):
        raise ValueError("expected at least one axis")
    chosen = range(in1.ndim) if axes is None else _normalize_axes(axes, in1.ndim)
    axes = [axis for axis in sorted(chosen) if 1 not in (in1.shape[axis], in2.shape[axis])]  # The rest broadcast.
    first, second = ([each.shape[axis] for axis in axes] for each in (in1, in2))
    kept, full = _kept(mode, first, second), _kept("full", first, second)
    if axes:
        fft, lengths = _cp.fft, list(map(_smooth, full))
        there, back = (fft.fftn, fft.ifftn) if "c" in (in1.dtype.kind, in2.dtype.kind) else (fft.rfftn, fft.irfftn)
        result = back(there(in1, lengths, axes) * there(in2, lengths, axes), lengths, axes)
    else:
        result = in1 * in2
    whole, wanted = list(result.shape), list(result.shape)
    for axis, length, part in zip(axes, full, kept):
        whole[axis], wanted[axis] = length, part
    sizes = zip(whole, in1.shape if mode == "same" else wanted)
    return result[tuple(slice((length - part) // 2, (length - part) // 2 + part) for length, part in sizes)].copy()


def oaconvolve(in1: _Any, in2: _Any, mode: str = "full", axes: _Any = None) -> _Any:
    """Overlap-add is only another way to the same result."""
    return fftconvolve(in1, in2, mode, axes)
