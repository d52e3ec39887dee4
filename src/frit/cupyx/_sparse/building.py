"""Functions that make sparse matrices, or tell them from other objects."""

from typing import Any

import numpy

import frit.cupy as cp
from frit.cupyx._sparse.compressed import csc_matrix, csr_matrix, spmatrix


def issparse(x: Any) -> bool:
    return isinstance(x, spmatrix)


def isspmatrix_csr(x: Any) -> bool:
    return isinstance(x, csr_matrix)


def isspmatrix_csc(x: Any) -> bool:
    return isinstance(x, csc_matrix)


def diags(diagonals: Any, offsets: Any = 0, shape: Any = None, format: str | None = None, dtype: Any = None) -> Any:
    """With no `format` it is CSR, since frit has no other but CSC."""
    if numpy.isscalar(offsets):
        diagonals, offsets = [diagonals], [offsets]
    diagonals, offsets = [cp.asarray(each).reshape(-1) for each in diagonals], list(map(int, offsets))
    if len(diagonals) != len(offsets) or len(set(offsets)) < len(offsets):
        raise ValueError(f"expected a different offset for each of {len(diagonals)} diagonals, got {offsets}")
    height, width = shape or (diagonals[0].size + abs(offsets[0]),) * 2
    entries = []
    for diagonal, offset in zip(diagonals, offsets):
        length = min(height + min(offset, 0), width - max(offset, 0))
        if length < 0 or diagonal.size not in (1, length):
            raise ValueError(f"a diagonal of {diagonal.size} at offset {offset} does not fit {(height, width)}")
        rows = cp.arange(length) - min(offset, 0)
        entries.append((cp.broadcast_to(diagonal, (length,)), rows, rows + offset))
    data, rows, columns = map(cp.concatenate, zip(*entries))
    dtype = dtype or (data.dtype if data.dtype.kind in "fc" else float)
    return csr_matrix((data, (rows, columns)), (height, width), dtype).asformat(format)


def eye(m: int, n: int | None = None, k: int = 0, dtype: Any = "d", format: str | None = None) -> Any:
    shape = m, m if n is None else n
    return diags(1, k, shape, format, dtype) if -m < k < shape[1] else csr_matrix(shape, dtype=dtype).asformat(format)


def identity(n: int, dtype: Any = "d", format: str | None = None) -> Any:
    return eye(n, dtype=dtype, format=format)
