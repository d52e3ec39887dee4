"""What a kernel is compiled for, and how the parameters of the compiled kernel are to be filled."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

# Types are named as `frit._dtypes` names them, or "float8e4nv" (e4m3) and "float8e5" (e5m2).


@dataclass(frozen=True, slots=True)
class PointerArgument:
    element: str
    aligned: bool  # to 16 bytes


@dataclass(frozen=True, slots=True)
class ScalarArgument:
    """A half type is passed as a float32, and rounded in the kernel."""

    type: str
    divisible: bool = False  # by 16


@dataclass(frozen=True, slots=True)
class ConstantArgument:
    """A constexpr, None, or an integer that is compiled in because it is 1. The value must be hashable."""

    value: Any = field(compare=False)
    key: Any = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "key", constant_key(self.value))


@dataclass(frozen=True, slots=True)
class TupleArgument:
    items: tuple["Argument", ...]
    type: Any = tuple  # or the class of a named tuple


@dataclass(frozen=True, slots=True)
class DescriptorArgument:
    """A tensor descriptor made on the host. Its base, and every stride but the last, are multiples of 16 bytes."""

    element: str
    block_shape: tuple[int, ...]
    padding: str = "zero"  # or "nan"
    divisible: bool = False  # whether 16 divides the last extent, which allows wide accesses


Argument = PointerArgument | ScalarArgument | ConstantArgument | TupleArgument | DescriptorArgument


def constant_key(value: Any) -> Any:
    """Equal for constants that compile alike: 1, 1.0 and True differ, as do 0.0 and -0.0, and a NaN equals itself."""
    if isinstance(value, tuple | list):
        return type(value), tuple(map(constant_key, value))
    return type(value), value.hex() if isinstance(value, float) else value


class Parameter(NamedTuple):
    """One parameter of the IR kernel. `path` is an argument's position, then its place in each tuple around it.

    kind       what to pass
    value      the scalar, or the address of the array or of the descriptor's base
    shape      the descriptor's extent along `axis`
    stride     the descriptor's stride along `axis`, in elements; never the last, which is 1
    grid       the grid's extent along `axis`
    report     the address of `Report.nbytes` bytes on the device, zeroed before the launch
    low        under FRIT_CHECK, the address of the first byte of the array's memory
    high       under FRIT_CHECK, the address just past its last byte
    """

    kind: str
    path: tuple[int, ...] = ()
    axis: int = 0
