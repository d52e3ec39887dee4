"""Random draws. Each takes its place in a stream when it is recorded, so when it is computed makes no difference."""

from functools import lru_cache

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.record import record
from frit._graph.value import V
from frit._kernels.attention_dropout import seed_of
from frit._ops.elementwise import RULES_KEPT, compute_in
from frit._primitives.composite import COMPOSITE, Argument, Inner, Template
from frit._primitives.elementwise import Elementwise
from frit._primitives.form import Form, Shape, form_of
from frit._primitives.movement import IOTA
from frit._primitives.node import Operation, operation_of
from frit._primitives.random import BITS, NORMAL, UNIFORM
from frit._runtime.device import Device, lock

_INDEX = dtypes.int64


class Stream:
    """`counter` is how many draws it has given. Streams with one seed and different `salt` are unrelated."""

    def __init__(self, seed: int, salt: int = 0) -> None:
        self._salt = salt
        self.restart(seed)

    def restart(self, seed: int, counter: int = 0) -> None:
        with lock:
            self.seed, self.counter, self._stirred = seed, counter, seed_of(seed, self._salt)

    def take(self) -> tuple[int, int]:
        """A seed and a counter, both below 2 ** 63, that no other call gets."""
        with lock:
            self.counter += 1
            return self._stirred, self.counter - 1

    def key(self) -> int:
        """The same, as one key for Philox."""
        return seed_of(*self.take())


@lru_cache(RULES_KEPT)
def _operation(primitive: Elementwise, form: Form) -> Operation:
    """One node, so that the positions are never held or stored."""
    positions = form_of(form.device, _INDEX, form.shape)
    count = operation_of(IOTA, (), positions.viewed((form.size,)))
    draw = operation_of(primitive, (positions, _INDEX), form, (_INDEX, _INDEX))
    return Operation(COMPOSITE, (_INDEX,), form, Template([(count, ()), (draw, (Inner(0, 0), Argument(0)))]))


def _draw(cls: type[V], primitive: Elementwise, stream: Stream, form: Form) -> V:
    return record(cls, _operation(primitive, form), (stream.key(),))


def bits(cls: type[V], stream: Stream, device: Device, shape: Shape) -> V:
    """Any uint64."""
    return _draw(cls, BITS, stream, form_of(device, dtypes.uint64, shape))


def uniform(cls: type[V], stream: Stream, device: Device, shape: Shape, dtype: DType = dtypes.float32) -> V:
    """In [0, 1), contiguous, and in the working type of a real float `dtype`. Draw outside a fused formula."""
    return _draw(cls, UNIFORM[dtype.working], stream, form_of(device, dtype.working, shape))


def normal(cls: type[V], stream: Stream, device: Device, shape: Shape, dtype: DType = dtypes.float32) -> V:
    """The same for the standard normal distribution."""
    return _draw(cls, NORMAL[dtype.working], stream, form_of(device, dtype.working, shape))


def integers(cls: type[V], stream: Stream, device: Device, shape: Shape, low: int, count: int, dtype: DType) -> V:
    """One of the `count` integers from `low` up. Taking a remainder favours some by at most `count` in 2 ** 64."""
    drawn = bits(cls, stream, device, shape)
    if count < 1 << 64:
        drawn = compute_in(dtypes.uint64, "remainder", drawn, count)
    return compute_in(_INDEX, "add", drawn, low, result=dtype)
