"""Records a factorisation, with its operands laid out as the device's library wants them."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod

from frit import _dtypes as dtypes
from frit._graph.value import V, Value
from frit._ops.elementwise import RULES_KEPT, copy, full, laid_out
from frit._ops.library import Packing, call, part
from frit._primitives.calls.factorizations import Factorization, Parts
from frit._primitives.form import Form, form_of
from frit._runtime.algebra import Problem


def _by_columns(rank: int) -> list[int]:
    return [*range(rank - 2), rank - 1, rank - 2]


@lru_cache(RULES_KEPT)
def _parts(primitive: Factorization, form: Form, columns: int, upper: bool) -> tuple[Parts, Form]:
    device, stack, (m, n) = form.device, form.shape[:-2], form.shape[-2:]
    problem = Problem(primitive.name, form.dtype, prod(stack), m, n, columns, upper)
    forms = [
        laid_out(device, dtype, stack + shape, _by_columns(len(form.shape)))
        if len(shape) == 2 and not device.is_host
        else form_of(device, dtype, stack + shape)
        for dtype, shape in [*primitive.results(problem), (dtypes.int32, ())]
    ]
    packing = Packing(forms)
    return Parts(problem, tuple(forms), tuple(packing.shifts)), packing.form


def factorized(
    primitive: Factorization, a: V, others: Sequence[Value] = (), columns: int = 0, upper: bool = False
) -> list[V]:
    """The results and then the status, none of them on the tape. If an operand is empty, they are all zeros."""
    form = a._form
    operands: list[Value] = [a, *others]
    parts, block_form = _parts(primitive, form, columns, upper)
    if not all(each._form.size for each in operands):
        return [full(a._cls, each, 0) for each in parts.forms]
    if not form.device.is_host:
        operands = [copy(each, order=_by_columns(len(form.shape))) for each in operands]
    block = call(Value, primitive, operands, block_form, parts)
    return [
        part(a._cls, block, each, shift) if each.size else full(a._cls, each, 0)
        for each, shift in zip(parts.forms, parts.shifts)
    ]


def by_rows(value: V) -> V:
    """A result as it is handed out: in C order, and holding on to no other."""
    return copy(value, order=range(len(value._form.shape)))
