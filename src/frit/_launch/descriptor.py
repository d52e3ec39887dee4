"""Tensor descriptors that are made on the host."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from frit._launch.arrays import ALIGNMENT, Array, array_of
from frit._runtime.device import lock

_MAX_RANK = 5


@dataclass
class TensorDescriptor:
    """Strides count elements. The fields may be changed between launches, as the hooks of autotuning do."""

    base: Any
    shape: Sequence[int]
    strides: Sequence[int]
    block_shape: Sequence[int]
    padding: str = "zero"

    def __post_init__(self) -> None:
        with lock:
            checked_base(self)

    @staticmethod
    def from_tensor(tensor: Any, block_shape: Sequence[int], padding: str = "zero") -> "TensorDescriptor":
        strides = tensor.stride() if hasattr(tensor, "stride") else [step // tensor.itemsize for step in tensor.strides]
        return TensorDescriptor(tensor, tensor.shape, strides, block_shape, padding)


def checked_base(descriptor: TensorDescriptor) -> Array:
    shape, strides, block = tuple(descriptor.shape), tuple(descriptor.strides), tuple(descriptor.block_shape)
    base = array_of(descriptor.base)
    if base is None:
        raise TypeError(f"a tensor descriptor expected an array as its base, got {type(descriptor.base).__name__}")
    itemsize = 1 if base.element.startswith("float8") else descriptor.base.dtype.itemsize
    paddings = ("zero", "nan") if "float" in base.element else ("zero",)
    rules = {
        f"a shape, strides and a block of one rank, from 1 to {_MAX_RANK}": (
            1 <= len(shape) == len(strides) == len(block) <= _MAX_RANK
        ),
        "positive extents": all(extent > 0 for extent in shape),
        "a block whose extents are powers of two": all(extent > 0 and not extent & extent - 1 for extent in block),
        f"a base that is aligned to {ALIGNMENT} bytes": base.is_aligned(),
        f"strides that are multiples of {ALIGNMENT} bytes, and then 1": (
            strides[-1:] == (1,) and not any(stride * itemsize % ALIGNMENT for stride in strides[:-1])
        ),
        f"the padding {' or '.join(paddings)}": descriptor.padding in paddings,
    }
    for rule, holds in rules.items():
        if not holds:
            came = f"{base.element} of shape {shape}, strides {strides}, block {block}, padding {descriptor.padding!r}"
            raise ValueError(f"a tensor descriptor expected {rule}; got {came}")
    return base
