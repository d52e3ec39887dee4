"""`numpy.fft`."""

from collections.abc import Sequence
from operator import index
from typing import Any

import numpy

from frit._ops import fourier
from frit._ops.access.positions import roll
from frit._ops.elementwise import cast
from frit.numpy._arguments import axis_of, integers
from frit.numpy._door import Door, dtype_of
from frit.numpy._elementwise import lazy
from frit.numpy._functions.factorizations import complex_of
from frit.numpy._functions.ranges import counting
from frit.numpy._left_to_numpy import at_any_size
from frit.numpy._registry import Function, native


def _norm_of(norm: Any) -> str:
    if norm not in (None, *fourier.OPPOSITE_NORMS):
        raise ValueError(f'Invalid norm value {norm}; should be "backward", "ortho" or "forward".')
    return norm or "backward"


def _distinct(a: Any, name: str, axes: tuple[int, ...], lengths: list[int], norm: str) -> Any:
    """`name` is that of the function for one axis. Each of the axes comes once."""
    dtype, scale = complex_of(a._form.dtype), fourier.scale_of(norm, lengths, name.startswith("i"))
    if name == "rfft":
        if a._form.dtype.kind == "c":
            raise TypeError(f"a real Fourier transform cannot take an array of {a.dtype}")
        return fourier.from_real(fourier.fitted(cast(a, dtype.real), axes, lengths), axes, scale)
    if name == "irfft":
        spectrum = fourier.fitted(cast(a, dtype), axes, [*lengths[:-1], lengths[-1] // 2 + 1])
        real = dtype.real if len(axes) > 1 else dtype_of(numpy.result_type(a._form.dtype.real.numpy, 1.0))
        return cast(fourier.to_real(spectrum, axes, lengths[-1], scale), real)
    return fourier.transform(fourier.fitted(cast(a, dtype), axes, lengths), axes, name == "ifft", scale)


def _transformed(a: Any, name: str, given_axes: Sequence[Any], sizes: Sequence[Any], norm: str) -> Any:
    """A size of None is the one that the array has."""
    axes = tuple(axis_of(axis, a) for axis in given_axes)
    lengths = [a.shape[axis] if size is None else index(size) for axis, size in zip(axes, sizes)]
    if name == "irfft" and sizes[-1] is None:
        lengths[-1] = 2 * (lengths[-1] - 1)
    if min(lengths) < 1:
        raise ValueError(f"Invalid number of FFT data points ({min(lengths)}) specified.")
    if len(set(axes)) == len(axes):
        return _distinct(a, name, axes, lengths, norm)
    steps = list(zip([*[name.replace("r", "")] * (len(axes) - 1), name], axes, lengths))
    for each, axis, length in steps if name == "irfft" else steps[::-1]:
        a = _distinct(a, each, (axis,), [length], norm)
    return a


def _along_one(name: str) -> Function:
    def function(door: Door, a: Any, n: Any = None, axis: Any = -1, norm: Any = None, out: Any = None) -> Any:
        return door.result(_transformed(door.array(a), name, [axis], [n], _norm_of(norm)), out, "same_kind")

    return function


def _along_several(name: str, default_axes: Any) -> Function:
    def function(door: Door, a: Any, s: Any = None, axes: Any = default_axes, norm: Any = None, out: Any = None) -> Any:
        a = door.array(a)
        axes = list(range(-(a.ndim if s is None else len(s)), 0) if axes is None else axes)
        sizes = [None] * len(axes) if s is None else list(s)
        if len(sizes) != len(axes):
            raise ValueError("Shape and axes have different lengths.")
        if not axes:
            if "r" in name:
                raise IndexError("a real Fourier transform needs at least one axis")
            return a
        sizes = [a.shape[axis] if size == -1 else size for axis, size in zip(axes, sizes)]
        return door.result(_transformed(a, name, axes, sizes, _norm_of(norm)), out, "same_kind")

    return function


for _name in ("fft", "ifft", "rfft", "irfft"):
    native(f"fft.{_name}", left_to_numpy=at_any_size)(_along_one(_name))
    for _suffix in "2n":
        _axes = (-2, -1) if _suffix == "2" else None
        native(f"fft.{_name}{_suffix}", left_to_numpy=at_any_size)(_along_several(_name, _axes))


@native("fft.hfft", left_to_numpy=at_any_size)
def hfft(door: Door, a: Any, n: Any = None, axis: Any = -1, norm: Any = None, out: Any = None) -> Any:
    signal = lazy(door).conjugate(door.array(a))
    return door.result(
        _transformed(signal, "irfft", [axis], [n], fourier.OPPOSITE_NORMS[_norm_of(norm)]), out, "same_kind"
    )


@native("fft.ihfft", left_to_numpy=at_any_size)
def ihfft(door: Door, a: Any, n: Any = None, axis: Any = -1, norm: Any = None, out: Any = None) -> Any:
    spectrum = _transformed(door.array(a), "rfft", [axis], [n], fourier.OPPOSITE_NORMS[_norm_of(norm)])
    return door.result(lazy(door).conjugate(spectrum), out, "same_kind")


def _shifted(door: Door, x: Any, axes: Any, sign: int) -> Any:
    x = door.array(x)
    shifts = [0] * x.ndim
    for axis in range(x.ndim) if axes is None else integers(axes):
        shifts[axis] += sign * (x.shape[axis] // 2)
    return roll(x, shifts)


@native("fft.fftshift", left_to_numpy=at_any_size)
def fftshift(door: Door, x: Any, axes: Any = None) -> Any:
    return _shifted(door, x, axes, 1)


@native("fft.ifftshift", left_to_numpy=at_any_size)
def ifftshift(door: Door, x: Any, axes: Any = None) -> Any:
    return _shifted(door, x, axes, -1)


def _frequencies(door: Door, n: Any, d: Any, dtype: Any, is_halved: bool) -> Any:
    if not isinstance(n, int | numpy.integer):
        raise ValueError("n should be an integer")
    if n < 0:
        raise ValueError("negative dimensions are not allowed")
    step, n, xp = 1.0 / (n * d), int(n), lazy(door)
    whole = counting(door, n // 2 + 1) if is_halved else xp.remainder(xp.add(counting(door, n), n // 2), n)
    found = xp.multiply(whole if is_halved else xp.subtract(whole, n // 2), door.operand(step))
    return found if dtype is None else cast(found, dtype_of(dtype))


@native("fft.fftfreq", always=True)
def fftfreq(door: Door, n: Any, d: Any = 1.0, device: Any = None, *, dtype: Any = None) -> Any:
    """`dtype` is the array API standard's."""
    door.require_device(device)
    return _frequencies(door, n, d, dtype, is_halved=False)


@native("fft.rfftfreq", always=True)
def rfftfreq(door: Door, n: Any, d: Any = 1.0, device: Any = None, *, dtype: Any = None) -> Any:
    door.require_device(device)
    return _frequencies(door, n, d, dtype, is_halved=True)
