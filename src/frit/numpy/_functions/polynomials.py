"""Polynomials whose coefficients start at the highest power: `polyval`, `polyfit` and their kin."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.evaluate import evaluate
from frit._graph.exchange import to_host
from frit._graph.value import Value
from frit._ops.elementwise import cast, copy, full
from frit._ops.joining import concatenate
from frit._ops.nn.padding import padded
from frit._ops.parts import parts
from frit._ops.reduce import reduce
from frit.numpy._door import Door, Foreign, promoted, scalar_of
from frit.numpy._elementwise import lazy
from frit.numpy._functions import products
from frit.numpy._functions.correlation import convolved
from frit.numpy._functions.factorizations import general_eigen, inv
from frit.numpy._functions.progressions import vander
from frit.numpy._functions.ranges import eye
from frit.numpy._functions.solving import lstsq
from frit.numpy._left_to_numpy import at_any_size, when_small
from frit.numpy._registry import native
from frit.numpy._tracking import holds_tracked


class Polynomial:
    """The base of a door's own `poly1d`, which is made from its coefficients."""

    coeffs: Any
    __init__: Callable[..., None]
    __mul__: Callable[..., Any]


def coefficients(door: Door, p: Any) -> Any:
    if isinstance(p, numpy.poly1d):
        raise Foreign(f"Unsupported type {type(p)}")
    p = p.coeffs if isinstance(p, Polynomial) else door.convert(p)
    return p if p.ndim else p[None]


def _like(result: Any, *given: Any) -> Any:
    """A `poly1d` if one of them is."""
    return next((kind(result) for kind in map(type, given) if issubclass(kind, Polynomial)), result)


def nonzero_places(p: Any) -> Any:
    """On the host, since they decide a shape."""
    return numpy.flatnonzero(to_host(cast(p, dtypes.bool_)))


def without_leading_zeros(p: Any) -> Any:
    if p.ndim > 1:
        raise ValueError("Polynomial must be 1d only.")
    places = nonzero_places(p)
    return p[int(places[0]) :] if places.size else full(p._cls, p._form.viewed((1,)), 0)


def horner(door: Door, terms: Any, x: Any, total: Any) -> Any:
    """It all fuses into one kernel. Terms that are on the host go to it as scalars."""
    xp = lazy(door)
    for place in range(len(terms)):
        total = xp.add(xp.multiply(total, x), terms[place, ...] if type(terms) is door.cls else terms[place])
    return total


@native(left_to_numpy=when_small)
def polyval(door: Door, p: Any, x: Any) -> Any:
    if isinstance(x, Polynomial):
        total, terms = x * 0, coefficients(door, p)
        for place in range(len(terms)):
            total = total * x + terms[place]
        return total
    if isinstance(x, numpy.poly1d):
        raise Foreign(f"Unsupported type {type(x)}")
    if isinstance(p, list | tuple | numpy.ndarray | numpy.poly1d) and not (holds_tracked(p) or door.is_stack(p)):
        terms = numpy.asarray(p)
    else:
        terms = p.coeffs if isinstance(p, Polynomial) else door.array(p)
    x = door.convert(x)
    zero = full(door.cls, x._form.viewed(() if len(terms) else x.shape), 0)
    return door.result(horner(door, terms, x, zero))


def _aligned(door: Door, ufunc: str, a1: Any, a2: Any) -> Any:
    pair = coefficients(door, a1), coefficients(door, a2)
    length = max(map(len, pair))
    if pair[0].shape[0] != pair[1].shape[0]:
        if pair[0].ndim > 1 and pair[1].ndim > 1:
            raise ValueError(f"expected coefficients of one length, got {pair[0].shape} and {pair[1].shape}")
        pair = tuple(
            each if len(each) == length else padded(each, ((length - len(each), 0),), 0, False) for each in pair
        )
    return _like(getattr(lazy(door), ufunc)(*pair), a1, a2)


@native(left_to_numpy=when_small)
def polyadd(door: Door, a1: Any, a2: Any) -> Any:
    return _aligned(door, "add", a1, a2)


@native(left_to_numpy=when_small)
def polysub(door: Door, a1: Any, a2: Any) -> Any:
    return _aligned(door, "subtract", a1, a2)


@native(left_to_numpy=when_small)
def polymul(door: Door, a1: Any, a2: Any) -> Any:
    return _like(convolved(door, *(without_leading_zeros(coefficients(door, each)) for each in (a1, a2))), a1, a2)


@native(left_to_numpy=when_small)
def poly(door: Door, seq_of_zeros: Any) -> Any:
    zeros, xp = coefficients(door, seq_of_zeros), lazy(door)
    if zeros.ndim == 2 and zeros.shape[0] == zeros.shape[1] != 0:
        zeros = general_eigen(door, zeros, False, may_be_real=True)[0]
    elif zeros.ndim != 1:
        raise ValueError("input must be 1d or non-empty square 2d array.")
    if not zeros.size:
        return 1.0
    zeros = cast(zeros, promoted(numpy.dtype(numpy.mintypecode(zeros.dtype.char))))
    found = full(door.cls, zeros._form.viewed((1,)), 1)
    for place in range(zeros.size):
        raised, lowered = (padded(found, (margins,), 0, False) for margins in ((0, 1), (1, 0)))
        found = xp.subtract(raised, xp.multiply(lowered, zeros[place, ...]))
        evaluate([found])  # Left pending, each step would be worked out twice by the next.
    if zeros.dtype.kind != "c":
        return found
    known = to_host(zeros)  # Whether they come in conjugate pairs decides the dtype.
    return copy(parts(found)[0]) if (numpy.sort(known) == numpy.sort(known.conj())).all() else found


@native(left_to_numpy=when_small)
def roots(door: Door, p: Any) -> Any:
    p = coefficients(door, p)
    if p.ndim != 1:
        raise ValueError("Input must be a rank-1 array.")
    places = nonzero_places(p)
    if not places.size:
        return door.adopt(numpy.empty(0))
    first, last = int(places[0]), int(places[-1])
    if first == last:
        return door.adopt(numpy.zeros(p.size - 1 - last))
    terms = cast(p, p._form.dtype if p.dtype.kind in "fc" else dtypes.float64)
    top = lazy(door).divide(-terms[None, first + 1 : last + 1], terms[first, ...])
    companion = concatenate([top, eye(door, top.size - 1, top.size, dtype=bool)], 0, top._form.dtype)
    return padded(general_eigen(door, companion, False, may_be_real=True)[0], ((0, p.size - 1 - last),), 0, False)


@native(left_to_numpy=at_any_size)
def polyfit(
    door: Door, x: Any, y: Any, deg: Any, rcond: Any = None, full: bool = False, w: Any = None, cov: Any = False
) -> Any:
    xp, count = lazy(door), int(deg) + 1
    x, y = (xp.add(door.array(each), 0.0) for each in (x, y))
    if deg < 0:
        raise ValueError("expected deg >= 0")
    if x.ndim != 1 or not x.size or y.ndim not in (1, 2) or len(y) != len(x):
        raise TypeError(f"expected a vector x that is not empty and a y of as many rows, got {x.shape} and {y.shape}")
    rcond = len(x) * numpy.finfo(x.dtype).eps if rcond is None else rcond
    powers = vander(door, x, count)
    if w is not None:
        w = xp.add(door.array(w), 0.0)
        if w.shape != x.shape:
            raise TypeError(f"expected weights of the shape {x.shape}, got {w.shape}")
        powers = cast(xp.multiply(powers, w[:, None]), powers._form.dtype)
        y = cast(xp.multiply(y, w[:, None] if y.ndim == 2 else w), y._form.dtype)
    scale = xp.sqrt(reduce("add", xp.multiply(powers, powers), [0], powers._form.dtype))
    powers = xp.divide(powers, scale)  # Columns of one size make a better conditioned problem.
    found, residuals, rank, values = lstsq(door, powers, y, rcond)
    found = xp.divide(found, scale[:, None] if y.ndim == 2 else scale)
    if full:
        return found, residuals, rank, values, rcond
    if (scalar_of(rank) if isinstance(rank, Value) else rank) != count:
        warnings.warn("Polyfit may be poorly conditioned", numpy.exceptions.RankWarning, stacklevel=3)
    if not cov:
        return found
    if cov != "unscaled" and len(x) <= count:
        raise ValueError("the number of data points must exceed order to scale the covariance matrix")
    spread = xp.divide(inv(door, products.dot(door, powers.T, powers)), products.outer(door, scale, scale))
    factor = 1 if cov == "unscaled" else xp.divide(residuals, len(x) - count)
    return found, xp.multiply(spread if y.ndim == 1 else spread[:, :, None], factor)
