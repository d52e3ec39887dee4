"""The three arrays of a matrix in compressed rows, and the ways to make them."""

from typing import Any, NamedTuple

import frit.cupy as cp
from frit._ops.sparse import rows_of
from frit.cupy._checks import refuse

Shape = tuple[int, int]
LONGEST = 2**31 - 2**20  # Positions are int32, and a kernel counts a little past the last.


class Rows(NamedTuple):
    data: Any
    indices: Any
    indptr: Any

    def row_of_each(self) -> Any:
        return rows_of(self.indptr, self.data.size)

    def keys(self, shape: Shape) -> Any:
        """Each entry's position in the flattened matrix."""
        return self.row_of_each().astype(cp.int64) * shape[1] + self.indices


def positions(given: Any, extent: int, what: str) -> Any:
    given = cp.asarray(given)
    if given.ndim != 1 or (given.dtype.kind not in "iu" and given.size):
        raise ValueError(f"expected {what} with one axis of integers, got {given.dtype} of shape {given.shape}")
    refuse((given < 0) | (given >= extent), f"expected {what} within the matrix")
    return given.astype(cp.int32, copy=False)


def checked_rows(data: Any, indices: Any, indptr: Any, shape: Shape) -> Rows:
    indices, indptr = positions(indices, shape[1], "indices"), positions(indptr, data.size + 1, "indptr")
    if data.shape != indices.shape or indptr.size != shape[0] + 1:
        raise ValueError(
            f"expected as many data as indices, and {shape[0] + 1} in indptr; "
            f"got shapes {data.shape}, {indices.shape} and {indptr.shape}"
        )
    is_bad = (indptr[0] != 0) | (indptr[-1] != data.size) | (indptr[1:] < indptr[:-1]).any()
    refuse(is_bad, "expected an indptr that rises from 0 to the number of entries")
    return Rows(data, indices, indptr)


def from_sorted(data: Any, keys: Any, shape: Shape) -> Rows:
    if data.size > LONGEST:
        raise NotImplementedError(f"frit's sparse matrices hold at most {LONGEST} entries; got {data.size}")
    width = max(shape[1], 1)
    starts = cp.searchsorted(keys, cp.arange(shape[0] + 1) * width)
    return Rows(data, (keys % width).astype(cp.int32), starts.astype(cp.int32))


def from_keys(data: Any, keys: Any, shape: Shape, merges: bool = True) -> Rows:
    """Sorted. With `merges`, entries at one place are added, which waits for their number."""
    order = cp.argsort(keys, kind="stable")
    data, keys = data[order], keys[order]
    if merges and data.size > 1:
        is_first = cp.concatenate([cp.ones(1, bool), keys[1:] != keys[:-1]])
        distinct = keys[is_first]
        if distinct.size < keys.size:
            sums = cp.zeros(distinct.size, data.dtype)
            cp.add.at(sums, is_first.cumsum() - 1, data)
            data, keys = sums, distinct
    return from_sorted(data, keys, shape)


def from_dense(dense: Any) -> Rows:
    keys = cp.flatnonzero(dense)
    return from_sorted(dense.ravel()[keys], keys, dense.shape)


def without_zeros(rows: Rows, shape: Shape) -> Rows:
    kept = cp.flatnonzero(rows.data)
    return from_sorted(rows.data[kept], rows.keys(shape)[kept], shape)


def taken(rows: Rows, chosen: Any) -> Rows:
    """The chosen rows, in their order."""
    firsts = rows.indptr[chosen]
    starts = cp.concatenate([cp.zeros(1, cp.int64), (rows.indptr[chosen + 1] - firsts).cumsum()])
    if (count := int(starts[-1])) > LONGEST:
        raise NotImplementedError(f"frit's sparse matrices hold at most {LONGEST} entries; this needs {count}")
    places = (firsts - starts[:-1])[rows_of(starts, count)] + cp.arange(count)
    return Rows(rows.data[places], rows.indices[places], starts.astype(cp.int32))


def multiplied(left: Rows, right: Rows, shape: Shape) -> Rows:
    """Each entry on the left scales a row on the right; sorting then brings the terms of each sum together."""
    terms = taken(right, left.indices)
    source = terms.row_of_each()
    keys = left.row_of_each()[source].astype(cp.int64) * shape[1] + terms.indices
    return from_keys(left.data[source] * terms.data, keys, shape)
