"""`cupyx.scipy.special`, held to SciPy."""

import numpy
import pytest
import scipy.special
from numpy.testing import assert_allclose

import frit
import frit.cupy as cp
from frit.cupyx.scipy import special

SIZES = [1e-200, 1e-9, 0.01, 0.2, 0.49, 0.75, 0.999, 1, 1.25, 1.999, 2, 3, 7.5, 12, 24.5, 26.25, 80.5]
DOMAINS = {
    "real": numpy.array([*SIZES, *(-size for size in SIZES), 0, numpy.nan]),
    "wide": numpy.array([*SIZES, *(-size for size in SIZES), 0, numpy.nan, numpy.inf, -numpy.inf]),
    "some": numpy.array([-4.25, -0.625, 0.1, 1, 2.5, 7, 30, 1e3]),
    "positive": numpy.array([0.01, 0.5, 1, 2.5, 9, 40, 700]),
    "closed": numpy.array([-1, 0, 0.01, 1, 2.5, 40, 650, numpy.inf, numpy.nan]),
    "unit": numpy.array([0, 1e-5, 0.3, 0.5, 0.99, 1]),
    "count": numpy.array([0, 1, 2, 5, 14]),
}
GROUPS = {
    "wide": "erf erfc erfinv erfcinv expit log_expit logit ndtr log_ndtr ndtri entr exp10 exprel gamma gammaln",
    "real": "erfcx gammasgn rgamma loggamma digamma psi i0 i0e i1 i1e j0 j1 cosm1 cbrt exp2 expm1 log1p round",
    "real real": "xlogy xlog1py huber",
    "some some": "beta betaln poch binom pseudo_huber",
    "positive some": "boxcox boxcox1p",
    "unit some": "inv_boxcox inv_boxcox1p rel_entr kl_div",
    "positive positive": "zeta",
    "count positive": "polygamma pdtr pdtrc",
    "closed closed": "gammainc gammaincc",
    "positive closed": "chdtr chdtrc",
    "positive positive unit": "betainc",
    "positive positive positive": "gdtr gdtrc fdtr fdtrc",
    "count count unit": "bdtr bdtrc",
}
CASES = {name: domains.split() for domains, names in GROUPS.items() for name in names.split()}
# What is near a zero has an error that is small only beside its terms.
ABSOLUTE = dict.fromkeys(("gammaln", "loggamma", "betaln", "j0", "j1", "kl_div", "fdtr", "fdtrc"), 3e-14)


def compare(name, dtype, tolerance):
    hosts = [each.astype(dtype) for each in numpy.ix_(*(DOMAINS[domain] for domain in CASES[name]))]
    found = getattr(special, name)(*map(cp.asarray, hosts))
    with numpy.errstate(all="ignore"):
        exact = [each.astype(int if (name[:4], at) == ("bdtr", 1) else float) for at, each in enumerate(hosts)]
        wanted = getattr(scipy.special, name)(*exact).astype(dtype)
    absolute = ABSOLUTE.get(name, 0) * tolerance / 1e-11 + 4 * numpy.finfo(dtype).tiny
    assert_allclose(found.get(), wanted, tolerance, absolute, strict=True)


@pytest.mark.parametrize("name", CASES)
def test_values(quick, name):
    compare(name, "float64", 1e-11)
    compare(name, "float32", 3e-6)


@pytest.mark.parametrize("name", ["gammainc", "betainc", "ndtri"])
def test_kernels(compiled, name):
    compare(name, "float64", 1e-11)


def test_every_name_has_a_case():
    assert set(special.__all__) - set(CASES) == {"log_softmax", "logsumexp", "multigammaln", "sinc", "softmax"}
    assert special.sinc is cp.sinc
    assert not hasattr(special, "airy")


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 1)])
def test_along_axes(quick, axis):
    host = numpy.array([[1000, 999, -numpy.inf], [-3, 0.5, 2]])
    for name in ("softmax", "log_softmax", "logsumexp"):
        found, wanted = getattr(special, name)(cp.asarray(host), axis), getattr(scipy.special, name)(host, axis)
        assert_allclose(found.get(), wanted, 1e-14, 1e-15, strict=True)
    weights = numpy.array([-1, 0.5, 0])
    found = special.logsumexp(cp.asarray(host), axis, cp.asarray(weights), keepdims=True, return_sign=True)
    assert_allclose(cp.stack(found).get(), scipy.special.logsumexp(host, axis, weights, True, True))


def test_manners(quick):
    x, out = cp.arange(1, 13), cp.empty(12, "float32")
    assert special.gamma(x).tolist() == scipy.special.factorial(range(12)).tolist()
    assert special.xlogy(2, x.astype("f")).dtype == "float32" and special.erf(x, out) is out
    assert special.logsumexp(x[:0]) == -numpy.inf and special.ndtr(x[:0]).shape == (0,)
    assert_allclose(special.multigammaln(x + 1, 3).get(), scipy.special.multigammaln(x.get() + 1, 3))
    assert_allclose(special.poch(-x, 2).get(), scipy.special.poch(-x.get(), 2))
    for call in ("erf(x * 1j)", "erf(x.get())", "beta(x)", "erf(x, out=x)"):
        with pytest.raises(TypeError):
            eval(f"special.{call}")


@pytest.mark.parametrize("name", ["ndtr", "log_ndtr", "ndtri", "logit", "gamma", "j0", "entr", "logsumexp"])
def test_gradients(quick, name):
    host, step = numpy.array([0.01, 0.4, 0.9]), 1e-7
    function = getattr(scipy.special, name)
    wanted = [(function(host + nudge) - function(host - nudge)).sum() / (2 * step) for nudge in step * numpy.eye(3)]
    assert_allclose(frit.grad(lambda x: getattr(special, name)(x).sum())(cp.asarray(host)).get(), wanted, 1e-6, 1e-7)
