"""Writes random array programs.

Each statement is tried under NumPy as it is written, and is kept only if it works and has one right result. Arrays of
the door are named v0, v1, ..., and arrays of the host h0, h1, ...
"""

from itertools import count
from math import prod

import numpy as np
from engine.operands import DTYPES, NUMBERS, Operands
from engine.running import Ambiguous, Oracle, Statement

UNARY = (
    "negative",
    "absolute",
    "square",
    "sqrt",
    "floor",
    "rint",
    "sign",
    "invert",
    "logical_not",
    "isnan",
    "conjugate",
)
OPERATORS = {
    "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "floor_divide": "//", "remainder": "%",
    "bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^", "left_shift": "<<", "right_shift": ">>",
}  # fmt: skip
BINARY = (
    *OPERATORS,
    *("add", "subtract", "multiply") * 4,
    *("maximum", "minimum", "fmax", "less", "greater_equal", "equal", "not_equal", "logical_and", "logical_xor"),
)
TRANSCENDENTAL = ("exp", "log", "tanh", "sin", "arctan")
EXACT_FOR_COMPLEX = ("add", "subtract", "negative", "conjugate", "equal", "not_equal", "isnan", "logical_not")
MOST_IF_EMPTY = 1 << 24  # elements in an array's other axes: reducing the empty one makes that many
# What NumPy, or a choice among none, says of a statement that makes no sense.
NONSENSE = (Ambiguous, TypeError, ValueError, IndexError, OverflowError, NameError, ZeroDivisionError)


class Writer(Operands):
    """`shares` says whether exports share memory, and `borrows` whether `asarray` of a host array does."""

    def __init__(self, random, most_elements, shares, borrows):
        super().__init__(random, most_elements)
        self.borrows, self.numbers = borrows, count()
        self.kinds = {
            self.create: 3, self.unary: 4, self.binary: 16, self.outer: 3, self.select: 2, self.transcendental: 1,
            self.cast: 3, self.alias: 6, self.reinterpret: 1, self.copy: 2, self.reduce: 9, self.normalise: 5,
            self.scan: 3, self.gather: 4, self.join: 2, self.matmul: 2,
            self.assign: 4, self.update: 4, self.output: 2, self.stencil: 2, self.shuffle: 2, self.scatter: 3,
            self.drop: 8, self.read: 3, self.repeat: 1, self.exchange: 4 * shares,
        }  # fmt: skip
        # Each program leaves out some kinds, so that the rest meet more often.
        self.kinds.update(dict.fromkeys(random.sample(list(self.kinds), random.randrange(14)), 0))

    def write(self, length):
        while not self.oracle.arrays("v"):
            self.attempt(self.create)
        for kind in self.random.choices(list(self.kinds), list(self.kinds.values()), k=length):
            any(self.attempt(kind) for _ in range(3))
        while self.chance(0.6):
            self.attempt(self.drop)
        names = list(self.oracle.arrays())
        self.random.shuffle(names)
        self.add(self.random.choice((f"frit.eval({', '.join(names)})", "frit.synchronize()", "pass")))
        for name in names:
            self.add(f"see({name})")
        return self.oracle.statements

    def attempt(self, kind):
        kept = list(self.oracle.statements)
        try:
            kind()
        except NONSENSE:
            if self.oracle.begun > len(kept):
                self.oracle = Oracle(kept)
            return False
        return True

    def add(self, text, condition="True"):
        self.oracle.run(Statement(text, condition))

    def value(self, text):
        return np.asarray(self.oracle.evaluate(text))

    def bind(self, expression, condition="True"):
        if not self.oracle.evaluate(condition) or (result := self.value(expression)).size > self.most_elements:
            raise Ambiguous
        if prod(filter(None, result.shape)) > MOST_IF_EMPTY:
            raise Ambiguous
        name = self.name() if self.oracle.arrays("v") and self.chance(0.4) else f"v{next(self.numbers)}"
        self.add(f"{name} = {expression}" if result.ndim else f"{name} = xp.asarray({expression})", condition)
        return name

    def condition(self, ufunc, *operands):
        listed = ", ".join(operands)
        if ufunc not in EXACT_FOR_COMPLEX and any(self.value(text).dtype.kind == "c" for text in operands):
            return f"contracts_exactly({listed}, numpy.multiply)" if ufunc == "multiply" else "False"
        return f"has_one_zero({listed})" if ufunc in ("maximum", "minimum", "fmax") else "True"

    def create(self):
        shape, dtype = self.shape(), self.dtype()
        options = (
            *[f"xp.array({self.data(shape, dtype)})"] * 4,
            f"xp.array({self.data(shape, dtype)}, order='F')",
            f"xp.full({shape}, {self.random.randrange(3)}, {dtype!r})",
            f"(xp.arange({prod(shape)}) % 7).astype({dtype!r}).reshape({shape})",
        )
        self.bind(self.random.choice(options))

    def unary(self):
        ufunc, a = self.random.choice(UNARY), self.array()
        self.bind(f"xp.{ufunc}({a})", self.condition(ufunc, a))

    def binary(self):
        ufunc, a = self.random.choice(BINARY), self.array()
        a, b = self.random.sample([a, self.partner(self.value(a).shape)], 2)
        text = f"{a} {OPERATORS[ufunc]} {b}" if ufunc in OPERATORS else f"xp.{ufunc}({a}, {b})"
        self.bind(text, self.condition(ufunc, a, b))

    def outer(self):
        a, b = self.array(), self.array()
        if self.value(a).ndim > 3 or self.value(a).size * len(self.value(b)) > self.most_elements:
            raise Ambiguous
        rest = self.value(a).shape[1:]
        self.bind(f"{a}[:, None] - {self.fitting((len(self.value(b)), *rest))}[None]")

    def select(self):
        a = self.array()
        shape = self.value(a).shape
        self.bind(f"xp.where({self.mask(shape, True)}, {a}, {self.fitting(shape)})")

    def transcendental(self):
        a = self.array()
        self.add(
            f"v{next(self.numbers)} = approximately(xp.{self.random.choice(TRANSCENDENTAL)}, {a})",
            f"{a}.dtype.kind == 'f'",
        )

    def cast(self):
        a, dtype = self.array(), self.dtype()
        self.bind(f"{a}.astype({dtype!r})", f"fits({a}, {dtype!r})")

    def alias(self):
        a = self.array()
        shape = (self.random.choice(self.extents), *self.value(a).shape)
        others = (f"xp.broadcast_to({a}, {shape[-4:]})", f"{a}.diagonal()[...]", f"{a}.real", f"{a}.ravel()")
        self.bind(self.view(a) if self.chance(0.8) else self.random.choice(others))

    def reinterpret(self):
        a, dtype = self.array(), self.random.choice(DTYPES[1:])
        self.bind(f"{a}.view({dtype!r})", f"{a}.dtype != bool and {a}.size and {a}.view({dtype!r}).flags.aligned")

    def copy(self):
        self.bind(f"{self.array()}.copy({self.random.choice('CFK')!r})")

    def _fold(self, a, keepdims):
        """An expression and its condition."""
        rank = self.value(a).ndim
        axis = self.random.choice((None, -1, -1, 0, self.random.randrange(rank), self.axes(rank), self.axes(rank)))
        plain = f"{a}.dtype.kind != 'c'"
        conditions = {
            "sum": f"sums_exactly({a}, {axis}) and has_one_zero({a})",
            "prod": f"multiplies_exactly({a}, {axis})",
            **dict.fromkeys(("max", "min"), f"{plain} and has_one_zero({a})"),
            **dict.fromkeys(("argmax", "argmin", "any", "all"), plain),
        }
        name = self.random.choice([*conditions, "sum", "sum", "sum", "max"])
        return f"{a}.{name}(axis={axis}, keepdims={keepdims})", conditions[name]

    def reduce(self):
        self.bind(*self._fold(self.array(), self.chance(0.4)))

    def normalise(self):
        a = self.array()
        fold, condition = self._fold(a, True)
        self.bind(f"{self.fitting(self.value(a).shape) if self.chance(0.3) else a} - {fold}", condition)

    def scan(self):
        a = self.array()
        axis = self.random.randrange(self.value(a).ndim)
        options = (
            (f"{a}.cumsum({axis})", f"sums_exactly({a}, {axis})"),
            (f"{a}.cumsum()", f"sums_exactly({a})"),
            (f"{a}.cumprod({axis})", f"multiplies_exactly({a}, {axis})"),
            (f"xp.maximum.accumulate({a}, {axis})", f"{a}.dtype.kind != 'c' and has_one_zero({a})"),
        )
        self.bind(*self.random.choice(options))

    def _selection(self, a):
        shape = self.value(a).shape
        if prod(shape) * max(self.extents) ** 2 > 1000 * self.most_elements:
            raise Ambiguous
        return self.advanced_key(shape)

    def gather(self):
        a = self.array()
        self.bind(f"{a}[{self._selection(a)}].copy()" if self.chance(0.2) else f"{a}[{self._selection(a)}]")

    def join(self):
        a = self.array()
        shape = self.value(a).shape
        pieces = ", ".join([a, *(self.fitting(shape, False) for _ in range(self.random.randint(1, 2)))])
        function = self.random.choice(("concatenate", "stack")[: 1 + (len(shape) < 4)])
        self.bind(f"xp.{function}([{pieces}], {self.random.randrange(len(shape))})")

    def matmul(self):
        a = self.array()
        shape, columns = self.value(a).shape, self.random.choice(self.extents)
        if prod(shape) * columns > 10 * self.most_elements:
            raise Ambiguous
        b = self.fitting(
            self.random.choice((shape[-1:], (shape[-1], columns), (*shape[:-2], shape[-1], columns))), False
        )
        self.bind(f"{a} @ {b} + False", f"contracts_exactly({a}, {b})")  # The sum gives each zero one sign.

    def _target(self):
        name = self.name()
        return name, self.key(self.value(name).shape) if self.chance(0.7) else "..."

    def assign(self):
        name, key = self._target()
        b = self.partner(self.value(f"{name}[{key}]").shape)
        self.add(f"{name}[{key}] = {b if b in NUMBERS else f'apart({b})'}", f"fits({b}, {name}.dtype)")

    def update(self):
        name, key = self._target()
        a, ufunc = name if key == "..." else f"{name}[{key}]", self.random.choice([*OPERATORS, *["add"] * 8])
        b = self.partner(self.value(a).shape)
        self.add(f"{a} {OPERATORS[ufunc]}= {b}", self.condition(ufunc, a, b))

    def output(self):
        ufunc, out = self.random.choice(BINARY), "{}[{}]".format(*self._target())
        shape = self.value(out).shape
        a, b = self.fitting(shape), self.partner(shape)
        self.add(f"xp.{ufunc}({a}, {b}, out={out})", self.condition(ufunc, a, b))

    def stencil(self):
        name = self.name()
        shape = self.value(name).shape
        lengths = [max(extent - self.random.randrange(3), 0) for extent in shape]
        out, a, b = (f"{name}[{', '.join([*map(self.window, shape, lengths), '...'])}]" for _ in range(3))
        self.add(f"{out} = {a} + {b}")

    def shuffle(self):
        name, key = self._target()
        shape = self.value(f"{name}[{key}]").shape
        positions = self.positions(shape, self.value(name).size)
        self.add(f"{name}[{key}] = {name}.reshape(-1)[{positions}]")

    def scatter(self):
        name, key = self._target()
        a = f"{name}[{key}]"
        key = self._selection(a)
        chosen = self.value(f"{a}[{key}]")
        if chosen.size > self.most_elements:
            raise Ambiguous
        b = (self.chance(0.4) and self.cut(name, chosen.shape, True)) or self.partner(chosen.shape)
        source, dtype = b if b in NUMBERS else f"apart({b})", chosen.dtype
        options = [(f"{a}[{key}] = {source}", f"fits({b}, {a}.dtype)")] * 3 + [(f"{a}[{key}] += {source}", "True")]
        if dtype.kind in "iu" and np.result_type(dtype, self.value(b).dtype) == dtype:
            options.append((f"xp.add.at({a}, numpy.s_[{key}], {source})", f"{a}.flags.writeable"))
        self.add(*self.random.choice(options))

    def drop(self):
        self.add(f"del {self.random.choice(list(self.oracle.arrays('v'))[:-1])}")

    def read(self):
        options = (f"see({self.array()})", f"frit.eval({self.name()}, {self.name()})", "frit.synchronize()")
        self.add(self.random.choice(options))

    def repeat(self):
        """A loop, so that plans are used again."""
        for statement in self.oracle.statements[-self.random.randint(1, 6) :] * self.random.randint(1, 4):
            if sum(array.size for array in self.oracle.arrays().values()) > 20 * self.most_elements:
                raise Ambiguous
            self.oracle.run(statement)
            if any(array.size > self.most_elements for array in self.oracle.arrays().values()):
                raise Ambiguous

    def exchange(self):
        if not self.oracle.arrays("h") or self.chance(0.2):
            number = next(self.numbers)
            if self.borrows and self.chance(0.3):
                self.add(f"h{number} = {self.data(self.shape())}; v{number} = xp.asarray(h{number})")
            else:
                self.add(f"h{number} = numpy.asarray({self.array()})")
            return
        name = self.name("h")
        write = f"{name}[{self.key(self.value(name).shape)}] = {self.random.randrange(5)}"
        self.add(self.random.choice((write, write, write, f"see({name})", f"del {name}")))
