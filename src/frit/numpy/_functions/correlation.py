"""Convolutions of vectors, and covariances."""

from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._config import settings
from frit._ops import fourier, statistics
from frit._ops.elementwise import cast, compute_in, copy, where
from frit._ops.joining import concatenate
from frit._ops.layouts import rearranged
from frit._ops.linalg.matrices import as_column, diagonal
from frit._ops.matmul import matmul
from frit._ops.nn.padding import padded
from frit._ops.operand import Operand, as_class
from frit._ops.parts import from_parts, parts
from frit._ops.positions import iota
from frit._ops.reduce import reduce
from frit._ops.slicing import sliced
from frit.numpy._arguments import suits_numpy
from frit.numpy._door import Door, dtype_of, promoted
from frit.numpy._elementwise import lazy
from frit.numpy._functions.factorizations import is_any
from frit.numpy._functions.shapes import owning
from frit.numpy._host import on_host
from frit.numpy._left_to_numpy import at_any_size, when_small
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


def _variables(a: Any, name: str, in_rows: bool) -> Any:
    if a.ndim > 2:
        raise ValueError(f"{name} has more than 2 dimensions")
    return sliced(a, [None] * (2 - a.ndim)) if in_rows or a.ndim < 2 else a.T


def _weights(door: Door, given: Any, name: str, count: int) -> Any:
    weights, xp = cast(door.convert(given), dtypes.float64), lazy(door)
    if name == "fweights" and is_any(xp.not_equal(weights, xp.rint(weights))):
        raise TypeError("fweights must be integer")
    if weights.shape != (count,):
        raise RuntimeError(f"expected {name} of the shape {(count,)}, one for each sample, got {weights.shape}")
    if is_any(xp.less(weights, 0)):
        raise ValueError(f"{name} cannot be negative")
    return weights


def _covariances(door: Door, m: Any, y: Any, rowvar: bool, ddof: Any, fweights: Any, aweights: Any, dtype: Any) -> Any:
    """As a matrix, even of one variable."""
    xp, groups = lazy(door), [_variables(door.array(m), "m", rowvar)]
    if y is not None:  # NumPy takes a `y` of one row for one variable, whatever `rowvar` says.
        y = door.array(y)
        groups.append(_variables(y, "y", rowvar or y.shape[:1] == (1,)))
    dtype = promoted(*groups, numpy.float64) if dtype is None else dtype_of(dtype)
    if not groups[0].shape[0]:
        return door.adopt(numpy.empty((0, 0)))
    work = dtype.working if dtype.kind in "fc" else dtypes.float64
    x = cast(groups[0] if y is None else concatenate(groups, 0, dtype), work)
    given = {"fweights": fweights, "aweights": aweights}
    each = [_weights(door, weights, name, x.shape[1]) for name, weights in given.items() if weights is not None]
    if each:
        weights = each[0] if len(each) == 1 else xp.multiply(*each)
        total = reduce("add", weights, [0], dtypes.float64)
        if not is_any(total):
            raise ZeroDivisionError("Weights sum to zero, can't be normalized")

        def averaged(terms: Any) -> Any:
            sums = reduce("add", xp.multiply(terms, weights), [terms.ndim - 1], promoted(terms, weights), True)
            return xp.divide(sums, total)

        x, lost = cast(xp.subtract(x, averaged(x)), work), 1 if aweights is None else averaged(each[-1])
        weighted, freedom = xp.multiply(x, weights), xp.maximum(xp.subtract(total, xp.multiply(lost, ddof)), 0)
    else:
        weighted = x = xp.subtract(x, statistics.mean(x, [1], work, True))
        freedom = max(x.shape[1] - ddof, 0)
    sums = matmul(x, weighted.conj().T, promoted(x, weighted))
    return cast(xp.divide(sums, freedom), sums._form.dtype if each else dtype)


def _squeezed(matrix: Any) -> Any:
    return owning(sliced(matrix, [0, 0])) if matrix.size == 1 else matrix


@native(left_to_numpy=when_small)
def cov(
    door: Door,
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Any:
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    return _squeezed(
        _covariances(door, m, y, rowvar, int(not bias if ddof is None else ddof), fweights, aweights, dtype)
    )


@native(left_to_numpy=when_small)
def corrcoef(door: Door, x: Any, y: Any = None, rowvar: bool = True, *, dtype: Any = None) -> Any:
    c, xp = _covariances(door, x, y, rowvar, 1, None, None, dtype), lazy(door)
    deviations = xp.sqrt(diagonal(c).real)
    c = xp.divide(c, c) if c.size == 1 else xp.divide(xp.divide(c, deviations[:, None]), deviations)

    def clipped(real: Any) -> Any:
        return xp.minimum(xp.maximum(real, -1), 1)

    c = from_parts(clipped(parts(c)[0]), clipped(parts(c)[1]), c._form.dtype) if c.dtype.kind == "c" else clipped(c)
    return door.result(_squeezed(c))
