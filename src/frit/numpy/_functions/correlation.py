"""Convolutions of vectors."""

from typing import Any

import numpy

from frit._config import settings
from frit._ops import fourier
from frit._ops.access.positions import iota
from frit._ops.elementwise import cast, compute_in, copy, where
from frit._ops.layouts import rearranged
from frit._ops.linalg.matrices import as_column
from frit._ops.nn.padding import padded
from frit._ops.operand import Operand, as_class
from frit._ops.reduce import reduce
from frit.numpy._arguments import suits_numpy
from frit.numpy._door import Door, promoted
from frit.numpy._host import on_host
from frit.numpy._left_to_numpy import at_any_size
from frit.numpy._registry import native

_MODES = {0: "valid", 1: "same", 2: "full"}
_MOST_TERMS = 1 << 22  # With no compiler, all the terms would be in memory at once.
_SPECTRAL_TAPS = 64  # From here on a transform is faster. CuPy takes it too; NumPy's rounding and NaNs rule it out.


def _slid(signal: Any, taps: Any, before: int, after: int) -> Any:
    """The sums of the taps times each window, of which some begin `before` the signal or end `after` it."""
    dtype, device = signal._form.dtype, signal._form.device
    longer = padded(signal, ((before, after),), 0, False) if before or after else signal
    windows = rearranged(longer, numpy.lib.stride_tricks.sliding_window_view, taps.size)
    terms = compute_in(dtype.working, "multiply", windows, taps)
    if dtype.kind in "fc" and (before or after):  # A tap that is not finite must not meet the zeros.
        places = as_column(iota(Operand, windows.shape[0], device)) + iota(Operand, taps.size, device)
        terms = where((places >= before) & (places < before + signal.size), terms, 0, dtype.working)
    return as_class(signal._cls, cast(reduce("add", terms, [1], dtype.working), dtype))


def _through_spectra(signal: Any, taps: Any, before: int, after: int) -> Any:
    dtype, length = signal._form.dtype, fourier.quick_length(signal.size + taps.size - 1)
    pair = (fourier.fitted(cast(each, dtype.working), [0], [length]) for each in (signal, taps[::-1]))
    if dtype.kind == "c":
        a, b = (fourier.transform(each, (0,), False, 1) for each in pair)
        whole = fourier.transform(compute_in(dtype, "multiply", a, b), (0,), True, 1 / length)
    else:
        a, b = (fourier.from_real(each, (0,), 1) for each in pair)
        whole = fourier.to_real(compute_in(a._form.dtype, "multiply", a, b), (0,), length, 1 / length)
    return copy(whole[taps.size - 1 - before : signal.size + after], dtype)


def convolved(door: Door, a: Any, v: Any, mode: Any = "full", rounds_up: bool = False) -> Any:
    """In the mode "same", an odd margin is split one way, or the other if it `rounds_up`."""
    mode = _MODES.get(mode, mode)
    if mode not in _MODES.values():
        raise ValueError(f"mode must be one of 'valid', 'same', or 'full' (got {mode!r})")
    if a.ndim != 1 or v.ndim != 1 or not a.size or not v.size:
        raise ValueError(f"expected two vectors that are not empty, got the shapes {a.shape} and {v.shape}")
    dtype = promoted(a, v)
    signal, taps = (cast(each, dtype) for each in ((a, v) if a.size >= v.size else (v, a)))
    margin = 0 if mode == "valid" else taps.size - 1
    before = (margin + (not rounds_up)) // 2 if mode == "same" else margin
    after = margin - before if mode == "same" else margin
    count = signal.size - taps.size + 1 + before + after
    if count * taps.size > _MOST_TERMS and settings.jit == "never" and a._form.device.is_host and suits_numpy(a, v):
        return on_host(door, numpy.convolve, (a, v), {})[taps.size - 1 - before : signal.size + after].copy()
    is_long = dtype.kind in "fc" and min(taps.size, count) >= _SPECTRAL_TAPS and not door.is_numpy
    return (_through_spectra if is_long else _slid)(signal, taps[::-1], before, after)


@native(left_to_numpy=at_any_size)
def convolve(door: Door, a: Any, v: Any, mode: Any = "full") -> Any:
    a, v = (each if each.ndim else each[None] for each in map(door.array, (a, v)))
    return convolved(door, a, v, mode)


@native(left_to_numpy=at_any_size)
def correlate(door: Door, a: Any, v: Any, mode: Any = "valid") -> Any:
    a, v = door.array(a), door.array(v)
    return convolved(door, a, v.conj()[::-1] if v.ndim else v, mode, rounds_up=a.size < v.size)
