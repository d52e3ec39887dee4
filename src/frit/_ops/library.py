"""Records library calls. One with several results fills a block of bytes, of which each result is a part."""

from collections.abc import Hashable, Sequence
from itertools import accumulate
from typing import Any

from frit import _dtypes as dtypes
from frit._graph.budget import budget
from frit._graph.record import record
from frit._graph.value import Storage, V, Value, locate, stored
from frit._primitives.form import Form, form_of
from frit._primitives.library import Opaque
from frit._primitives.node import Operation, operation_of

_ALIGNMENT = 256


def issue(cls: type[V], op: Operation, operands: Sequence[Any], form: Form | None = None) -> V:
    """`call`, for an operation that the caller has kept."""
    value = record(cls, op, operands, form)
    del operands
    if (node := locate(value)[0]).buffer is None:
        budget.note_library_call(node)
    return value


def call(cls: type[V], primitive: Opaque, operands: Sequence[Any], result: Form, parameter: Hashable = None) -> V:
    """Operands are values, ints and floats. `result` is contiguous in some order of its axes.

    The operation's own result has the axes in that order, since a node is a block in C order.
    """
    kinds = tuple(
        each._form if isinstance(each, Value) else dtypes.float64 if isinstance(each, float) else dtypes.int64
        for each in operands
    )
    block = result if result.contiguous else result.viewed(result.permuted(result.memory_order()).shape)
    return issue(cls, operation_of(primitive, kinds, block, parameter), operands, result)


class Packing:
    """`form` is that of a block with room for values of those forms, and `shifts` has the byte where each starts."""

    def __init__(self, forms: Sequence[Form]) -> None:
        sizes = [-(-form.high * form.dtype.itemsize // _ALIGNMENT) * _ALIGNMENT for form in forms]
        *self.shifts, total = accumulate(sizes, initial=0)
        self.form = form_of(forms[0].device, dtypes.uint8, (total,))


def part(cls: type[V], block: Value, form: Form, shift: int) -> V:
    """What lies `shift` bytes into the block, with a storage of its own."""
    node = locate(block)[0]
    return stored(cls, form, Storage(node, node.nbytes), shift // form.dtype.itemsize, None, True)
