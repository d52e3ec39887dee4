"""Tensors as text, laid out as PyTorch does it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.value import alias
from frit._ops.access.positions import gather, iota
from frit._primitives.node import Array
from frit._runtime.device import lock
from frit.torch._device import default_place, open_device
from frit.torch._dtype import defaults
from frit.torch._functions.exchange import elements
from frit.torch._tensor import Tensor


@dataclass
class Options:
    precision: int = 4
    threshold: float = 1000  # A tensor with more elements shows only the `edgeitems` at each end of each axis.
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


options = Options()


class _Column:
    """One notation and one width for all the real numbers that are shown."""

    def __init__(self, numbers: Array) -> None:
        self.spec, self.point = "", ""
        if numbers.dtype.kind == "f":
            numbers = numbers[numpy.isfinite(numbers) & (numbers != 0)].astype(float)
            self._choose_notation(numbers)
        self.width = max((len(self._text(number)) for number in numbers.ravel().tolist()), default=1)

    def _choose_notation(self, numbers: Array) -> None:
        is_scientific = options.sci_mode
        if is_scientific is None and numbers.size:
            least, greatest = float(abs(numbers).min()), float(abs(numbers).max())
            is_scientific = greatest / least > 1000 or greatest > 1e8 or least < 1e-4
        if is_scientific and numbers.size:
            self.spec = f".{options.precision}e"
        elif (numbers == numpy.ceil(numbers)).all():
            self.spec, self.point = ".0f", "."
        else:
            self.spec = f".{options.precision}f"

    def _text(self, number: Any) -> str:
        return format(number, self.spec) + (self.point if math.isfinite(number) else "")

    def __call__(self, number: Any) -> str:
        return self._text(number).rjust(self.width)


class _Table:
    """`cut` says for each axis whether its middle has been left out of `shown`."""

    def __init__(self, shown: Array, cut: list[bool]) -> None:
        self.cut, self.real = cut, _Column(shown.real)
        self.imaginary = _Column(shown.imag) if shown.dtype.kind == "c" else None
        self.pitch = self.real.width + 2 + (self.imaginary.width + 1 if self.imaginary else 0)

    def _cell(self, number: Any) -> str:
        if self.imaginary is None:
            return self.real(number)
        part = self.imaginary(number.imag).lstrip()
        return f"{self.real(number.real)}{'' if part[0] == '-' else '+'}{part}j"

    def text(self, data: Any, indent: int, axis: int = 0) -> str:
        inner = len(self.cut) - axis - 1
        if inner < 0:
            return self._cell(data)
        items = [self.text(each, indent + 1, axis + 1) for each in data]
        if self.cut[axis]:
            items.insert(options.edgeitems, " ..." if items and not inner else "...")
        if not inner:
            count = max((options.linewidth - indent) // self.pitch, 1)
            items = [", ".join(items[start : start + count]) for start in range(0, len(items), count)]
        return "[" + ("," + "\n" * max(inner, 1) + " " * (indent + 1)).join(items) + "]"


def _body(tensor: Tensor, indent: int) -> str:
    form, edge, shown = tensor._form, options.edgeitems, alias(Tensor, tensor)
    if not form.size:
        return "[]"
    cut = [form.size > options.threshold and extent > 2 * edge for extent in form.shape]
    for axis in numpy.flatnonzero(cut).tolist():  # Only what is shown leaves the device.
        places = iota(Tensor, 2 * edge, form.device)
        shown = gather(shown, [(axis, places.where(places.lt(edge), places.sub(2 * edge)))], axis, trusted=True)
    with lock:
        array = numpy.array(elements(shown))
    return _Table(array, cut).text(array.tolist(), indent)


def _notes(tensor: Tensor) -> list[str]:
    form, place, notes = tensor._form, tensor.device, []
    if place.type != default_place().type or form.device is not open_device(place.type):
        notes.append(f"device='{place}'")
    if not options.edgeitems or (not form.size and len(form.shape) != 1):
        notes.append(f"size={form.shape}")
    implied = (defaults.floating, *((defaults.complex, dtypes.int64, dtypes.bool_) if form.size else ()))
    if form.dtype not in implied:
        notes.append(f"dtype={tensor.dtype}")
    if not tensor.is_leaf:
        notes.append(f"grad_fn=<{type(tensor.grad_fn).__name__}>")
    elif tensor.requires_grad:
        notes.append("requires_grad=True")
    return notes


def described(tensor: Tensor, name: str) -> str:
    indent = len(name) + 1
    text = f"{name}({_body(tensor, indent)}"
    column = len(text) - text.rfind("\n") + 1
    for note in _notes(tensor):
        if column + len(note) + 2 > options.linewidth:
            text, column = f"{text},\n{' ' * indent}{note}", indent + len(note)
        else:
            text, column = f"{text}, {note}", column + len(note) + 2
    return text + ")"
