"""The primitives that factorise stacks of matrices. Each fills one block with its results, and then an int32 status
for each matrix, which is 0 if all went well. Where it is not, the other results mean nothing."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._primitives.calls.hosted import Hosted
from frit._primitives.form import Form, Shape
from frit._primitives.node import Array, Operation, view_of_bytes
from frit._runtime.algebra import Problem
from frit._runtime.device import Routine

Results = list[tuple[DType, Shape]]  # for one matrix


class Parts(NamedTuple):
    """The parameter: the problem, and the form and first byte of each result in the block."""

    problem: Problem
    forms: tuple[Form, ...]
    shifts: tuple[int, ...]


class Factorization(Hosted):
    def results(self, problem: Problem) -> Results:
        raise NotImplementedError

    def compute(self, problem: Problem, *operands: Any) -> Sequence[Any]:
        """The results through NumPy, with None for those that are not wanted."""
        raise NotImplementedError

    def status(self, found: Sequence[Any] | None, *operands: Any) -> Any:
        """`found` is None if NumPy failed."""
        return found is None

    def library_routine(self, op: Operation) -> Routine | None:
        (problem, _, shifts), library = op.parameter, op.result.device.solver
        if library is None:
            return None
        run = library.plan(problem)
        return lambda *addresses: run(*addresses[:-1], *[addresses[-1] + shift for shift in shifts])

    def waits(self, op: Operation) -> bool:
        return True

    def work(self, op: Operation) -> int:
        _, _, batch, m, n, columns, _ = op.parameter.problem
        return 2 * batch * m * n * (min(m, n) + columns)

    def evaluate(self, op: Operation, operands: list[Any], out: Array) -> None:
        problem, forms, shifts = op.parameter
        *results, status = (view_of_bytes(out, form, at // form.dtype.itemsize) for form, at in zip(forms, shifts))

        def attempt(place: Any) -> bool:
            try:
                found = self.compute(problem, *(operand[place] for operand in operands))
            except numpy.linalg.LinAlgError:
                found = None
            status[place] = self.status(found, *(operand[place] for operand in operands))
            for target, source in zip(results, [numpy.nan] * len(results) if found is None else found):
                if source is not None:
                    target[place] = source
            return found is not None

        if not attempt(...) and status.ndim:  # NumPy does not say which matrix failed.
            for place in numpy.ndindex(status.shape):
                attempt(place)


class Solve(Factorization):
    """(a, b): x, such that a @ x = b."""

    name = "solve"

    def results(self, problem: Problem) -> Results:
        return [(problem.dtype, (problem.n, problem.columns))]

    def compute(self, problem: Problem, *operands: Any) -> Sequence[Any]:
        return [numpy.linalg.solve(*operands)]


class Lu(Factorization):
    """(a): both factors in one matrix, and the row, counted from 1, with which each was swapped.

    The results hold whatever the status, which is the place of U's first zero on the diagonal, counted from 1.
    """

    name = "lu"

    def results(self, problem: Problem) -> Results:
        return [(problem.dtype, (problem.m, problem.n)), (dtypes.int32, (min(problem.m, problem.n),))]

    def library_routine(self, op: Operation) -> Routine | None:
        return super().library_routine(op) if op.parameter.problem.m == op.parameter.problem.n else None

    def compute(self, problem: Problem, *operands: Any) -> Sequence[Any]:
        """NumPy has no such routine. Crout's order makes each step two products with a vector."""
        shape, inner = operands[0].shape, min(problem.m, problem.n)
        a = operands[0].reshape(-1, *shape[-2:]).copy()
        pivots, each = numpy.empty((len(a), inner), numpy.int32), numpy.arange(len(a))
        for k in range(inner):
            a[:, k:, k : k + 1] -= a[:, k:, :k] @ a[:, :k, k : k + 1]
            pivots[:, k] = rows = k + (abs(a[:, k:, k].real) + abs(a[:, k:, k].imag)).argmax(1)
            a[each, k], a[each, rows] = a[each, rows], a[each, k]
            a[:, k : k + 1, k + 1 :] -= a[:, k : k + 1, :k] @ a[:, :k, k + 1 :]
            a[:, k + 1 :, k] /= numpy.where(a[:, k, k] == 0, 1, a[:, k, k])[:, None]
        return a.reshape(shape), pivots.reshape(*shape[:-2], inner) + 1

    def status(self, found: Any, *operands: Any) -> Any:
        is_zero = found[0].diagonal(0, -2, -1) == 0
        return is_zero.any(-1) * (is_zero.argmax(-1) + 1)


class Determinant(Factorization):
    """(a): its determinant's sign, and the logarithm of its magnitude, in double precision."""

    name = "determinant"

    def results(self, problem: Problem) -> Results:
        return [(problem.dtype, ()), (dtypes.float64, ())]

    def compute(self, problem: Problem, *operands: Any) -> Sequence[Any]:
        return numpy.linalg.slogdet(operands[0].astype(numpy.promote_types(problem.dtype.numpy, float), copy=False))


class Cholesky(Factorization):
    """(a), of which the lower triangle is read: a matrix whose lower triangle is the factor."""

    name = "cholesky"

    def results(self, problem: Problem) -> Results:
        return [(problem.dtype, (problem.n, problem.n))]

    def compute(self, problem: Problem, *operands: Any) -> Sequence[Any]:
        return [numpy.linalg.cholesky(operands[0])]

    def status(self, found: Sequence[Any] | None, *operands: Any) -> Any:
        """The order of the first leading minor that is not positive definite."""

        def fails(order: int) -> bool:
            try:
                return numpy.linalg.cholesky(operands[0][..., :order, :order]) is None
            except numpy.linalg.LinAlgError:
                return True

        return 0 if found else bisect_left(range(operands[0].shape[-1]), True, key=fails)


class Qr(Factorization):
    """(a): a matrix whose upper triangle is R, the reflectors' scales, and `columns` of Q.

    The reflectors, below the triangle, and their scales are only there if no columns are wanted.
    """

    name = "qr"

    def results(self, problem: Problem) -> Results:
        _, dtype, _, m, n, columns, _ = problem
        return [(dtype, (m, n)), (dtype, (min(m, n),)), (dtype, (m, columns))]

    def compute(self, problem: Problem, *operands: Any) -> Sequence[Any]:
        if not problem.columns:
            reflectors, scales = numpy.linalg.qr(operands[0], "raw")
            return reflectors.mT, scales, None
        q, r = numpy.linalg.qr(operands[0], "complete" if problem.columns == problem.m else "reduced")
        tall = numpy.zeros_like(operands[0])
        tall[..., : r.shape[-2], :] = r
        return tall, None, q


class Eigh(Factorization):
    """(a), of which one triangle is read: the eigenvalues in rising order, and the vectors."""

    name = "eigh"

    def results(self, problem: Problem) -> Results:
        return [(problem.dtype.real, (problem.n,)), (problem.dtype, (problem.n, problem.columns))]

    def compute(self, problem: Problem, *operands: Any) -> Sequence[Any]:
        arguments: Any = operands[0], "U" if problem.upper else "L"
        return numpy.linalg.eigh(*arguments) if problem.columns else (numpy.linalg.eigvalsh(*arguments), None)


class Eig(Factorization):
    """(a): the eigenvalues and the right vectors. Those of a real matrix are packed as LAPACK does it: for a conjugate
    pair, one column has the real part of the first vector, and the next has its imaginary part."""

    name = "eig"

    def results(self, problem: Problem) -> Results:
        values = dtypes.complex64 if problem.dtype.real is dtypes.float32 else dtypes.complex128
        return [(values, (problem.n,)), (problem.dtype, (problem.n, problem.columns))]

    def compute(self, problem: Problem, *operands: Any) -> Sequence[Any]:
        if not problem.columns:
            return numpy.linalg.eigvals(operands[0]), None
        values, vectors = numpy.linalg.eig(operands[0])
        if problem.dtype.kind == "c":
            return values, vectors
        return values, numpy.where(values.imag[..., None, :] < 0, -vectors.imag, vectors.real)


class Svd(Factorization):
    """(a): `columns` of U, the singular values in falling order, and the adjoint of V.

    Both are square if U is. On a GPU, no matrix is wider than it is tall.
    """

    name = "svd"

    def results(self, problem: Problem) -> Results:
        _, dtype, _, m, n, columns, _ = problem
        return [(dtype, (m, min(m, columns))), (dtype.real, (min(m, n),)), (dtype, (min(n, columns), n))]

    def compute(self, problem: Problem, *operands: Any) -> Sequence[Any]:
        if not problem.columns:
            return None, numpy.linalg.svd(operands[0], compute_uv=False), None
        return numpy.linalg.svd(operands[0], problem.columns > min(problem.m, problem.n))


class JacobiSvd(Factorization):
    """(a), for many small matrices: all of U, the singular values, and V itself."""

    name = "jacobi_svd"

    def results(self, problem: Problem) -> Results:
        _, dtype, _, m, n, _, _ = problem
        return [(dtype, (m, m)), (dtype.real, (min(m, n),)), (dtype, (n, n))]

    def compute(self, problem: Problem, *operands: Any) -> Sequence[Any]:
        u, s, vh = numpy.linalg.svd(operands[0])
        return u, s, vh.conj().mT


SOLVE, LU, DETERMINANT, CHOLESKY, QR = Solve(), Lu(), Determinant(), Cholesky(), Qr()
EIGH, EIG, SVD, JACOBI_SVD = Eigh(), Eig(), Svd(), JacobiSvd()
