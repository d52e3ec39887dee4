"""What is known of the elements of integer, pointer and mask tiles: enough to tell when an access can be wide."""

from typing import NamedTuple

from frit._compiler import ir

ANY = 1 << 30  # the divisor of zero


class Run(NamedTuple):
    """Along one axis, cut into aligned groups. All three are powers of two. Pointers count elements."""

    contiguity: int = 1  # A group this long counts up by one...
    divisor: int = 1  # ...from a multiple of this.
    constancy: int = 1  # A group this long is all the same.

    def divisor_every(self, length: int) -> int:
        """What divides the first element of each group of that length."""
        return self.divisor if length >= self.contiguity else min(self.divisor, length)


class Pattern(NamedTuple):
    divisor: int  # of every element
    runs: tuple[Run, ...]


def _unknown(value: ir.Value, divisor: int = 1) -> Pattern:
    return Pattern(divisor, (Run(1, divisor),) * len(value.shape))


def _sum(a: Run, b: Run) -> Run:
    length = max(min(a.contiguity, b.constancy), min(a.constancy, b.contiguity))
    return Run(length, min(a.divisor_every(length), b.divisor_every(length)), min(a.constancy, b.constancy))


def _below(a: Run, b: Run) -> Run:
    # A group that counts up from a multiple of its length cannot straddle another multiple of it.
    straddle_free = min(a.contiguity, a.divisor, b.constancy, b.divisor_every(1))
    return Run(constancy=max(straddle_free, min(a.constancy, b.constancy)))


def _viewed(op: ir.Op, source: Pattern) -> Pattern:
    before, after = op.operands[0].shape, op.result.shape
    if op.name == "permute":
        return Pattern(source.divisor, tuple(source.runs[axis] for axis in op.attribute))
    if op.name == "broadcast":
        kept = source.runs or (Run(),) * len(after)
        runs = (
            run if old == new > 1 else Run(1, source.divisor, new)
            for run, old, new in zip(kept, before or (1,) * len(after), after)
        )
        return Pattern(source.divisor, tuple(runs))
    if [extent for extent in before if extent > 1] != [extent for extent in after if extent > 1]:
        return _unknown(op.result, source.divisor)
    long = iter([run for run, extent in zip(source.runs, before) if extent > 1])
    return Pattern(source.divisor, tuple(next(long) if extent > 1 else Run(1, source.divisor) for extent in after))


def _remainder(a: Run, b: Run) -> Run:
    length = min(a.contiguity, a.divisor, b.constancy, b.divisor_every(1))
    return Run(length, min(a.divisor_every(length), b.divisor_every(1)), min(a.constancy, b.constancy))


def _promised(source: Pattern, promise: ir.Promise) -> Pattern:
    runs = []
    for run, divisor, contiguity, constancy in zip(source.runs, *promise):
        length = max(run.contiguity, contiguity)
        runs.append(Run(length, max(run.divisor_every(length), divisor), max(run.constancy, constancy)))
    divisor = (
        max([source.divisor, *(run.divisor_every(1) for run in runs)]) if runs else max(source.divisor, *promise[0])
    )
    return Pattern(divisor, tuple(runs))


def _either(a: Pattern, b: Pattern) -> Pattern:
    """What is known of a tile that may be the one or the other."""
    runs = []
    for x, y in zip(a.runs, b.runs):
        length = min(x.contiguity, y.contiguity)
        runs.append(Run(length, min(x.divisor_every(length), y.divisor_every(length)), min(x.constancy, y.constancy)))
    return Pattern(min(a.divisor, b.divisor), tuple(runs))


def _pattern(op: ir.Op, operands: list[Pattern]) -> Pattern:
    result, name = op.result, op.name.removesuffix("_nowrap")
    if name == "constant" and result.dtype.is_integer:
        return Pattern(min(op.attribute & -op.attribute, ANY) or ANY, ())
    if name == "arange":
        return Pattern(1 if result.size > 1 else ANY, (Run(result.size, ANY),))
    if name in ir.VIEWS:
        return _viewed(op, operands[0])
    if name == "assume":
        return _promised(operands[0], op.attribute)
    if name not in ir.ELEMENTWISE:
        return _unknown(result)
    whole = isinstance(result.type, ir.Pointer) or result.dtype.is_integer
    axes = list(zip(*(operand.runs for operand in operands)))
    least = min(operand.divisor for operand in operands)
    if name in ("add", "offset") and whole:
        return Pattern(least, tuple(_sum(*runs) for runs in axes))
    if name == "sub" and whole:
        return Pattern(least, tuple(_sum(a, Run(1, b.divisor_every(1), b.constancy)) for a, b in axes))
    if name == "rem" and whole:
        return Pattern(least, tuple(_remainder(*runs) for runs in axes))
    if name in ("lt", "le") and op.operands[0].dtype.is_integer:  # `a <= b` is the opposite of `b < a`.
        return Pattern(1, tuple(_below(*(runs if name == "lt" else runs[::-1])) for runs in axes))
    if name == "cast" and whole and op.operands[0].dtype.is_integer and result.dtype.itemsize >= 4:
        return operands[0]
    if name == "bitcast" and isinstance(result.type, ir.Pointer) and isinstance(op.operands[0].type, ir.Pointer):
        before, after = op.operands[0].type.element.itemsize, result.type.element.itemsize
        return operands[0] if before == after else _unknown(result, min(max(least * before // after, 1), ANY))
    if name == "select" and whole and all(run.constancy == n for run, n in zip(operands[0].runs, result.shape)):
        return _either(*operands[1:])
    divisor = min(operands[0].divisor * operands[1].divisor, ANY) if name == "mul" and whole else 1
    return Pattern(divisor, tuple(Run(1, divisor, min(run.constancy for run in runs)) for runs in axes))


def _find(region: ir.Region, patterns: dict[ir.Value, Pattern]) -> None:
    for op in region.ops:
        if op.name in ("for", "while"):
            _find_in_loop(op, patterns)
        elif op.regions:
            for nested in op.regions:
                patterns.update({param: _unknown(param) for param in nested.params})
                _find(nested, patterns)
            for result, *sides in zip(op.results, *(nested.yields for nested in op.regions)):
                patterns[result] = _either(*(patterns[side] for side in sides)) if op.name == "if" else _unknown(result)
        elif op.results:
            patterns[op.result] = _pattern(op, [patterns[operand] for operand in op.operands])


def _find_in_loop(op: ir.Op, patterns: dict[ir.Value, Pattern]) -> None:
    """Goes round until what is known of the carried values holds after a turn as it did before."""
    counted = op.name == "for"
    carried = [patterns[first] for first in op.operands[3 * counted :]]
    if counted:
        start, _, step = (patterns[bound].divisor for bound in op.operands[:3])
        patterns[op.regions[0].params[0]] = Pattern(min(start, step), ())
    while True:
        for region in op.regions:
            patterns.update(zip(region.params[counted:], carried))
            _find(region, patterns)
        after = [_either(before, patterns[new]) for before, new in zip(carried, op.regions[-1].yields)]
        if after == carried:
            break
        carried = after
    patterns.update(zip(op.results, carried))


def find_patterns(kernel: ir.Kernel) -> dict[ir.Value, Pattern]:
    patterns = {}
    for param in kernel.body.params:
        unit = param.type.element.itemsize if isinstance(param.type, ir.Pointer) else 1
        patterns[param] = Pattern(max(kernel.divisors.get(param, 1) // unit, 1), ())
    _find(kernel.body, patterns)
    return patterns


def shifted_alike(shift: ir.Op, patterns: dict[ir.Value, Pattern]) -> int:
    """The length of the aligned groups, along the last axis, whose elements a right shift makes the same."""
    source, count = shift.operands
    while count.op is not None and count.op.name in ir.VIEWS:
        count = count.op.operands[0]
    if count.op is None or count.op.name != "constant" or source not in patterns:
        return 1
    run = patterns[source].runs[-1]
    return min(run.contiguity, run.divisor, shift.result.shape[-1], 1 << (count.op.attribute & 31))


def recomputable(kernel: ir.Kernel) -> set[ir.Value]:
    """The tiles made from `arange` and single values alone. Emitters compute their elements wherever one is needed."""
    found: set[ir.Value] = set()
    for op in kernel.body.walk():
        pure = op.name == "arange" or op.name in ir.VIEWS or op.name in ir.ELEMENTWISE
        if pure and op.result.size > 1 and all(operand.size == 1 or operand in found for operand in op.operands):
            found.add(op.result)
    return found
