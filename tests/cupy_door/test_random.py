"""`cupy.random`: seeded tests of fit against SciPy's distributions, and one stream on every engine."""

import copy
import pickle

import numpy
import pytest
from engines import using
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import frit
import frit.cupy as cp

COUNT, LEAST_P = 20_000, 1e-4
LAWS = {
    "uniform(-1, 3)": "uniform(-1, 4)",
    "normal(2, 3)": "norm(2, 3)",
    "normal(2, 3, dtype='f')": "norm(2, 3)",
    "standard_cauchy()": "cauchy()",
    "standard_exponential()": "expon()",
    "standard_gamma(1)": "gamma(1)",
    "standard_t(2.5)": "t(2.5)",
    "beta(2, 5)": "beta(2, 5)",
    "beta(0.05, 0.6)": "beta(0.05, 0.6)",
    "chisquare(3)": "chi2(3)",
    "exponential(4)": "expon(0, 4)",
    "f(5, 1.5)": "f(5, 1.5)",
    "gamma(0.3, 2)": "gamma(0.3, 0, 2)",
    "gamma(1e6)": "gamma(1e6)",
    "gumbel(1, 2)": "gumbel_r(1, 2)",
    "laplace(1, 2)": "laplace(1, 2)",
    "logistic(1, 2)": "logistic(1, 2)",
    "lognormal(0, 2)": "lognorm(2)",
    "noncentral_chisquare(0.5, 30)": "ncx2(0.5, 30)",
    "noncentral_f(3, 20, 2)": "ncf(3, 20, 2)",
    "pareto(3)": "lomax(3)",
    "power(0.5)": "powerlaw(0.5)",
    "rayleigh(2)": "rayleigh(0, 2)",
    "triangular(1, 2, 5)": "triang(0.25, 1, 4)",
    "vonmises(0, 0)": "uniform(-numpy.pi, 2 * numpy.pi)",
    "vonmises(0, 1.5)": "vonmises(1.5)",
    "vonmises(1, 1e12)": "norm(1, 1e-6)",
    "wald(2, 4)": "invgauss(0.5, 0, 4)",
    "weibull(0.7)": "weibull_min(0.7)",
    "binomial(12, 0.7)": "binom(12, 0.7)",
    "binomial(21, 0.5)": "binom(21, 0.5)",
    "binomial(10**9, 0.2)": "binom(10**9, 0.2)",
    "geometric(0.1)": "geom(0.1)",
    "hypergeometric(9, 4, 8)": "hypergeom(13, 9, 8)",
    "hypergeometric(60, 45, 70)": "hypergeom(105, 60, 70)",
    "logseries(0.9)": "logser(0.9)",
    "negative_binomial(2.5, 0.2)": "nbinom(2.5, 0.2)",
    "poisson(0.3)": "poisson(0.3)",
    "poisson(9.9)": "poisson(9.9)",
    "poisson(10)": "poisson(10)",
    "poisson(1e14)": "norm(1e14, 1e7)",
    "zipf(2.5)": "zipf(2.5)",
    "randint(-3, 4, dtype='int8')": "randint(-3, 4)",
    "randint(3 << 62, dtype='uint64')": "uniform(0, 3 * 2.0**62)",
    "randint(cp.array([2]), 7)": "randint(2, 7)",
    "random_integers(6)": "randint(1, 7)",
    "choice(3, p=[0.25, 0.5, 0.25])": "binom(2, 0.5)",
}


def drawn(call, size):
    return eval(f"cp.random.{call[:-1]}{'' if call.endswith('()') else ', '}size={size})")


def fit(sample, law):
    """A whole number is spread evenly over its step of the distribution function."""
    upper = law.cdf(sample)
    if hasattr(law, "pmf"):
        upper -= law.pmf(sample) * numpy.random.default_rng(0).random(sample.shape)
    return stats.kstest(upper, "uniform").pvalue


@pytest.mark.parametrize("call", LAWS)
def test_distributions_fit(quick, call):
    cp.random.seed(1)
    sample, law = drawn(call, COUNT).get(), eval(f"stats.{LAWS[call]}")
    assert fit(sample, law) > LEAST_P
    assert abs(stats.spearmanr(sample[1:], sample[:-1]).statistic) < 4 / COUNT**0.5
    assert sample.dtype.kind in "iu" or not hasattr(law, "pmf")


def test_a_seed_gives_one_stream_on_every_engine(compiled):
    def draws():
        rng, means = cp.random.default_rng(7), cp.array([[0.5], [9], [400]])
        return [
            each.get()
            for each in (
                *(
                    rng.standard_normal(99),
                    rng.standard_normal(2048, "f")[1:] * 2,
                    rng.random(99, "f"),
                    rng.integers(5, 3 << 40, 99),
                    rng.pareto(2),
                ),
                *(rng.beta(means, 2, (3, 333)), rng.poisson(means, (3, 333)), rng.binomial(50, 0.4, 1500).sum()),
            )
        ]

    with using("never"):
        wanted = draws()
    for found, each in zip(draws(), wanted):
        assert_array_equal(found, each, strict=True)


@pytest.mark.parametrize("dtype", "fd")
def test_neighbouring_normals_are_independent(quick, dtype):
    even, odd = cp.random.default_rng(0).standard_normal((COUNT, 2), dtype).get().T
    assert fit(even**2 + odd**2, stats.chi2(2)) > LEAST_P and fit(odd / even, stats.cauchy()) > LEAST_P
    assert fit(odd, stats.norm()) > LEAST_P and fit(even + odd, stats.norm(0, 2**0.5)) > LEAST_P


def test_draws_fuse_into_their_consumers():
    with using("always"):
        rng = cp.random.default_rng(0)
        fused = frit.explain(rng.gamma(2.0, size=4096) * rng.standard_normal(4096) + rng.poisson(3, 4096))
    assert fused.startswith("1 launch")


def test_seeds_and_states(quick, monkeypatch):
    cp.random.seed(3)
    first, second = cp.random.rand(4), cp.random.rand(4)
    assert (first != second).all() and (cp.random.RandomState(cp.array(3)).rand(4) == first).all()
    twins = copy.deepcopy(cp.random.get_random_state()), pickle.loads(pickle.dumps(cp.random.get_random_state()))
    assert len({float(each.randn()) for each in (*twins, cp.random)}) == 1
    monkeypatch.setenv("CUPY_SEED", "3")
    cp.random.reset_states()
    assert (cp.random.random(4) == first).all()
    cp.random.set_random_state(cp.random.RandomState(3))
    assert (cp.random.sample(4) == first).all()
    bits = cp.random.Philox4x3210(numpy.random.SeedSequence(3))
    assert cp.random.Generator(bits).random() != cp.random.default_rng(bits).random()
    assert cp.random.default_rng().random() != cp.random.default_rng().random()
    assert bits.random_raw(2).dtype == "uint32" and len(cp.random.bytes(5)) == 5


def test_shapes_dtypes_and_edges(quick):
    rng, out = cp.random.default_rng(0), cp.zeros((2, 3), "f")
    assert rng.standard_normal(dtype="f", out=out[:, 1]).shape == (2,) and (out != 0).sum() == 2
    assert rng.gamma(cp.ones((2, 1)), [1, 2, 3]).shape == (2, 3) and rng.beta(1, 2, (0, 3)).shape == (0, 3)
    assert cp.random.normal(cp.ones(3, "f"), dtype="f").dtype == cp.random.weibull(2, 3, "f").dtype == "f"
    assert type(cp.random.randn()) is cp.ndarray and cp.random.randint(0, size=0).shape == (0,)
    assert set(rng.integers(1, size=99, dtype=bool, endpoint=True).tolist()) == {False, True}
    certain = rng.binomial(5, [0, 1]), rng.poisson(0), rng.geometric(1), rng.gamma(0), rng.logseries(0), rng.zipf(1e4)
    assert [each.tolist() for each in certain] == [[0, 5], 0, 1, 0, 1, 1]
    assert rng.hypergeometric([0, 3, 3, 0], [4, 0, 2, 0], [2, 2, 5, 0]).tolist() == [0, 2, 3, 0]


@pytest.mark.parametrize("count", [5, 1000])
def test_permutations(quick, count):
    cp.random.seed(0)
    rows = cp.arange(2 * count).reshape(count, 2)
    cp.random.shuffle(rows)
    for order in (cp.random.permutation(count), cp.random.choice(count, count, replace=False), rows[:, 1] // 2):
        assert sorted(order.tolist()) == list(range(count)) != order.tolist()
    assert (rows[:, 0] + 1 == rows[:, 1]).all()


def test_choices_without_replacement_are_fair(quick):
    cp.random.seed(0)
    pairs = [cp.random.choice(cp.array([10, 20, 30]), 2, replace=False).tolist() for _ in range(300)]
    tally = numpy.unique(pairs, axis=0, return_counts=True)[1]
    assert len(tally) == 6 and stats.chisquare(tally).pvalue > LEAST_P
    firsts = [int(cp.random.choice(3, 2, replace=False, p=[0.8, 0, 0.2])[0]) for _ in range(100)]
    assert 1 not in firsts and stats.binomtest(firsts.count(0), 100, 0.8).pvalue > LEAST_P


def test_distributions_of_vectors(quick):
    cp.random.seed(0)
    shares, counts = (
        cp.random.dirichlet([0.1, 2, 3], COUNT).get(),
        cp.random.multinomial(50, [0.5, 0, 0.3, 0.1, 0], COUNT),
    )
    assert_allclose(shares.sum(1), 1)
    assert fit(shares[:, 1], stats.beta(2, 3.1)) > LEAST_P
    assert (counts.sum(1) == 50).all() and not counts[:, 1].any()
    assert all(fit(counts[:, at].get(), stats.binom(50, p)) > LEAST_P for at, p in ((0, 0.5), (2, 0.3), (4, 0.1)))
    for method in ("cholesky", "eigh", "svd"):
        points = cp.random.multivariate_normal([1, 2], [[2, -1], [-1, 3]], COUNT, method=method).get()
        assert fit(points @ [1, 2], stats.norm(5, 10**0.5)) > LEAST_P


@pytest.mark.parametrize(
    ("call", "error"),
    [
        *((call, ValueError) for call in ("seed(-1)", "rand(-1)", "normal(0, -1)", "beta(0, 1)", "zipf(1)")),
        *(
            (call, ValueError)
            for call in ("binomial(3, 1.5)", "geometric(0)", "poisson(cp.nan)", "triangular(0, 2, 1)")
        ),
        *((call, ValueError) for call in ("randint(3, 3)", "randint(300, dtype='i1')", "hypergeometric(1, 1, 3)")),
        *((call, ValueError) for call in ("choice(2, 3, False)", "choice(0)", "choice(2, 1, p=[0.5, 0.2])")),
        *(
            (call, ValueError)
            for call in ("gamma(cp.array([1, -1]))", "gamma([1, 2], size=1)", "multinomial(1, [2, 1])")
        ),
        ("multivariate_normal([0, 0], [[1, 2], [2, 1]], check_valid='raise')", ValueError),
        ("default_rng().random(3, out=cp.empty(2))", ValueError),
        *((call, TypeError) for call in ("seed(1.5)", "rand(2, dtype=int)", "randint(2, dtype=float)", "normal(1j)")),
        *(
            (call, TypeError)
            for call in ("shuffle([1, 2])", "Generator(0)", "default_rng().random(out=cp.empty(2, 'f'))")
        ),
    ],
)
def test_bad_calls(quick, call, error):
    with pytest.raises(error):
        eval(f"cp.random.{call}")
        frit.synchronize()
