"""Matrix products through cuBLASLt.

It thinks in columns, so the row-major `left @ right` is given to it as the column-major `right' @ left'`.
"""

from collections.abc import Callable
from ctypes import addressof, c_int32, c_int64, c_uint32, c_uint64, sizeof
from typing import Any, NamedTuple

import numpy
from nvmath.bindings import cublasLt as lt

from frit import _dtypes
from frit._runtime.cuda.context import Context
from frit._runtime.device import Matrices, Product
from frit._runtime.pool import Pool

Multiply = Callable[..., None]

# Values of `cudaDataType` and `cublasComputeType_t`. The plain 32-bit compute type never uses TF32.
_DATA_TYPES = {
    _dtypes.float32: 0,
    _dtypes.float64: 1,
    _dtypes.float16: 2,
    _dtypes.complex64: 4,
    _dtypes.complex128: 5,
    _dtypes.bfloat16: 14,
}
_COMPUTE_TYPES = {_dtypes.float32: 68, _dtypes.float64: 70}
_TF32 = 77
_GAUSSIAN = 1 << 32  # Flags the algorithms that multiply complex numbers in three steps, and less accurately.
_NOT_SUPPORTED = 15  # of `cublasStatus_t`

_MAX_WORKSPACE_BYTES = 32 << 20
_MAX_EXTENT = 2**31 - 1
_MAX_BATCH = 1 << 15  # Some of its kernels put the batch on a grid axis that ends at 65,535.
_FULL_ALIGNMENT = 256


def _set(setter: Callable[..., None], handle: int, attribute: int, value: Any) -> None:
    setter(handle, attribute, addressof(value), sizeof(value))


def _alignment(bits: int) -> int:
    """Of all the addresses and strides that were ORed into `bits`. Steps between 16 and 256 only multiply plans."""
    return _FULL_ALIGNMENT if bits % _FULL_ALIGNMENT == 0 else min(bits & -bits, 16)


class _Algorithm(NamedTuple):
    record: numpy.ndarray  # owns the memory at `address`
    address: int
    workspace_bytes: int


class Blas:
    def __init__(self, context: Context, pool: Pool) -> None:
        self.context, self.pool = context, pool
        context.enter()
        try:
            self.handle = lt.create()
        except lt.cuBLASLtError:  # It needs some of the card's memory, which the pool may be sitting on.
            pool.release()
            self.handle = lt.create()

    def plan(self, product: Product) -> Multiply | None:
        _, batch, m, n, k, left, right, *_ = product
        if product.dtype not in _DATA_TYPES or max(m, n, k, *left[1:], *right[1:]) > _MAX_EXTENT:
            return None
        if batch > 1 and min(left.batch_stride, right.batch_stride) < 0:
            return None
        if batch > _MAX_BATCH:
            return None if product.bias else self._plan_in_pieces(product)
        self.context.enter()
        plan = _Plan(self, product)
        return (plan.multiply_and_add if product.bias else plan.multiply) if plan.algorithm(0, 0, 0) else None

    def _plan_in_pieces(self, product: Product) -> Multiply | None:
        starts = range(0, product.batch, _MAX_BATCH)
        full, last = (self.plan(product._replace(batch=batch)) for batch in (_MAX_BATCH, product.batch - starts[-1]))
        if full is None or last is None:
            return None

        def multiply(left: int, right: int, result: int) -> None:
            for start in starts:
                step = start * product.dtype.itemsize
                (last if start == starts[-1] else full)(
                    left + step * product.left.batch_stride,
                    right + step * product.right.batch_stride,
                    result + step * product.m * product.n,
                )

        return multiply


class _Plan:
    def __init__(self, blas: Blas, product: Product) -> None:
        self._blas, self._product = blas, product
        dtype, batch, m, n, k, left, right, bias, tf32 = product
        result = Matrices(m * n, n, 1)
        self._stream = int(blas.context.stream)
        self._batch_steps = [each.batch_stride * dtype.itemsize if batch > 1 else 0 for each in (left, right, result)]
        self._algorithms: dict[tuple[int, int, int], _Algorithm | None] = {}  # by the three alignments

        self._scales = numpy.array([1, 0], dtype.working.numpy)
        self._one, self._zero = self._scales.ctypes.data, self._scales[1:].ctypes.data
        compute_type = _TF32 if tf32 else _COMPUTE_TYPES[dtype.working.real]
        self._operation = lt.matmul_desc_create(compute_type, _DATA_TYPES[dtype.working])
        blas.context.destroy_with(self, lt.matmul_desc_destroy, self._operation)
        self._bias = 0
        if bias:
            epilogue = c_uint32(lt.Epilogue.BIAS)
            _set(lt.matmul_desc_set_attribute, self._operation, lt.MatmulDescAttribute.EPILOGUE, epilogue)
            self._point_at_bias(_FULL_ALIGNMENT)  # The search for an algorithm looks only at its alignment.
        self._right = self._operand(lt.MatmulDescAttribute.TRANSA, k, n, right)
        self._left = self._operand(lt.MatmulDescAttribute.TRANSB, m, k, left)
        self._result = self._layout(n, m, n, result.batch_stride)

    def _operand(self, transpose: int, rows: int, columns: int, matrices: Matrices) -> int:
        batch_stride, row_stride, column_stride = matrices
        if column_stride == 1 and row_stride >= columns:
            return self._layout(columns, rows, row_stride, batch_stride)
        if row_stride == 1 and column_stride >= rows:
            _set(lt.matmul_desc_set_attribute, self._operation, transpose, c_int32(1))
            return self._layout(rows, columns, column_stride, batch_stride)
        raise ValueError(f"expected a {rows} x {columns} matrix stored by rows or by columns, got {matrices}")

    def _layout(self, rows: int, columns: int, leading: int, batch_stride: int) -> int:
        layout = lt.matrix_layout_create(_DATA_TYPES[self._product.dtype], rows, columns, leading)
        self._blas.context.destroy_with(self, lt.matrix_layout_destroy, layout)
        if self._product.batch > 1:
            names = lt.MatrixLayoutAttribute
            _set(lt.matrix_layout_set_attribute, layout, names.BATCH_COUNT, c_int32(self._product.batch))
            _set(lt.matrix_layout_set_attribute, layout, names.STRIDED_BATCH_OFFSET, c_int64(batch_stride))
        return layout

    def algorithm(self, left: int, right: int, result: int) -> _Algorithm | None:
        """The library's first choice for operands at these addresses."""
        left_step, right_step, result_step = self._batch_steps
        key = _alignment(left | left_step), _alignment(right | right_step), _alignment(result | result_step)
        if key not in self._algorithms:
            self._algorithms[key] = self._search(*key)
        return self._algorithms[key]

    def _search(self, left_alignment: int, right_alignment: int, result_alignment: int) -> _Algorithm | None:
        names = lt.MatmulPreferenceAttribute
        wishes: dict[int, Any] = {
            names.MAX_WORKSPACE_BYTES: c_uint64(_MAX_WORKSPACE_BYTES),
            names.MIN_ALIGNMENT_A_BYTES: c_uint32(right_alignment),
            names.MIN_ALIGNMENT_B_BYTES: c_uint32(left_alignment),
            names.MIN_ALIGNMENT_C_BYTES: c_uint32(result_alignment),
            names.MIN_ALIGNMENT_D_BYTES: c_uint32(result_alignment),
        }
        if self._product.dtype.is_half:  # The other schemes round the partial sums of a split product.
            wishes[names.REDUCTION_SCHEME_MASK] = c_uint32(lt.ReductionScheme.COMPUTE_TYPE)
        if self._product.dtype.kind == "c":
            wishes[names.IMPL_MASK] = c_uint64(~_GAUSSIAN)
        best, found = numpy.zeros(1, lt.matmul_heuristic_result_dtype), c_int32()
        preference = lt.matmul_preference_create()
        try:
            for name, value in wishes.items():
                _set(lt.matmul_preference_set_attribute, preference, name, value)
            problem = self._operation, self._right, self._left, self._result, self._result
            lt.matmul_algo_get_heuristic(self._blas.handle, *problem, preference, 1, best.ctypes.data, addressof(found))
        except lt.cuBLASLtError as error:
            if error.status != _NOT_SUPPORTED:
                raise
        finally:
            lt.matmul_preference_destroy(preference)
        return _Algorithm(best, best.ctypes.data, int(best["workspace_size"][0])) if found.value else None

    def _point_at_bias(self, address: int) -> None:
        _set(lt.matmul_desc_set_attribute, self._operation, lt.MatmulDescAttribute.BIAS_POINTER, c_uint64(address))
        self._bias = address

    def multiply_and_add(self, left: int, right: int, bias: int, result: int) -> None:
        if bias != self._bias:
            self._point_at_bias(bias)
        self.multiply(left, right, result)

    def multiply(self, left: int, right: int, result: int) -> None:
        blas = self._blas
        blas.context.enter()
        algorithm = self.algorithm(left, right, result)
        if algorithm is None:
            raise RuntimeError(f"cuBLASLt has no algorithm for {self._product} at {left:#x}, {right:#x}, {result:#x}")
        workspace = blas.pool.allocate(algorithm.workspace_bytes)
        lt.matmul(
            *(blas.handle, self._operation, self._one, right, self._right, left, self._left),
            *(self._zero, result, self._result, result, self._result),
            *(algorithm.address, workspace.address, workspace.nbytes, self._stream),
        )
