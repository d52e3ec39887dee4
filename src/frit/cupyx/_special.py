"""The special functions that work along axes."""

import math
from operator import index
from typing import Any

import frit.cupy as cp
from frit import _dtypes as dtypes
from frit._ops.elementwise import cast
from frit._ops.nn import softmax as formulas
from frit._ops.special import gammaln
from frit.cupy._checks import refuse
from frit.cupy._ndarray import ndarray
from frit.cupyx._pointwise import operands_of, pointwise
from frit.numpy._arguments import axes_of

_gammaln = pointwise("gammaln", gammaln)


def _real(*given: Any) -> list[Any]:
    arrays, element = operands_of(*given)
    if element.kind == "c":
        raise TypeError(f"frit has this function for real numbers only, not {element}")
    is_half = all(type(each) is ndarray and each._form.dtype is dtypes.float16 for each in given)
    return [dtypes.float16 if is_half else element, *(cast(each, element) for each in arrays)]


def softmax(x: Any, axis: Any = None) -> Any:
    element, x = _real(x)
    return formulas.softmax(x, tuple(axes_of(axis, x)), element)


def log_softmax(x: Any, axis: Any = None) -> Any:
    element, x = _real(x)
    return formulas.log_softmax(x, tuple(axes_of(axis, x)), element)


def logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: bool = False, return_sign: bool = False) -> Any:
    element, a, *weights = _real(a) if b is None else _real(a, b)
    for weight in weights:
        a = cp.where(weight == 0, -math.inf, a)
    axes = tuple(axes_of(axis, a))
    peak = formulas.peak_of(a, axes)
    peak = cp.where(cp.isfinite(peak), peak, 0)
    total = math.prod(weights, start=cp.exp(a - peak)).sum(axes, keepdims=True)
    results = cp.log(abs(total) if return_sign else total) + peak, cp.sign(total)
    found, sign = (cast(each if keepdims else each.squeeze(axes), element) for each in results)
    return (found, sign) if return_sign else found


def multigammaln(a: Any, d: int) -> Any:
    element, a = _real(a)
    refuse(a <= (index(d) - 1) / 2, "expected a > (d - 1) / 2")
    terms = _gammaln(a[..., None] - cp.arange(d) / 2)
    return cast(terms.sum(-1) + d * (d - 1) / 4 * math.log(math.pi), element)
