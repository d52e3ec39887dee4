"""Random kernels against NumPy, which does each operation for the whole tile before the next.

They mix what the C emitter reorders and merges: overlapping loads and stores, bounds, reductions, loops and branches.
Every number is a small integer in a float64, so any order of summation gives the same result.
"""

import random

import numpy
import pytest
from tile_ir import INT, run

from frit._compiler import ir

SHAPES = [(512,), (1024,), (64,), (16, 16), (2, 512)]
MEMORY = 4096


class OnNumpy:
    def __init__(self, memory):
        self.memory = memory

    def lanes(self, shape, axis):
        return numpy.arange(shape[axis]).reshape([-1 if a == axis else 1 for a in range(len(shape))])

    def wrapped(self, numbers, period):
        return numbers % period

    def load(self, offsets, mask, other):
        return numpy.where(mask, self.memory[offsets], other)

    def store(self, offsets, mask, tile):
        offsets, mask, tile = numpy.broadcast_arrays(offsets, mask, tile)
        self.memory[offsets[mask]] = tile[mask]

    def add_atomically(self, offsets, mask, tile):
        old = self.load(offsets, mask, 0)
        self.store(offsets, mask, old + tile)
        return old

    def reduce(self, name, tile, axis):
        return getattr(numpy, name).reduce(tile, axis, keepdims=True)

    def small(self, tile):
        return tile - numpy.floor(tile / 64) * 64

    def dot(self, left, right, total):
        return left @ right + total

    def loop(self, turns, carried, turn):
        for counter in range(turns):
            carried = turn(counter, carried)
        return carried

    def branch(self, condition, then, otherwise):
        return then() if condition else otherwise()

    where, transposed = staticmethod(numpy.where), staticmethod(numpy.transpose)


class OnBuilder:
    def __init__(self, builder, memory):
        self.builder, self.memory, self.branch = builder, memory, builder.branch

    def lanes(self, shape, axis):
        return self.builder.arange(shape[axis], INT).reshape(tuple(n if a == axis else 1 for a, n in enumerate(shape)))

    def wrapped(self, numbers, period):
        return numbers.call("rem", period)

    def load(self, offsets, mask, other):
        return self.builder.load(self.memory.offset(offsets), mask, other)

    def store(self, offsets, mask, tile):
        self.builder.store(self.memory.offset(offsets), tile, mask)

    def add_atomically(self, offsets, mask, tile):
        return self.builder.atomic(ir.Atomic("add"), self.memory.offset(offsets), tile, mask)

    def reduce(self, name, tile, axis):
        return self.builder.reduce([tile], axis, lambda a, b: [a[0].call(name, b[0])])[0]

    def small(self, tile):
        return tile - (tile / 64).call("floor") * 64

    def dot(self, left, right, total):
        return self.builder.dot(left, right, total, "float64")

    def loop(self, turns, carried, turn):
        return self.builder.loop(self.builder.constant(0, INT), turns, 1, carried, turn)

    def where(self, mask, yes, no):
        return mask.where(yes, no)

    def transposed(self, tile):
        return tile.permute((1, 0))


class Program:
    """Makes the same choices on either backend. `limits` are numbers that the kernel learns only at run time."""

    def __init__(self, on, shape, limits):
        self.on, self.shape, self.limits = on, shape, limits
        self.lanes = [on.lanes(shape, axis) for axis in range(len(shape))]
        self.is_square = shape == (16, 16)

    def place(self, rng, shift):
        """Offsets that are all different."""
        *rows, columns = self.lanes
        if rng.random() < 0.2:
            columns = self.on.wrapped(columns + rng.choice([0, 3]), self.shape[-1])
        if rows and self.is_square and rng.random() < 0.3:
            rows, columns = [columns], rows[0]
        return sum((row * self.shape[-1] for row in rows), columns + (shift + rng.choice([0, 0, 1, 40, 1024, 2048])))

    def mask(self, rng):
        first, *others = (lanes < rng.choice(self.limits) for lanes in self.lanes[::-1])
        return first & others[0] if others and rng.random() < 0.5 else first

    def step(self, rng, tiles, shift, depth):
        """Some new tiles."""
        on, (a, b, c) = self.on, (rng.choice(tiles[-4:]) for _ in range(3))
        kind = rng.choice(["load", "load", "store", "sum", "product", "select", "reduce", "reduce", "rare"])
        if kind == "rare":
            kind = rng.choice(
                ["atomic", *["loop", "loop", "branch"] * (depth < 2), *["dot", "turn"] * 2 * self.is_square]
            )
        if kind == "load":
            return [on.load(self.place(rng, shift), self.mask(rng), rng.choice([0, 3]))]
        if kind == "store":
            on.store(self.place(rng, shift), self.mask(rng), a)
            return []
        if kind == "atomic":
            return [on.add_atomically(self.place(rng, shift), self.mask(rng), a)]
        if kind == "reduce":
            return [b - on.small(on.reduce(rng.choice(["add", "fmax"]), a, rng.randrange(len(self.shape))))]
        if kind in ("loop", "branch"):
            return self.control(kind, rng, tiles, shift, depth + 1)
        simple = {
            "sum": lambda: a + b,
            "product": lambda: on.small(a * b - c),
            "select": lambda: on.where(self.mask(rng), a, b),
            "dot": lambda: on.dot(on.small(a), on.small(b), c),
            "turn": lambda: on.transposed(a),
        }
        return [simple[kind]()]

    def control(self, kind, rng, tiles, shift, depth):
        seeds = rng.random(), rng.random()

        def block(seed, tiles, shift):
            inner = random.Random(seed)
            return inner.choices(self.steps(inner, tiles, shift, depth, 5)[-5:], k=2)

        if kind == "branch":
            condition = rng.choice(self.limits) < 100
            return self.on.branch(condition, *(lambda seed=seed: block(seed, tiles, shift) for seed in seeds))
        return self.on.loop(3, tiles[-2:], lambda turn, carried: block(seeds[0], [*tiles[:-2], *carried], shift + turn))

    def steps(self, rng, tiles, shift, depth, count):
        for _ in range(count):
            tiles = [*tiles, *self.step(rng, tiles, shift, depth)]
        return tiles

    def run(self, seed):
        rng = random.Random(seed)
        first = [self.on.load(self.place(rng, 0), self.mask(rng), 1) for _ in range(2)]
        *_, a, b, c = self.steps(rng, 2 * first, 0, 0, 16)
        self.on.store(self.place(rng, 0), self.lanes[-1] >= 0, a + b + c)


@pytest.mark.parametrize("seed", range(15))
def test_a_random_kernel_does_what_numpy_does(seed):
    rng, shape = numpy.random.default_rng(seed), SHAPES[seed % len(SHAPES)]
    memory = rng.integers(-9, 10, MEMORY).astype("float64")
    limits = numpy.array([rng.integers(shape[-1]), shape[-1] - rng.choice([0, 1, 32])], "int32")

    def write(builder, data, numbers):
        loaded = [builder.load(numbers.offset(builder.constant(place, INT))) for place in range(len(limits))]
        Program(OnBuilder(builder, data), shape, loaded).run(seed)

    expected = memory.copy()
    Program(OnNumpy(expected), shape, limits.tolist()).run(seed)
    numpy.testing.assert_array_equal(run("always", write, memory, limits)[0], expected)
