"""Integers, choices, shuffles, and the distributions of vectors."""

import warnings
from math import prod
from operator import index
from typing import Any

import numpy

import frit.cupy as cp
from frit import _dtypes as dtypes
from frit._ops.distributions import distinct, integers
from frit._ops.elementwise import cast
from frit._ops.ordering.sorting import argsort, search
from frit._primitives.distributions import continuous, discrete
from frit._runtime.choosing import default_device
from frit.cupy._checks import refuse
from frit.cupy._ndarray import ndarray
from frit.cupy._random.arguments import array_of, element_of, positive, real, shape_for
from frit.cupy._random.distributions import Distributions

_SUM_TOLERANCE = 1e-5


def _vector(name: str, given: Any) -> Any:
    vector = real(array_of(given))
    if vector.ndim != 1 or not vector.size:
        raise ValueError(f"expected {name} with one axis that is not empty, got shape {vector.shape}")
    return vector


class Sampler(Distributions):
    def _integers(self, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool = False) -> Any:
        element, ends = element_of(dtype, "biu"), (0, low) if high is None else (low, high)
        low, high = (int(end) if isinstance(end, int | float | numpy.number) else array_of(end) for end in ends)
        if any(type(end) is ndarray and end.dtype.kind not in "biu" for end in (low, high)):
            raise TypeError("expected arrays of integers for the bounds")
        shape, (least, greatest), past = shape_for(size, (low, high)), map(int, element.limits), int(not endpoint)
        if prod(shape):
            refuse(low > high if endpoint else low >= high, f"expected low {'<=' if endpoint else '<'} high")
        refuse((low < least) | (high > greatest + past), f"expected bounds that {element} can hold")
        if type(low) is type(high) is int:
            span = max(high - past - low, 0)
        else:
            start, end = (each % (1 << 64) if type(each) is int else cast(each, dtypes.uint64) for each in (low, high))
            span = end - start - past
        return integers(ndarray, self._stream, default_device(), shape, low, span, element)

    def _order(self, count: int, among: int) -> Any:
        return distinct(ndarray, self._stream, default_device(), count, among)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        options, shape = None if numpy.isscalar(a) else array_of(a), shape_for(size)
        if options is not None and not options.ndim:
            a, options = index(options), None
        among, count = index(a) if options is None else len(options), prod(shape)
        if among < (min(count, 1) if replace else count):
            raise ValueError(f"cannot take {count} samples from {among} options with {replace=}")
        if p is not None:
            picks = self._weighted(_vector("p", p), among, count, replace)
        else:
            picks = self._integers(0, among, count, int) if replace else self._order(count, among)
        return picks.reshape(shape) if options is None else options[picks.reshape(shape)]

    def _weighted(self, p: Any, among: int, count: int, replace: bool) -> Any:
        if p.size != among:
            raise ValueError(f"expected a probability for each of {among} options, got {p.size}")
        refuse((p < 0) | ~(abs(p.sum() - 1) < _SUM_TOLERANCE), "expected probabilities of at least 0 that sum to 1")
        if replace:
            totals = p.cumsum()
            return cp.minimum(search(totals, self.uniform(size=count) * totals[-1], right=True), among - 1)
        refuse((p > 0).sum() < count, "expected at least as many probabilities above 0 as samples")
        # Each option waits an exponential time, at the rate of its probability.
        return argsort(Distributions.standard_exponential(self, among) / p, keep=count)

    def permutation(self, a: Any) -> Any:
        if numpy.isscalar(a):
            return self._order(*shape_for(a) * 2)
        return (a := array_of(a))[self._order(len(a), len(a))]

    def shuffle(self, a: Any) -> None:
        if type(a) is not ndarray or not a.ndim:
            raise TypeError(f"expected a cupy.ndarray with at least one axis, got {type(a).__name__}")
        a[...] = self.permutation(a)  # type: ignore[index]

    def dirichlet(self, alpha: Any, size: Any = None, dtype: Any = float) -> Any:
        alpha = positive("alpha", array_of(alpha))
        if not alpha.ndim:
            raise ValueError("expected alpha with at least one axis")
        logs = self._sample(continuous.log_gamma, (*shape_for(size), *alpha.shape), float, alpha)
        weights = cp.exp(logs - logs.max(-1, keepdims=True))
        return cast(weights / weights.sum(-1, keepdims=True), element_of(dtype, "f"))

    def _multinomial(self, n: int, pvals: Any, size: Any) -> Any:
        """Halves the categories again and again, sharing each count between the halves by a binomial draw."""
        p, shape = _vector("pvals", pvals), shape_for(size)
        refuse(index(n) < 0, "expected n >= 0")
        rest, levels = 1 - p[:-1].sum(), (p.size - 1).bit_length()
        refuse(~(p >= 0) | (rest < -_SUM_TOLERANCE), "expected pvals of at least 0 that sum to at most 1")
        padded = cp.concatenate([p[:-1], cp.maximum(rest, 0)[None], cp.zeros((1 << levels) - p.size)])
        counts = cp.full((*shape, 1), float(n))
        for level in range(levels):
            left, right = padded.reshape(1 << level, 2, -1).sum(2).T
            first = self._sample(discrete.binomial, None, float, counts, cp.where(left > 0, left / (left + right), 0))
            counts = cp.stack([first, counts - first], -1).reshape(*shape, 2 << level)
        return counts[..., : p.size].astype(int, "C")

    def multivariate_normal(
        self,
        mean: Any,
        cov: Any,
        size: Any = None,
        check_valid: str = "ignore",
        tol: float = 1e-8,
        method: str = "cholesky",
        dtype: Any = float,
    ) -> Any:
        mean, cov = _vector("mean", mean), real(array_of(cov))
        if cov.shape != mean.shape * 2:
            raise ValueError(f"expected a covariance of shape {mean.shape * 2}, got {cov.shape}")
        if check_valid not in ("ignore", "warn", "raise") or method not in ("cholesky", "eigh", "svd"):
            raise ValueError(
                f"expected check_valid of ignore, warn or raise, and a method of cholesky, eigh or svd; "
                f"got {check_valid!r} and {method!r}"
            )
        if method == "cholesky" and check_valid == "ignore":
            factor = cp.linalg.cholesky(cov)
        else:
            values, vectors = cp.linalg.svd(cov)[1::-1] if method == "svd" else cp.linalg.eigh(cov)
            factor = vectors * cp.sqrt(abs(values))
        if check_valid != "ignore" and not cp.allclose(factor @ factor.T, cov, tol, tol):
            message = "covariance is not symmetric positive-semidefinite"
            if check_valid == "raise":
                raise ValueError(message)
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        standard = self.standard_normal((*shape_for(size), mean.size), dtype)
        return standard @ factor.T.astype(dtype) + mean.astype(dtype)
