"""Power series, whose coefficients start at the constant: what CuPy has of `numpy.polynomial`."""

from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._ops.access.slicing import sliced
from frit._ops.elementwise import cast, copy
from frit._ops.joining import concatenate, stack
from frit._ops.reduce import reduce
from frit._ops.views import permute
from frit.numpy._door import Door, Unsupported, promoted
from frit.numpy._elementwise import lazy
from frit.numpy._functions.polynomials import coefficients, horner, nonzero_places
from frit.numpy._functions.ranges import eye
from frit.numpy._left_to_numpy import when_small
from frit.numpy._registry import native


def _inexact(door: Door, c: Any) -> Any:
    c = coefficients(door, c)
    return c if c._form.dtype.kind in "fc" else cast(c, dtypes.float64)


def _against(c: Any, x: Any, tensor: bool) -> Any:
    """With `tensor`, each series meets every point."""
    return sliced(c, [..., *[None] * x.ndim]) if tensor and isinstance(x, c._cls) else c


def _points(door: Door, x: Any) -> Any:
    return door.convert(x) if isinstance(x, list | tuple) else door.operand(x)


@native("polynomial.polynomial.polyval", left_to_numpy=when_small)
def polyval(door: Door, x: Any, c: Any, tensor: bool = True) -> Any:
    if callable(x):  # another polynomial
        raise Unsupported
    x, xp = _points(door, x), lazy(door)
    c = _against(_inexact(door, c), x, tensor)[::-1]
    zero = xp.multiply(x, 0) if isinstance(x, door.cls) else x * 0
    return door.result(horner(door, c[1:], x, xp.add(c[0, ...], zero)))


@native("polynomial.polynomial.polyvalfromroots", left_to_numpy=when_small)
def polyvalfromroots(door: Door, x: Any, r: Any, tensor: bool = True) -> Any:
    x, r = _points(door, x), _inexact(door, r)
    if not tensor and isinstance(x, door.cls) and x.ndim >= r.ndim:
        raise ValueError("x.ndim must be < r.ndim when tensor == False")
    gaps = lazy(door).subtract(x, _against(r, x, tensor))
    return door.result(reduce("multiply", gaps, [0], gaps._form.dtype))


@native("polynomial.polynomial.polyvander", left_to_numpy=when_small)
def polyvander(door: Door, x: Any, deg: Any) -> Any:
    if index(deg) < 0:
        raise ValueError("deg must be non-negative")
    xp = lazy(door)
    x = xp.add(coefficients(door, x), 0.0)
    powers = [xp.add(xp.multiply(x, 0), 1), x][: deg + 1]
    while len(powers) <= deg:
        powers.append(xp.multiply(powers[-1], x))
    return permute(stack(powers, 0, x._form.dtype, range(x.ndim + 1)), [*range(1, x.ndim + 1), 0])


@native("polynomial.polyutils.trimseq")
def trimseq(door: Door, seq: Any) -> Any:
    if type(seq) is not door.cls:
        raise Unsupported
    if seq.ndim != 1:
        raise (ValueError if seq.ndim else TypeError)(f"expected a vector, got the shape {seq.shape}")
    end = int(nonzero_places(seq).max(initial=0)) + 1
    return seq if end >= seq.size else seq[:end]


@native("polynomial.polyutils.as_series", left_to_numpy=when_small)
def as_series(door: Door, alist: Any, trim: bool = True) -> Any:
    given = [alist[place, ...] for place in range(len(alist))] if type(alist) is door.cls else alist
    series = [coefficients(door, each) for each in given]
    if any(each.ndim != 1 or not each.size for each in series):
        raise ValueError("Coefficient arrays must be vectors, and not empty")
    if any(each._form.dtype is dtypes.bool_ for each in series):
        raise ValueError("Coefficient arrays have no common type")
    series = [_inexact(door, trimseq(door, each) if trim else each) for each in series]
    return [copy(each, promoted(*series)) for each in series]


@native("polynomial.polyutils.trimcoef", left_to_numpy=when_small)
def trimcoef(door: Door, c: Any, tol: Any = 0) -> Any:
    if tol < 0:
        raise ValueError("tol must be non-negative")
    (c,), xp = as_series(door, [c]), lazy(door)
    places = nonzero_places(xp.greater(xp.absolute(c), tol))
    return copy(c[: int(places[-1]) + 1]) if places.size else xp.multiply(c[:1], 0)


@native("polynomial.polynomial.polycompanion", left_to_numpy=when_small)
def polycompanion(door: Door, c: Any) -> Any:
    (c,), xp = as_series(door, [c]), lazy(door)
    if c.size < 2:
        raise ValueError("Series must have maximum degree of at least 1.")
    last = xp.subtract(0, xp.divide(c[:-1, None], c[-1:]))
    return concatenate([eye(door, c.size - 1, c.size - 2, -1, bool), last], 1, c._form.dtype, range(2))
