"""The factorisations and Fourier transforms that a device's libraries may offer."""

from typing import Literal, NamedTuple

from frit._dtypes import DType

JACOBI_EXTENT = 32  # the largest side of the matrices that the "jacobi_svd" takes


class Problem(NamedTuple):
    """`batch` matrices of m x n, back to back. On a GPU every matrix lies by columns. Each extent is at least 1.

    A routine takes the addresses of the operands, which it leaves as they are, and then those of the results.
    `_primitives/calls/factorizations.py` says what those are for each name.
    """

    name: str
    dtype: DType
    batch: int
    m: int
    n: int
    columns: int = 0  # of the right-hand sides, or of the vectors that are wanted
    upper: bool = False  # which triangle of a Hermitian matrix is read


class Transform(NamedTuple):
    """`batch` unscaled Fourier transforms of up to three axes, from one contiguous block to another.

    The spectrum of real numbers has only `length // 2 + 1` elements along the last of the axes.
    """

    kind: Literal["forward", "inverse", "from_real", "to_real"]
    dtype: DType  # the complex one
    lengths: tuple[int, ...]
    batch: int
    interleaved: bool  # whether the batch is the innermost axis, and not the outermost
