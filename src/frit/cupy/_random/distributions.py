"""The distributions of single numbers, which Generator and RandomState share."""

from collections.abc import Callable
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops import random
from frit._ops.distributions import sample
from frit._ops.elementwise import cast, compute_in
from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit._primitives.distributions import continuous, discrete
from frit._runtime.choosing import default_device
from frit.cupy._checks import refuse
from frit.cupy._ndarray import ndarray
from frit.cupy._random.arguments import chance, element_of, not_negative, positive, real, shape_for

_GREATEST_COUNT = 2.0**63 - 1024


@fused
def _moved(standard: Operand, loc: Any, scale: Any, element: DType) -> Operand:
    return (standard * scale + loc).to(element)


class Distributions:
    _stream: random.Stream

    def _standard(self, draw: Callable[..., Any], size: Any, dtype: Any, loc: Any = 0.0, scale: Any = 1.0) -> Any:
        element = element_of(dtype, "f")
        drawn = draw(ndarray, self._stream, default_device(), shape_for(size, (loc, scale)), element)
        is_standard = type(loc) is type(scale) is float and (loc, scale) == (0, 1)
        return drawn if is_standard else _moved(drawn, loc, scale, element)

    def _sample(self, formula: Callable[..., Any], size: Any, dtype: Any, *parameters: Any) -> Any:
        element = element_of(dtype, "iuf")
        drawn = sample(ndarray, self._stream, default_device(), shape_for(size, parameters), formula, parameters)
        if element.is_integer:
            drawn = cast(compute_in(dtypes.float64, "fmin", drawn, _GREATEST_COUNT), dtypes.int64)
        return cast(drawn, element)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None, dtype: Any = float) -> Any:
        low = real(low)
        return self._standard(random.uniform, size, dtype, low, real(high) - low)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, dtype: Any = float) -> Any:
        return self._standard(random.normal, size, dtype, real(loc), not_negative("scale", scale))

    def standard_normal(self, size: Any = None, dtype: Any = float) -> Any:
        return self._standard(random.normal, size, dtype)

    def standard_cauchy(self, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.cauchy, size, dtype)

    def standard_exponential(self, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.exponential, size, dtype, 1.0)

    def standard_gamma(self, shape: Any, size: Any = None, dtype: Any = float) -> Any:
        return self.gamma(shape, 1.0, size, dtype)

    def standard_t(self, df: Any, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.student, size, dtype, positive("df", df))

    def beta(self, a: Any, b: Any, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.beta, size, dtype, positive("a", a), positive("b", b))

    def chisquare(self, df: Any, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.chisquare, size, dtype, positive("df", df))

    def exponential(self, scale: Any = 1.0, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.exponential, size, dtype, not_negative("scale", scale))

    def f(self, dfnum: Any, dfden: Any, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.f, size, dtype, positive("dfnum", dfnum), positive("dfden", dfden))

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.gamma, size, dtype, not_negative("shape", shape), not_negative("scale", scale))

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.gumbel, size, dtype, real(loc), not_negative("scale", scale))

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.laplace, size, dtype, real(loc), not_negative("scale", scale))

    def logistic(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.logistic, size, dtype, real(loc), not_negative("scale", scale))

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.lognormal, size, dtype, real(mean), not_negative("sigma", sigma))

    def noncentral_chisquare(self, df: Any, nonc: Any, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(discrete.noncentral_chisquare, size, dtype, positive("df", df), not_negative("nonc", nonc))

    def noncentral_f(self, dfnum: Any, dfden: Any, nonc: Any, size: Any = None, dtype: Any = float) -> Any:
        parameters = positive("dfnum", dfnum), positive("dfden", dfden), not_negative("nonc", nonc)
        return self._sample(discrete.noncentral_f, size, dtype, *parameters)

    def pareto(self, a: Any, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.pareto, size, dtype, positive("a", a))

    def power(self, a: Any, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.power, size, dtype, positive("a", a))

    def rayleigh(self, scale: Any = 1.0, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.rayleigh, size, dtype, not_negative("scale", scale))

    def triangular(self, left: Any, mode: Any, right: Any, size: Any = None, dtype: Any = float) -> Any:
        left, mode, right = real(left), real(mode), real(right)
        refuse((left > mode) | (mode > right) | (left == right), "expected left <= mode <= right, and left < right")
        return self._sample(continuous.triangular, size, dtype, left, mode, right)

    def vonmises(self, mu: Any, kappa: Any, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.vonmises, size, dtype, real(mu), not_negative("kappa", kappa))

    def wald(self, mean: Any, scale: Any, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.wald, size, dtype, positive("mean", mean), positive("scale", scale))

    def weibull(self, a: Any, size: Any = None, dtype: Any = float) -> Any:
        return self._sample(continuous.weibull, size, dtype, not_negative("a", a))

    def binomial(self, n: Any, p: Any, size: Any = None, dtype: Any = int) -> Any:
        return self._sample(discrete.binomial, size, dtype, not_negative("n", n), chance("p", p))

    def geometric(self, p: Any, size: Any = None, dtype: Any = int) -> Any:
        return self._sample(discrete.geometric, size, dtype, chance("p", p, excluded=0))

    def hypergeometric(self, ngood: Any, nbad: Any, nsample: Any, size: Any = None, dtype: Any = int) -> Any:
        good, bad, taken = not_negative("ngood", ngood), not_negative("nbad", nbad), not_negative("nsample", nsample)
        refuse(taken > good + bad, "expected nsample <= ngood + nbad")
        return self._sample(discrete.hypergeometric, size, dtype, good, bad, taken)

    def logseries(self, p: Any, size: Any = None, dtype: Any = int) -> Any:
        return self._sample(discrete.logseries, size, dtype, chance("p", p, excluded=1))

    def negative_binomial(self, n: Any, p: Any, size: Any = None, dtype: Any = int) -> Any:
        return self._sample(discrete.negative_binomial, size, dtype, positive("n", n), chance("p", p, excluded=0))

    def poisson(self, lam: Any = 1.0, size: Any = None, dtype: Any = int) -> Any:
        lam = real(lam)
        refuse((lam < 0) | (lam > _GREATEST_COUNT) | (lam != lam), "expected lam from 0 to 2 ** 63")
        return self._sample(discrete.poisson, size, dtype, lam)

    def zipf(self, a: Any, size: Any = None, dtype: Any = int) -> Any:
        return self._sample(discrete.zipf, size, dtype, positive("a", a, least=1))
