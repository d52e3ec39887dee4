"""csr_matrix, and csc_matrix, which has the same three arrays as the csr_matrix of its transpose."""

from importlib import import_module
from operator import index
from typing import Any, ClassVar

import numpy

import frit.cupy as cp
from frit._ops import sparse
from frit.cupy._cuda.streams import require_stream
from frit.cupy._ndarray import ndarray
from frit.cupyx._sparse import layout
from frit.cupyx._sparse.layout import Rows, Shape


def _shape_of(given: Any) -> Shape:
    shape = tuple(map(index, given))
    if len(shape) != 2 or not all(0 <= extent <= layout.LONGEST for extent in shape):
        raise ValueError(f"expected a shape of two extents from 0 to {layout.LONGEST}, got {given}")
    return shape


def _extent(positions: Any) -> int:
    if not positions.size:
        raise ValueError("the shape cannot be inferred from no entries")
    return int(positions.max()) + 1


def _is_scalar(given: Any) -> bool:
    return numpy.isscalar(given) or (isinstance(given, numpy.ndarray | ndarray) and not given.ndim)


class spmatrix:
    """`_rows` and `_extents` describe the arrays as they are stored, which for compressed columns is transposed."""

    format: ClassVar[str]
    ndim = 2
    __array_priority__ = 101
    __array_ufunc__ = None

    def __init__(self, arg1: Any, shape: Any = None, dtype: Any = None, copy: bool = False) -> None:
        shape = None if shape is None else _shape_of(shape)
        rows, self._extents = self._read(arg1, None if shape is None else self._oriented(shape), dtype)
        if shape not in (None, self.shape):
            raise ValueError(f"expected a matrix of shape {shape}, got {self.shape}")
        data = rows.data.astype(dtype or rows.data.dtype, copy=False)
        if data.dtype.char not in "?fdFD":
            raise ValueError(f"expected a dtype of bool, float32, float64, complex64 or complex128, got {data.dtype}")
        self._store(Rows(*(each.copy() if copy else each for each in rows._replace(data=data))))

    def _read(self, given: Any, extents: Shape | None, dtype: Any) -> tuple[Rows, Shape]:
        if hasattr(given, "asformat"):  # It is frit's or SciPy's.
            matrix = given.asformat(self.format)
            arrays = cp.asarray(matrix.data), cp.asarray(matrix.indices, "i"), cp.asarray(matrix.indptr, "i")
            return Rows(*arrays), self._oriented(_shape_of(matrix.shape))
        if type(given) is ndarray and given.ndim <= 2:
            dense = cp.atleast_2d(given) if self.format == "csr" else cp.atleast_2d(given).T
            return layout.from_dense(dense), dense.shape
        if not isinstance(given, tuple) or len(given) not in (2, 3):
            raise ValueError("expected a matrix, a shape, (data, (row, col)) or (data, indices, indptr)")
        if numpy.isscalar(given[0]):
            extents = self._oriented(_shape_of(given))
            return layout.from_sorted(cp.empty(0, dtype), cp.empty(0, int), extents), extents
        data = cp.asarray(given[0], dtype)
        if len(given) == 3:
            extents = extents or (len(given[2]) - 1, _extent(cp.asarray(given[1])))
            return layout.checked_rows(data, given[1], given[2], extents), extents
        major, minor = map(cp.asarray, self._oriented(given[1]))
        if not data.shape == major.shape == minor.shape:
            raise ValueError(f"expected data, rows and columns of one length, got {data.shape} for the data")
        extents = extents or (_extent(major), _extent(minor))
        major, minor = (layout.positions(*pair, "coordinates") for pair in zip((major, minor), extents))
        return layout.from_keys(data, major.astype(int) * extents[1] + minor, extents), extents

    def _oriented(self, pair: Any) -> Any:
        first, second = pair
        return (first, second) if self.format == "csr" else (second, first)

    def _store(self, rows: Rows) -> None:
        self.data, self.indices, self.indptr = rows

    @classmethod
    def _made(cls, rows: Rows, extents: Shape) -> Any:
        matrix = object.__new__(cls)
        matrix._store(rows)
        matrix._extents = extents
        return matrix

    def _with_data(self, data: Any) -> Any:
        return self._made(Rows(data, self.indices.copy(), self.indptr.copy()), self._extents)

    _rows = property(lambda self: Rows(self.data, self.indices, self.indptr))
    _keys = property(lambda self: self._rows.keys(self._extents))
    shape = property(lambda self: self._oriented(self._extents))
    dtype = property(lambda self: self.data.dtype)
    device = property(lambda self: self.data.device)
    nnz = size = property(lambda self: self.data.size)
    T = property(lambda self: self.transpose())
    H = property(lambda self: self.conj().T)
    has_sorted_indices = property(lambda self: bool((cp.diff(self._keys) >= 0).all()))
    has_canonical_format = property(lambda self: bool((cp.diff(self._keys) > 0).all()))

    def __repr__(self) -> str:
        return f"<{self.format}_matrix of shape {self.shape} and dtype {self.dtype}, with {self.nnz} stored elements>"

    # Conversions

    def get(self, stream: Any = None) -> Any:
        require_stream(stream)
        kind = getattr(import_module("scipy.sparse"), f"{self.format}_matrix")
        return kind(tuple(each.get() for each in self._rows), self.shape)

    def toarray(self, order: str | None = None) -> Any:
        dense = cp.zeros(self._extents, self.dtype)
        cp.add.at(dense.reshape(-1), self._keys, self.data)
        return cp.asarray(dense if self.format == "csr" else dense.T, order=order or "C")

    todense = toarray

    def copy(self) -> Any:
        return self._with_data(self.data.copy())

    def astype(self, dtype: Any) -> Any:
        return type(self)(self, dtype=dtype, copy=True)

    def transpose(self, axes: None = None, copy: bool = False) -> Any:
        if axes is not None:
            raise ValueError("a sparse matrix has only one way to swap its axes")
        kind = csc_matrix if self.format == "csr" else csr_matrix
        return kind._made((self.copy() if copy else self)._rows, self._extents)

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        if format in (None, self.format):
            return self.copy() if copy else self
        if format not in ("csr", "csc"):
            raise NotImplementedError(f"frit does not have the sparse format {format!r}, only csr and csc")
        height, width = self._extents
        keys = self.indices.astype(int) * height + self._rows.row_of_each()
        return self._made(layout.from_keys(self.data, keys, (width, height), merges=False), (width, height)).T

    def tocsr(self, copy: bool = False) -> Any:
        return self.asformat("csr", copy)

    def tocsc(self, copy: bool = False) -> Any:
        return self.asformat("csc", copy)

    def sort_indices(self) -> None:
        self._store(layout.from_keys(self.data, self._keys, self._extents, merges=False))

    def sum_duplicates(self) -> None:
        self._store(layout.from_keys(self.data, self._keys, self._extents))

    def eliminate_zeros(self) -> None:
        self._store(layout.without_zeros(self._rows, self._extents))

    # Products

    def __matmul__(self, other: Any) -> Any:
        if _is_scalar(other):
            raise ValueError("a scalar cannot be an operand of @; use *")
        if not issubclass(type(other), ndarray | spmatrix):
            return NotImplemented
        if other.ndim > 2 or other.shape[0] != self.shape[1]:
            raise ValueError(f"dimension mismatch: cannot multiply shapes {self.shape} and {other.shape}")
        if isinstance(other, spmatrix):
            shape = self.shape[0], other.shape[1]
            return csr_matrix._made(layout.multiplied(self.tocsr()._rows, other.tocsr()._rows, shape), shape)
        common = numpy.result_type(self.dtype, other.dtype)
        working = numpy.promote_types(common, "f")
        arrays = self.data.astype(working, copy=False), self.indices, self.indptr
        dense = (other[:, None] if other.ndim == 1 else other).astype(working, copy=False)
        if self.format == "csr":
            found = sparse.product(*arrays, dense)
        else:
            found = sparse.transposed_product(*arrays, dense, self.shape[0])
        return (found[:, 0] if other.ndim == 1 else found).astype(common, copy=False)

    def __rmatmul__(self, other: Any) -> Any:
        return (self.T @ other.T).T if type(other) is ndarray else NotImplemented

    def __mul__(self, other: Any) -> Any:
        return self._with_data(self.data * other) if _is_scalar(other) else self.__matmul__(other)

    def __rmul__(self, other: Any) -> Any:
        return self * other if _is_scalar(other) else self.__rmatmul__(other)

    def dot(self, other: Any) -> Any:
        return self * other

    def multiply(self, other: Any) -> Any:
        """Element by element."""
        if _is_scalar(other):
            return self * other
        if not isinstance(other, spmatrix):
            coordinates = self._oriented((self._rows.row_of_each(), self.indices))
            return self._with_data(self.data * cp.broadcast_to(other, self.shape)[coordinates])
        other = self._alike(other).copy()
        other.sum_duplicates()
        keys, factors = cp.append(other._keys, -1), cp.append(other.data, cp.zeros(1, other.dtype))
        places = cp.searchsorted(keys[:-1], self._keys)
        result = self._with_data(cp.where(keys[places] == self._keys, self.data * factors[places], False))
        result.eliminate_zeros()
        return result

    # Other arithmetic

    def _alike(self, other: "spmatrix") -> Any:
        if other.shape != self.shape:
            raise ValueError(f"inconsistent shapes {self.shape} and {other.shape}")
        return other.asformat(self.format)

    def __add__(self, other: Any) -> Any:
        if _is_scalar(other):
            if other != 0:
                raise NotImplementedError("adding a scalar other than 0 to a sparse matrix is not supported")
            return self.copy()
        if not isinstance(other, spmatrix):
            return self.toarray() + other if type(other) is ndarray else NotImplemented
        other = self._alike(other)
        data, keys = cp.concatenate([self.data, other.data]), cp.concatenate([self._keys, other._keys])
        return self._made(layout.from_keys(data, keys, self._extents), self._extents)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __neg__(self) -> Any:
        return self._with_data(-self.data)

    def __truediv__(self, other: Any) -> Any:
        return self._with_data(self.data / other) if _is_scalar(other) else NotImplemented

    def conj(self) -> Any:
        return self._with_data(self.data.conj().copy())

    conjugate = conj

    def sum(self, axis: int | None = None, dtype: Any = None) -> Any:
        if axis is None:
            return self.data.sum(dtype=dtype)
        if index(axis) not in (-2, -1, 0, 1):
            raise ValueError(f"expected an axis from -2 to 1, got {axis}")
        ones = cp.ones(self.shape[axis], self.data[:0].sum().dtype)
        return ((self @ ones)[:, None] if axis % 2 else (ones @ self)[None]).astype(dtype or ones.dtype, copy=False)

    def mean(self, axis: int | None = None, dtype: Any = None) -> Any:
        return self.sum(axis, dtype) / (self.shape[0] * self.shape[1] if axis is None else self.shape[axis])

    def diagonal(self, k: int = 0) -> Any:
        rows, columns = self._oriented((self._rows.row_of_each(), self.indices))
        length = max(min(self.shape[0] + min(k, 0), self.shape[1] - max(k, 0)), 0)
        found, chosen = cp.zeros(length, self.dtype), cp.flatnonzero(columns - rows == k)
        cp.add.at(found, cp.minimum(rows, columns)[chosen], self.data[chosen])
        return found

    def __getitem__(self, key: Any) -> Any:
        """Integers, slices, and one array of positions or booleans."""
        keys = key if isinstance(key, tuple) else (key, slice(None))
        if len(keys) != 2:
            raise IndexError(f"expected two indices for a matrix, got {len(keys)}")
        if not any(isinstance(each, slice) or _is_scalar(each) for each in keys):
            raise NotImplementedError("frit does not have indexing of a sparse matrix by two arrays")
        matrix = self
        for each in keys:
            if not (isinstance(each, slice) and each == slice(None)):
                chosen = cp.arange(matrix.shape[0])[each].reshape(-1)
                matrix = csr_matrix._made(layout.taken(matrix.tocsr()._rows, chosen), (chosen.size, matrix.shape[1]))
            matrix = matrix.T
        return matrix.toarray()[0, 0] if all(map(_is_scalar, keys)) else matrix.asformat(self.format, copy=True)


class csr_matrix(spmatrix):
    __module__ = "frit.cupyx.scipy.sparse"
    format = "csr"


class csc_matrix(spmatrix):
    __module__ = "frit.cupyx.scipy.sparse"
    format = "csc"
