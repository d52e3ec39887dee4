"""frit's own arrays as the arguments of kernels."""

from functools import cache
from types import SimpleNamespace

from frit._graph.value import Value, is_lent, is_writable, locate
from frit._launch.arrays import ALIGNMENT, Array, Span, element_of
from frit._ops.autograd.tape import is_tracked, tape
from frit._runtime.device import Buffer


@cache
def _engine() -> SimpleNamespace:
    """Imported on first use, since a program that has no such arrays does without it."""
    from frit._graph.evaluate import evaluate
    from frit._graph.write import own_buffer

    return SimpleNamespace(evaluate=evaluate, own_buffer=own_buffer)


class OwnArray(Array):
    """It holds neither the node nor the buffer, since a write goes in place only when nothing else does."""

    def __init__(self, value: Value) -> None:
        form = value._form
        if tape.watched and hasattr(value, "_door") and is_tracked(value):
            raise TypeError("frit.grad has no derivative for a kernel; a torch.autograd.Function can give it one")
        self._value, self.element, self.place = value, element_of(form.dtype), form.device.name
        self.writable, self.is_lent = is_writable(value), not form.device.is_host and is_lent(value)
        if locate(value)[0].buffer is None:
            _engine().evaluate([value])

    def _locate(self) -> tuple[Buffer, int]:
        """The buffer, and the byte at which the array starts."""
        node, offset = locate(self._value)
        assert node.buffer is not None
        return node.buffer, offset * self._value._form.dtype.itemsize

    @property
    def address(self) -> int:  # type: ignore[override]
        buffer, start = self._locate()
        return buffer.address + start

    def is_aligned(self) -> bool:
        """Also after a move to another buffer."""
        buffer, start = self._locate()
        return (buffer.address | start) % ALIGNMENT == 0

    def claim(self) -> None:
        _engine().own_buffer(self._value)

    def span(self) -> Span:
        form, address = self._value._form, self.address
        return address + form.low * form.dtype.itemsize, address + form.high * form.dtype.itemsize
