"""The functions of `numpy.linalg` that are one factorisation each."""

from functools import cache
from typing import Any

import numpy
from numpy.linalg import LinAlgError
from numpy.linalg._linalg import EighResult, EigResult, QRResult, SlogdetResult, SVDResult

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.exchange import peek
from frit._graph.value import Value
from frit._ops.access.along import take_along
from frit._ops.elementwise import cast, copy
from frit._ops.linalg import spectral, systems, triangular
from frit._ops.linalg.calls import by_rows
from frit._ops.linalg.matrices import adjoint, as_row, has_nan, has_non_finite, transposed
from frit._ops.operand import as_class, operand
from frit._ops.ordering.sorting import argsort
from frit._ops.parts import parts
from frit._runtime.device import lock
from frit.numpy._door import Door, Unsupported, dtype_of
from frit.numpy._functions.shapes import owning
from frit.numpy._left_to_numpy import at_any_size, unless
from frit.numpy._registry import native


def stacked(door: Door, a: Any, square: bool = False) -> Any:
    a = door.array(a)
    if a.ndim < 2:
        raise LinAlgError(f"{a.ndim}-dimensional array given. Array must be at least two-dimensional")
    if square and a.shape[-1] != a.shape[-2]:
        raise LinAlgError("Last 2 dimensions of the array must be square")
    return a


def inexact(door: Door, *arrays: Any) -> tuple[Any, ...]:
    """The dtype of the results, and then each array in the dtype to work in. NumPy always works in double precision."""
    found = [each._form.dtype for each in arrays]
    if dtypes.float16 in found:
        raise TypeError("array type float16 is unsupported in linalg")
    single, double = (dtypes.float32, dtypes.float64)
    if any(dtype.kind == "c" for dtype in found):
        single, double = dtypes.complex64, dtypes.complex128
    result = single if all(dtype.real is dtypes.float32 for dtype in found) else double
    return result, *(cast(each, double if door.is_numpy else result) for each in arrays)


def is_any(flags: Value) -> bool:
    """It waits for the device."""
    with lock:
        return bool(peek(flags).any())


def require_success(door: Door, status: Value, complaint: str) -> None:
    """NumPy raises at the call, so its door waits. CuPy does not, and leaves infinities or NaN in the results."""
    if door.is_numpy and is_any(status):
        raise LinAlgError(complaint)


def _require_factors(door: Door, a: Value, status: Value, complaint: str) -> None:
    """A GPU's library fails on NaN, where NumPy's lets it through to the results."""
    if door.is_numpy and is_any(status):
        require_success(door, operand(status).differs(0) & ~has_nan(a), complaint)


@native("linalg.solve", left_to_numpy=at_any_size)
def solve(door: Door, a: Any, b: Any) -> Any:
    dtype, a, b = inexact(door, stacked(door, a, square=True), door.array(b))
    if not b.ndim or b.shape[-2:][0] != a.shape[-1]:
        raise ValueError(f"solve: expected right-hand sides of length {a.shape[-1]}, got the shape {b.shape}")
    x, status = systems.solve(a, b if b.ndim > 1 else b[:, None])
    _require_factors(door, a, status, "Singular matrix")
    return cast(x if b.ndim > 1 else owning(x[..., 0]), dtype)


@native("linalg.inv", left_to_numpy=at_any_size)
def inv(door: Door, a: Any) -> Any:
    dtype, a = inexact(door, stacked(door, a, square=True))
    x, status = systems.inverse(a)
    _require_factors(door, a, status, "Singular matrix")
    return cast(x, dtype)


@native("linalg.det", left_to_numpy=at_any_size)
def det(door: Door, a: Any) -> Any:
    dtype, a = inexact(door, stacked(door, a, square=True))
    return door.result(cast(systems.determinant(a), dtype))


@native("linalg.slogdet", left_to_numpy=at_any_size)
def slogdet(door: Door, a: Any) -> Any:
    dtype, a = inexact(door, stacked(door, a, square=True))
    sign, logarithm = systems.log_determinant(a)
    return SlogdetResult(door.result(cast(sign, dtype)), door.result(cast(logarithm, dtype.real)))


@native("linalg.cholesky", left_to_numpy=at_any_size)
def cholesky(door: Door, a: Any, /, *, upper: bool = False) -> Any:
    dtype, a = inexact(door, stacked(door, a, square=True))
    factor, status = triangular.cholesky(transposed(a) if upper else a)
    _require_factors(door, a, status, "Matrix is not positive definite")
    return cast(by_rows(transposed(factor)) if upper else factor, dtype)


@native("linalg.qr", left_to_numpy=at_any_size)
def qr(door: Door, a: Any, mode: str = "reduced") -> Any:
    if mode in ("f", "full", "e", "economic"):  # NumPy has deprecated these.
        raise Unsupported
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"Unrecognized mode '{mode}'")
    dtype, a = inexact(door, stacked(door, a))
    if mode == "raw":
        packed, scales = triangular.reflectors(a)
        return transposed(cast(packed, dtype)), cast(scales, dtype)
    if mode == "r":
        return cast(triangular.r_alone(a), dtype)
    q, r = triangular.qr(a, mode == "complete")
    return QRResult(cast(q, dtype), cast(r, dtype))


def _hermitian(door: Door, a: Any, triangle: str, with_vectors: bool) -> tuple[Any, Any]:
    if triangle.upper() not in ("L", "U"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    dtype, a = inexact(door, stacked(door, a, square=True))
    values, vectors, status = spectral.eigh(a, triangle.upper() == "U", with_vectors)
    require_success(door, status, "Eigenvalues did not converge")
    return cast(values, dtype.real), cast(vectors, dtype)


@native("linalg.eigh", left_to_numpy=at_any_size)
def eigh(door: Door, a: Any, UPLO: str = "L") -> Any:
    return EighResult(*_hermitian(door, a, UPLO, with_vectors=True))


@native("linalg.eigvalsh", left_to_numpy=at_any_size)
def eigvalsh(door: Door, a: Any, UPLO: str = "L") -> Any:
    return _hermitian(door, a, UPLO, with_vectors=False)[0]


@cache
def _numpy_gives_real_eigenvalues() -> bool:
    """Its releases differ."""
    return numpy.linalg.eigvals([[1.0]]).dtype.kind == "f"


def general_eigen(door: Door, a: Any, with_vectors: bool, may_be_real: bool) -> tuple[Any, Any]:
    """If they `may_be_real`, the results of real matrices are, unless some eigenvalue is not."""
    dtype, a = inexact(door, stacked(door, a, square=True))
    require_success(door, has_non_finite(a), "Array must not contain infs or NaNs")
    values, vectors, status = spectral.eig(a, with_vectors)
    require_success(door, status, "Eigenvalues did not converge")
    if not may_be_real or (dtype.kind == "f" and is_any(parts(values)[1])):
        dtype = complex_of(dtype)
    return cast(values, dtype), cast(vectors, dtype)


@cache
def complex_of(dtype: DType) -> DType:
    return dtype_of(numpy.result_type(dtype.numpy, 1j))


def _is_cupy(door: Door, *args: Any, **kwargs: Any) -> bool:
    return not door.is_numpy


@native("linalg.eig", left_to_numpy=unless(_is_cupy))
def eig(door: Door, a: Any) -> Any:
    """CuPy's results are always complex, which spares it a wait."""
    return EigResult(*general_eigen(door, a, True, door.is_numpy and _numpy_gives_real_eigenvalues()))


@native("linalg.eigvals", left_to_numpy=unless(_is_cupy))
def eigvals(door: Door, a: Any) -> Any:
    return general_eigen(door, a, False, door.is_numpy and _numpy_gives_real_eigenvalues())[0]


def _svd_from_eigenvalues(a: Any, with_vectors: bool) -> list[Any]:
    values, vectors, status = spectral.eigh(operand(a), False, with_vectors)
    last = len(values.shape) - 1
    order = argsort(abs(values), descending=True)
    values = take_along(values, last, order)
    if with_vectors:
        vectors = take_along(vectors, last + 1, as_row(order).broadcast(vectors.shape))
    turned = adjoint(as_row(values < 0).where(-vectors, vectors)) if with_vectors else vectors
    return [*(as_class(a._cls, copy(each)) for each in (vectors, abs(values), turned)), status]


def singular(door: Door, a: Any, with_vectors: bool, complete: bool = False, hermitian: bool = False) -> list[Any]:
    """U, the singular values and the adjoint of V, of an array that has the dtype to work in."""
    if hermitian:
        *results, status = _svd_from_eigenvalues(stacked(door, a, square=True), with_vectors)
    else:
        *results, status = spectral.svd(stacked(door, a), with_vectors, complete)
    require_success(door, status, "SVD did not converge")
    return results


@native("linalg.svd", left_to_numpy=at_any_size)
def svd(door: Door, a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    dtype, a = inexact(door, stacked(door, a))
    u, s, vh = singular(door, a, bool(compute_uv), bool(full_matrices), hermitian)
    return SVDResult(cast(u, dtype), cast(s, dtype.real), cast(vh, dtype)) if compute_uv else cast(s, dtype.real)


@native("linalg.svdvals", left_to_numpy=at_any_size)
def svdvals(door: Door, x: Any, /) -> Any:
    return svd(door, x, compute_uv=False)
