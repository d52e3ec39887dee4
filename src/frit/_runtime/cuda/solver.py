"""Factorisations through cuSOLVER, and through cuBLAS for the LU of many small matrices."""

import struct
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy
from nvmath.bindings import cublas, cusolver
from nvmath.bindings import cusolverDn as dn

from frit._runtime.algebra import JACOBI_EXTENT, Problem
from frit._runtime.cuda.context import Context
from frit._runtime.cuda.kernel import ADDRESSES
from frit._runtime.device import Buffer, Routine
from frit._runtime.pooled import PooledDevice

# The letter that starts a routine's name, and the value of `cudaDataType`.
_TYPES = {"float32": ("s", 0), "float64": ("d", 1), "complex64": ("c", 4), "complex128": ("z", 5)}
_LOWER = _AS_IT_IS = _NO_VECTORS = 0
_INT = 4  # the bytes of a status or a pivot
_EIGH_PIECE = 256  # The batched routine's workspace is large for each matrix.


class Solver:
    """The libraries' handles. Their routines need no plan, so nothing is kept for a problem."""

    def __init__(self, context: Context, device: PooledDevice) -> None:
        self.context, self.device = context, device
        self.handle = self._handle_of(dn, cusolver.cuSOLVERError)
        self.options = dn.create_params()
        self.jacobi_eigh, self.jacobi_svd = dn.create_syevj_info(), dn.create_gesvdj_info()

    def _handle_of(self, library: Any, failure: type[Exception]) -> int:
        try:
            handle = library.create()
        except failure:  # It needs some of the card's memory, which the pool may be sitting on.
            self.device.pool.release()
            handle = library.create()
        library.set_stream(handle, int(self.context.stream))
        return handle

    @cached_property
    def blas(self) -> int:
        return self._handle_of(cublas, cublas.cuBLASError)

    @cached_property
    def addresses_kernel(self) -> Any:
        return self.device.load([ADDRESSES])[0]

    def plan(self, problem: Problem) -> Routine:
        def run(*addresses: int) -> None:
            self.context.enter()
            getattr(_Call(self, problem), problem.name)(*addresses)

        return run


class _Call:
    """One run of a problem, with a method for each name. Its scratch memory lasts as long as it does."""

    def __init__(self, solver: Solver, problem: Problem) -> None:
        self._solver, self._problem, self._handle, self._device = solver, problem, solver.handle, solver.device
        _, dtype, self._batch, self._m, self._n, self._columns, _ = problem
        (self._letter, self._type), self._real_type = _TYPES[dtype.name], _TYPES[dtype.real.name][1]
        self._item, self._real_item, self._is_complex = dtype.itemsize, dtype.real.itemsize, dtype.kind == "c"
        self._step = self._m * self._n * self._item  # from one matrix to the next
        self._scratch: list[Buffer] = []

    def _typed(self, name: str) -> Callable[..., Any]:
        return partial(getattr(dn, self._letter + name), self._handle)

    def _general(self, name: str) -> Callable[..., Any]:
        return partial(getattr(dn, name), self._handle, self._solver.options)

    def _allocate(self, nbytes: int) -> int:
        self._scratch.append(self._device.allocate(max(nbytes, 1)))
        return self._scratch[-1].address

    def _workspace(self, elements: int) -> tuple[int, int]:
        return self._allocate(elements * self._item), elements

    def _workspaces(self, on_device: int, on_host: int) -> tuple[int, int, int, int]:
        """For the general routines. One that uses the host's memory must be followed by `_finish`."""
        self._host = numpy.empty(on_host, numpy.uint8)
        return self._allocate(on_device), on_device, self._host.ctypes.data, on_host

    def _finish(self) -> None:
        if self._host.size:
            self._device.synchronize()

    def _copy(self, target: int, source: int, nbytes: int) -> int:
        self._device.copy(Buffer(target, nbytes), Buffer(source, nbytes))
        return target

    def _expendable(self, a: int) -> int:
        """A copy of the matrices, for a routine that overwrites them."""
        return self._copy(self._allocate(self._batch * self._step), a, self._batch * self._step)

    def _addresses(self, first: int, step: int) -> int:
        """A table of where each matrix starts, which is how the batched routines take them."""
        table = self._allocate(8 * self._batch)
        arguments = struct.pack("4q", table, first, step, self._batch)
        self._device.launch(self._solver.addresses_kernel, -(-self._batch // ADDRESSES.threads), arguments)
        return table

    @property
    def _is_many(self) -> bool:
        """Whether a block for each matrix is faster than the whole card for one matrix after another."""
        return self._batch > 1 and (self._n <= 128 or 32 * self._batch >= self._n)

    def lu(self, a: int, factors: int, pivots: int, status: int) -> None:
        n, step = self._n, self._step
        self._copy(factors, a, self._batch * step)
        if self._is_many:
            factorize = getattr(cublas, f"{self._letter}getrf_batched")
            factorize(self._solver.blas, n, self._addresses(factors, step), n, pivots, status, self._batch)
            return
        work, _ = self._workspace(self._typed("getrf_buffer_size")(n, n, factors, n))
        for i in range(self._batch):
            self._typed("getrf")(n, n, factors + i * step, n, work, pivots + i * n * _INT, status + i * _INT)

    def solve(self, a: int, b: int, x: int, status: int) -> None:
        n, columns, step, batch = self._n, self._columns, self._step, self._batch
        factors, pivots, x_step = (
            self._allocate(batch * step),
            self._allocate(batch * n * _INT),
            n * columns * self._item,
        )
        self.lu(a, factors, pivots, status)
        self._copy(x, b, batch * x_step)
        if self._is_many:
            substitute, unread = getattr(cublas, f"{self._letter}getrs_batched"), numpy.zeros(1, numpy.int32)
            left, right = self._addresses(factors, step), self._addresses(x, x_step)
            substitute(self._solver.blas, _AS_IT_IS, n, columns, left, n, pivots, right, n, unread.ctypes.data, batch)
            return
        substitute, ignored = self._typed("getrs"), self._allocate(_INT)
        for i in range(batch):
            substitute(_AS_IT_IS, n, columns, factors + i * step, n, pivots + i * n * _INT, x + i * x_step, n, ignored)

    def cholesky(self, a: int, lower: int, status: int) -> None:
        n, step = self._n, self._step
        self._copy(lower, a, self._batch * step)
        if self._is_many:
            self._typed("potrf_batched")(_LOWER, n, self._addresses(lower, step), n, status, self._batch)
            return
        work = self._workspace(self._typed("potrf_buffer_size")(_LOWER, n, lower, n))
        for i in range(self._batch):
            self._typed("potrf")(_LOWER, n, lower + i * step, n, *work, status + i * _INT)

    def qr(self, a: int, reflectors: int, scales: int, q: int, status: int) -> None:
        m, n, columns, k = self._m, self._n, self._columns, min(self._m, self._n)
        expand = "ungqr" if self._is_complex else "orgqr"
        self._copy(reflectors, a, self._batch * self._step)
        size = self._typed("geqrf_buffer_size")(m, n, reflectors, m)
        if columns:
            size = max(size, self._typed(f"{expand}_buffer_size")(m, columns, k, q, m, scales))
        work = self._workspace(size)
        for i in range(self._batch):
            matrix, tau = reflectors + i * self._step, scales + i * k * self._item
            self._typed("geqrf")(m, n, matrix, m, tau, *work, status + i * _INT)
            if columns:
                basis = self._copy(q + i * m * columns * self._item, matrix, m * k * self._item)
                self._typed(expand)(m, columns, k, basis, m, tau, *work, status + i * _INT)

    def eigh(self, a: int, values: int, vectors: int, status: int) -> None:
        n, batch, job = self._n, self._batch, (int(self._columns > 0), int(self._problem.upper))
        a = self._copy(vectors, a, batch * self._step) if self._columns else self._expendable(a)
        if batch > 1 and n <= JACOBI_EXTENT:
            name, options = "heevj_batched" if self._is_complex else "syevj_batched", self._solver.jacobi_eigh
            work = self._workspace(self._typed(f"{name}_buffer_size")(*job, n, a, n, values, options, batch))
            self._typed(name)(*job, n, a, n, values, *work, status, options, batch)
            return

        def problem(i: int) -> tuple[int, ...]:
            w = values + i * n * self._real_item
            return *job, n, self._type, a + i * self._step, n, self._real_type, w, self._type

        if batch == 1:
            spaces = self._workspaces(*self._general("xsyevd_buffer_size")(*problem(0)))
            self._general("xsyevd")(*problem(0), *spaces, status)
        else:
            spaces = self._workspaces(*self._general("xsyev_batched_buffer_size")(*problem(0), min(batch, _EIGH_PIECE)))
            for i in range(0, batch, _EIGH_PIECE):
                self._general("xsyev_batched")(*problem(i), *spaces, status + i * _INT, min(batch - i, _EIGH_PIECE))
        self._finish()

    def eig(self, a: int, values: int, vectors: int, status: int) -> None:
        n, kind, a = self._n, self._type, self._expendable(a)
        complex_type = _TYPES["complex64" if self._real_item == 4 else "complex128"][1]

        def problem(i: int) -> tuple[int, ...]:
            w, v = values + 2 * i * n * self._real_item, vectors + i * n * self._columns * self._item
            job = _NO_VECTORS, int(self._columns > 0)
            return *job, n, kind, a + i * self._step, n, complex_type, w, kind, v, n, kind, v, n, kind

        spaces = self._workspaces(*self._general("xgeev_buffer_size")(*problem(0)))
        for i in range(self._batch):
            self._general("xgeev")(*problem(i), *spaces, status + i * _INT)
        self._finish()

    def svd(self, a: int, u: int, s: int, vh: int, status: int) -> None:
        """No matrix is wider than it is tall."""
        m, n, columns, kind, a = self._m, self._n, self._columns, self._type, self._expendable(a)
        job = ord("N" if not columns else "A" if columns > n else "S")

        def problem(i: int) -> tuple[int, ...]:
            left, right = u + i * m * columns * self._item, vh + i * n * min(n, columns) * self._item
            values = self._real_type, s + i * n * self._real_item
            return job, job, m, n, kind, a + i * self._step, m, *values, kind, left, m, kind, right, n, kind

        spaces = self._workspaces(*self._general("xgesvd_buffer_size")(*problem(0)))
        for i in range(self._batch):
            self._general("xgesvd")(*problem(i), *spaces, status + i * _INT)
        self._finish()

    def jacobi_svd(self, a: int, u: int, s: int, v: int, status: int) -> None:
        m, n, options = self._m, self._n, self._solver.jacobi_svd
        problem = int(self._columns > 0), m, n, self._expendable(a), m, s, u, m, v, n
        work = self._workspace(self._typed("gesvdj_batched_buffer_size")(*problem, options, self._batch))
        self._typed("gesvdj_batched")(*problem, *work, status, options, self._batch)
