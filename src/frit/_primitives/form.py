"""How elements lie in a storage: everything about an array but its data and its offset."""

from collections.abc import Sequence
from math import prod

from frit._dtypes import DType
from frit._memo import Memo
from frit._runtime.device import Device
from frit._runtime.pool import OutOfMemoryError

Shape = tuple[int, ...]

MOST_AXES = 64
MOST_BYTES = (1 << 63) - 1  # counting broadcast elements
MOST_SPAN_BYTES = 1 << 48  # No machine has more, and a value that is never stored would take days to go through.


class LimitError(ValueError, RuntimeError):
    """NumPy and CuPy programs catch the first, and PyTorch programs the second."""


def contiguous_strides(shape: Sequence[int]) -> Shape:
    strides, step = [], 1
    for extent in reversed(shape):
        strides.append(step)
        step *= extent or 1
    return tuple(reversed(strides))


class Form:
    """Made by `form_of`, which interns it: forms hash by identity, so a rule cached for one is found at once.

    Strides count elements. `low` and `high` bound the positions touched, relative to the offset; `high` is exclusive.
    """

    __slots__ = ("_overlaps", "contiguous", "device", "dtype", "high", "low", "nbytes", "shape", "size", "strides")

    def __init__(self, device: Device, dtype: DType, shape: Shape, strides: Shape) -> None:
        self.device, self.dtype, self.shape, self.strides = device, dtype, shape, strides
        self.size = prod(shape)
        self.nbytes = self.size * dtype.itemsize
        reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides)] if self.size else []
        self.low = sum(reach for reach in reaches if reach < 0)
        self.high = sum(reach for reach in reaches if reach > 0) + (self.size > 0)
        self.contiguous = not self.size or all(
            extent == 1 or stride == wanted for extent, stride, wanted in zip(shape, strides, contiguous_strides(shape))
        )
        self._overlaps = False if self.contiguous else None

    def require_possible(self) -> "Form":
        if len(self.shape) > MOST_AXES:
            raise LimitError(f"an array can have at most {MOST_AXES} dimensions; got {len(self.shape)}")
        if self.nbytes > MOST_BYTES or max(self.shape, default=0) > MOST_BYTES:
            raise LimitError(f"array is too big: {self} has more than 2**63 - 1 bytes")
        if (span := (self.high - self.low) * self.dtype.itemsize) > MOST_SPAN_BYTES:
            raise OutOfMemoryError(f"out of memory: {self} would take {span:,} bytes, and frit's limit is 2**48")
        return self

    def __repr__(self) -> str:
        return f"{self.dtype}{list(self.shape)}"

    def viewed(self, shape: Shape, strides: Shape | None = None) -> "Form":
        return form_of(self.device, self.dtype, shape, strides)

    def permuted(self, axes: Sequence[int]) -> "Form":
        return self.viewed(tuple(self.shape[axis] for axis in axes), tuple(self.strides[axis] for axis in axes))

    def broadcast(self, shape: Shape) -> "Form":
        """The caller has checked that the shapes agree."""
        if shape == self.shape:
            return self
        kept = (0 if extent == 1 else stride for extent, stride in zip(self.shape, self.strides))
        return self.viewed(shape, (0,) * (len(shape) - len(self.shape)) + tuple(kept))

    def memory_order(self) -> list[int]:
        """The axes, from the longest stride to the shortest."""
        return sorted(range(len(self.shape)), key=lambda axis: -abs(self.strides[axis]))

    @property
    def overlaps(self) -> bool:
        """Whether two of its elements may be the same memory."""
        if self._overlaps is None:
            self._overlaps = self._has_interleaved_axes()
        return self._overlaps

    def _has_interleaved_axes(self) -> bool:
        reach = 0
        for stride, extent in sorted(zip(map(abs, self.strides), self.shape)):
            if extent > 1 and stride <= reach:
                return True
            reach += stride * (extent - 1)
        return False

    @property
    def distinct(self) -> int:
        """The number of elements, counting a broadcast one once."""
        return prod(extent for extent, stride in zip(self.shape, self.strides) if stride or not extent)


_forms: Memo[tuple[Device, DType, Shape, Shape | None], Form] = Memo(1 << 14)


def form_of(device: Device, dtype: DType, shape: Shape, strides: Shape | None = None) -> Form:
    """C-contiguous unless `strides` are given."""
    key = (device, dtype, shape, strides)
    found = _forms.get(key)
    if found is not None:
        return found
    if strides is None:
        return _forms.keep(key, form_of(device, dtype, shape, contiguous_strides(shape)))
    return _forms.keep(key, Form(device, dtype, shape, strides).require_possible())
