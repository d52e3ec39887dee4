"""Both of NumPy's random interfaces give NumPy's own streams."""

import numpy as np
from numpy.random import default_rng
from scipy import stats

np.random.seed(5)
print(np.random.rand(3), np.random.randn(2, 2), np.random.randint(0, 10, 5), np.random.random(), sep="\n")
deck = np.arange(10) * 2
before = deck + 1
np.random.shuffle(deck)
print(deck, before, np.random.permutation(deck), np.random.choice(deck, 3, replace=False))
odds = np.arange(1, 5) / 10
print(np.random.choice(4, 6, p=odds), np.random.normal(np.arange(3) * 10, odds[:3]), np.random.binomial(10, odds))
print(stats.norm.rvs(size=2), np.random.rand())  # SciPy draws from the same global stream.
state = np.random.get_state()
first = np.random.uniform(size=2)
np.random.set_state(state)
print(first == np.random.uniform(size=2), np.random.RandomState(7).poisson(3.0, 4))

rng = default_rng(6)
print(rng.random(3), rng.integers(1, 7, (2, 3)), rng.standard_normal(2, dtype=np.float32), rng.integers(9), sep="\n")
table = np.arange(12).reshape(4, 3) + 1
rng.shuffle(table)
rng.shuffle(table[0])
print(table, rng.permuted(table, axis=1), rng.choice(table, 2), table[rng.permutation(4)[:2]], sep="\n")
filled = np.empty(3)
rng.random(out=filled)
print(filled * 2, rng.multinomial(20, odds), np.round(rng.multivariate_normal(np.zeros(2), np.eye(2) * 4), 8))
print(isinstance(rng, np.random.Generator), stats.expon.rvs(size=2, random_state=rng), rng.random())
print([default_rng(seed).integers(100) for seed in np.random.SeedSequence(1).spawn(2)], rng.spawn(1)[0].random())
print(np.random.Generator(np.random.Philox(8)).random(2), default_rng(np.arange(3) + 1).random())

points = rng.random((200_000, 2))
walks = np.cumsum(rng.choice([-1, 1], (50, 400)), axis=1)
print(4 * np.mean((points**2).sum(axis=1) < 1), np.abs(walks).max(), walks[:, -1].mean())
