"""Random nests of branches, loops and returns give what Python gives when it runs the same source on NumPy."""

import random
import runpy
from types import SimpleNamespace

import numpy
import pytest
from numpy.testing import assert_array_equal
from triton_language.running import blank, run

import frit.triton as triton
import frit.triton.language as tl

PROGRAMS = 6
SCALARS, TILES = ("a", "b", "c"), ("s", "t")
TEMPLATE = """
@jit
def replace(pointers, tile):
    tl.debug_barrier()
    tl.store(pointers, tile)
    tl.debug_barrier()

@jit
def work(a, memory, FLAG):
    b = a * 3
    c = 1
    i = tl.arange(0, 64)
    s = i
    t = tl.load(memory + i)
{body}
    return a + b + c, s + t

@jit
def kernel(out):
    memory = out + 64 * tl.program_id(0)
    scalar, tile = work(tl.program_id(0), memory, True)
    replace(memory + tl.arange(0, 64), tl.load(memory + tl.arange(0, 64)) + tile + scalar)
"""


class Writer(random.Random):
    def scalar(self):
        x, y = self.choices(SCALARS, k=2)
        summed = f"tl.sum({self.choice(TILES)} & 3)"
        chosen = f"({x} if {y} & 1 else {self.randrange(9)})"
        return self.choice([x, str(self.randrange(4)), f"({x} + {y})", f"min({x}, {y} + 1)", summed, chosen])

    def tile(self):
        x, y = self.choices(TILES, k=2)
        loaded = "tl.load(memory + 63 - i)"
        return self.choice([x, f"{x} + {self.scalar()}", f"{x} * 3 ^ {y}", f"tl.where({x} > {y}, {x}, i)", loaded])

    def test(self):
        bit = f"{self.scalar()} & {self.choice((1, 2))}"
        return self.choice([bit, bit, f"{self.scalar()} < {self.scalar()}", "FLAG", "not FLAG"])

    def statement(self, depth, in_loop):
        kind = self.choice(["plain"] * 3 + ["if", "if", "for", "while", "unrolled"] * (depth < 3))
        if kind == "plain":
            assignments = [f"{self.choice(SCALARS)} = {self.scalar()} & 255", f"{self.choice(TILES)} = {self.tile()}"]
            return [
                self.choice([*assignments * 2, "a, b = b, a", "s, t = t, s", f"replace(memory + i, {self.tile()})"])
            ]
        body = self.block(depth + 1, in_loop or kind in ("for", "while"))
        if kind == "if":
            leaves = [] if in_loop or self.random() < 0.7 else [f"    return {self.scalar()}, {self.tile()}"]
            otherwise = ["else:", *self.block(depth + 1, in_loop)] if self.random() < 0.5 else []
            return [f"if {self.test()}:", *body, *leaves, *otherwise]
        counter = f"k{depth}"
        if kind == "while":
            return [f"{counter} = {self.scalar()} & 3", f"while {counter} > 0:", *body, f"    {counter} -= 1"]
        bounds = self.choice([f"{self.scalar()} & 3", f"{self.scalar()} & 7, 0, -3"])
        turns = f"range({bounds})" if kind == "for" else "tl.static_range(2)"
        return [f"for {counter} in {turns}:", *body, f"    c += {counter}"]

    def block(self, depth, in_loop):
        count = self.randint(1, 3) if depth else 5
        return [f"    {line}" for _ in range(count) for line in self.statement(depth, in_loop)]


def in_python(file):
    out = blank(64 * PROGRAMS, "int32")
    for number in range(PROGRAMS):
        language = SimpleNamespace(
            program_id=lambda axis, number=number: number,
            arange=lambda start, end: numpy.arange(start, end, dtype="int32"),
            load=out.take,
            store=out.put,
            sum=lambda tile: int(tile.sum()),
            where=numpy.where,
            static_range=range,
            debug_barrier=lambda: None,
        )
        runpy.run_path(file, {"jit": lambda function: function, "tl": language})["kernel"](0)
    return out


@pytest.mark.parametrize("seed", range(12))
def test_random_control_flow(compiled, tmp_path, seed):
    file = tmp_path / "program.py"
    file.write_text(TEMPLATE.format(body="\n".join(Writer(seed).block(0, in_loop=False))))
    kernel = runpy.run_path(str(file), {"jit": triton.jit, "tl": tl})["kernel"]
    (out,) = run(kernel, PROGRAMS, blank(64 * PROGRAMS, "int32"), num_warps=1 << seed % 3)
    assert_array_equal(out, in_python(str(file)), err_msg=file.read_text())
