"""Random pieces of source text for a program: shapes, keys, views, and operands that fit a given shape."""

from math import prod

from engine.running import Oracle
from engine.support import COMPLEX, FLOATS, INTEGERS

DTYPES = ("bool", *INTEGERS, *FLOATS, *COMPLEX)
# Each range of extents has schedules of its own.
EXTENTS = {(0, 0): 1, (1, 1): 3, (2, 4): 14, (5, 16): 10, (17, 130): 16, (131, 1100): 4, (1101, 9000): 2}
NUMBERS = ("0", "1", "2", "3", "-1", "-2", "100", "0.5", "-1.5", "0.1", "True", "numpy.float32(2.5)", "numpy.int16(3)")


class Operands:
    """A program draws on a few extents and dtypes, so that its arrays often fit each other."""

    def __init__(self, random, most_elements):
        self.random, self.most_elements, self.oracle = random, most_elements, Oracle()
        self.extents = [random.randint(*span) for span in random.choices(list(EXTENTS), list(EXTENTS.values()), k=3)]
        self.dtypes = [random.choice(("float32", "float64", "int32", "int64")), *random.sample(DTYPES, 2)]

    def chance(self, probability):
        return self.random.random() < probability

    def seed(self):
        return self.random.randrange(1000)

    def dtype(self):
        return self.random.choice(self.dtypes if self.chance(0.8) else DTYPES)

    def shape(self):
        shape = self.random.choices(self.extents, k=self.random.choice((0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4)))
        while prod(shape) > self.most_elements:
            shape.pop()
        return tuple(shape)

    def axes(self, rank):
        return tuple(self.random.sample(range(rank), self.random.randint(1, rank)))

    def data(self, shape, dtype=None):
        flavour = self.random.choice(("whole", "whole", "whole", "any", "special"))
        return f"data({self.seed()}, {shape}, {dtype or self.dtype()!r}, {flavour!r})"

    def name(self, prefix="v"):
        """Recent arrays are likelier, which makes for deep graphs."""
        names = list(self.oracle.arrays(prefix))
        return self.random.choices(names, [1.7**age for age in range(len(names))])[0]

    def window(self, extent, length):
        """A slice that takes `length` of `extent` elements."""
        if not length:
            return "0:0"
        step = self.random.choice([step for step in (1, 1, 1, 2, 3) if (length - 1) * step < extent])
        reach = (length - 1) * step
        first = self.random.choice((0, extent - 1 - reach, self.random.randint(0, extent - 1 - reach)))
        if self.chance(0.25):
            return f"{first + reach}:{first - 1 if first else ''}:{-step}"
        return f"{first}:{first + reach + 1}:{step}"

    def key(self, shape):
        items = []
        for extent in shape:
            if self.chance(0.08):
                items.append("None")
            if extent and self.chance(0.15):
                items.append(str(self.random.randrange(-extent, extent)))
            else:
                lengths = (extent, max(extent - 1, 0), max(extent - 2, 0), extent // 2, self.random.randint(0, extent))
                items.append(":" if self.chance(0.35) else self.window(extent, self.random.choice(lengths)))
        return ", ".join([*items, "..."])

    def reshaped(self, shape):
        factors = []
        for extent in shape:
            divisor = self.random.choice([n for n in (1, 2, 3, 4, 5, 7, 8) if extent % n == 0])
            factors += self.random.sample([divisor, extent // divisor], 2) if divisor > 1 else [extent]
        if self.chance(0.3):
            self.random.shuffle(factors)
        while len(factors) > 4 or (len(factors) > 1 and self.chance(0.5)):
            place = self.random.randrange(len(factors) - 1)
            factors[place : place + 2] = [factors[place] * factors[place + 1]]
        return tuple(factors)

    def view(self, text):
        shape = self.oracle.evaluate(text).shape
        options = (
            f"{text}[{self.key(shape)}]",
            f"{text}[{self.key(shape)}]",
            f"{text}.transpose({self.random.sample(range(len(shape)), len(shape))})",
            f"{text}.reshape({self.reshaped(shape)})",
        )
        return self.random.choice(options)

    def array(self):
        text = self.name()
        while self.chance(0.3):
            text = self.view(text)
        return text

    def cut(self, name, shape, broadcasts):
        """A view of the named array that has the shape, or that `broadcasts` to it; None if none is found."""
        have = self.oracle.names[name].shape
        spare, order, items = list(range(len(have))), [], []
        if self.chance(0.3):
            self.random.shuffle(spare)
        for wanted in shape:
            fitting = [axis for axis in spare if have[axis] == wanted] or [a for a in spare if have[a] > wanted]
            if fitting and not (broadcasts and self.chance(0.1)):
                order.append(fitting[0])
                spare.remove(fitting[0])
                items.append(self.window(have[order[-1]], wanted))
            elif broadcasts or wanted == 1:
                items.append("None")
            else:
                return None
        if not all(have[axis] for axis in spare):
            return None
        items += [str(self.random.randrange(have[axis])) for axis in spare]
        moved = "" if order + spare == sorted(order + spare) else f".transpose({order + spare})"
        return f"{name}{moved}[{', '.join([*items, '...'])}]"

    def fitting(self, shape, broadcasts=True, dtype=None):
        """An array, most often one that the program has, with the shape or one that `broadcasts` to it."""
        for _ in range(3):
            name = self.name()
            have = self.oracle.names[name].shape
            agrees = len(have) == len(shape) and all(n == m or (n == 1 and broadcasts) for n, m in zip(have, shape))
            text = name if agrees and self.chance(0.7) else self.cut(name, shape, broadcasts)
            if text and self.chance(0.8):
                return text
        return f"xp.array({self.data(shape, dtype)})"

    def partner(self, shape):
        return self.random.choice(NUMBERS) if self.chance(0.25) else self.fitting(shape)

    def mask(self, shape, broadcasts=False):
        return f"xp.asarray({self.fitting(shape, broadcasts)}.real > {self.random.choice((0, 1))})"

    def positions(self, shape, extent):
        """Indices into that extent, with repeats: known ones, or ones that only a kernel can check.

        They lie in C order, since NumPy writes repeats in the order of memory.
        """
        if self.chance(0.5):
            return f"xp.array(indices({self.seed()}, {shape}, {extent}))"
        text = self.fitting(shape, False, "int32")
        if self.oracle.evaluate(text).dtype.kind not in "iu":
            text = f"xp.array(indices({self.seed()}, {shape}, 1000))"
        return f"xp.asarray({text}.astype('int64', 'C') % {2 * extent} - {extent})"

    def advanced_key(self, shape):
        if self.chance(0.3):
            first = self.random.randrange(len(shape))
            last = self.random.randint(first + 1, len(shape))
            return ", ".join([*":" * first, self.mask(shape[first:last])])
        picked = tuple(self.random.choices([*self.extents, 3], k=self.random.choice((1, 1, 1, 2))))
        axes = self.axes(len(shape))[:2]
        return ", ".join(
            self.positions(picked, extent)
            if axis in axes
            else self.window(extent, self.random.randint(extent // 2, extent))
            for axis, extent in enumerate(shape)
        )
