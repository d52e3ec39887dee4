"""What formulas on stacks of matrices are written with."""

from collections.abc import Callable
from functools import reduce
from itertools import accumulate

from frit._dtypes import DType
from frit._graph.value import V, Value
from frit._ops.access.positions import iota
from frit._ops.access.slicing import sliced
from frit._ops.matmul import matmul
from frit._ops.operand import Operand, as_class, operand
from frit._ops.views import permute, restrided
from frit._primitives.form import Form


def transposed(a: V) -> V:
    rank = len(a._form.shape)
    return permute(a, [*range(rank - 2), rank - 1, rank - 2])


def adjoint(a: Value) -> Operand:
    return transposed(operand(a).conjugate())


def chained(*factors: Value) -> Operand:
    """Their product, from left to right."""
    return reduce(lambda a, b: matmul(a, b, a.dtype), map(operand, factors))


def raised(a: V, power: int, multiply: Callable[[V, V], V]) -> V:
    """By repeated squaring, for a power of at least 1."""
    squares = accumulate(range(power.bit_length() - 1), lambda square, _: multiply(square, square), initial=a)
    return reduce(multiply, (square for place, square in enumerate(squares) if power >> place & 1))


def as_row(vectors: Value) -> Operand:
    return sliced(operand(vectors), [..., None, slice(None)])


def as_column(vectors: Value) -> Operand:
    return sliced(operand(vectors), [..., None])


def for_each_matrix(numbers: Value) -> Operand:
    return sliced(operand(numbers), [..., None, None])


def _diagonal(form: Form) -> tuple[Form, int]:
    return form.viewed((*form.shape[:-2], min(form.shape[-2:])), (*form.strides[:-2], sum(form.strides[-2:]))), 0


def diagonal(a: V) -> V:
    return restrided(a, _diagonal)


def depths(form: Form) -> Operand:
    """How far below the diagonal each element of such a matrix is."""
    rows, columns = (iota(Operand, extent, form.device) for extent in form.shape[-2:])
    return as_column(rows) - columns


def identity(like: V, dtype: DType | None = None) -> V:
    form = like._form
    return as_class(like._cls, depths(form).equals(0).broadcast(form.shape).to(dtype or form.dtype))


def onto_triangle(a: Operand, upper: bool = False) -> Operand:
    """From the gradient of a Hermitian matrix, that of the one triangle from which it was read."""
    depth, both = -depths(a._form) if upper else depths(a._form), a + adjoint(a)
    return (depth > 0).where(both, depth.equals(0).where(both * 0.5, 0))


def _in_each_matrix(flags: Operand) -> Operand:
    rank = len(flags.shape)
    return flags.sum([rank - 2, rank - 1]) > 0


def has_nan(a: Value) -> Operand:
    return _in_each_matrix(operand(a).call("isnan"))


def has_non_finite(a: Value) -> Operand:
    return _in_each_matrix(~operand(a).call("isfinite"))
