"""Views that put the axes in another order."""

from functools import lru_cache
from operator import index
from typing import Any

from frit._ops.elementwise import RULES_KEPT, compute_in
from frit._ops.views import restrided
from frit._primitives.form import Form, Shape
from frit.torch._arguments import axes_of, axis_of, integers_of
from frit.torch._functions.reshaping import sizes_of
from frit.torch._registry import attribute, function, method, operation
from frit.torch._tensor import Tensor


@lru_cache(RULES_KEPT)
def _permuted(form: Form, dims: Shape) -> tuple[Form, int]:
    if len(dims) != len(form.shape):
        raise RuntimeError(f"permute: expected an ordering of {len(form.shape)} dimensions, got {list(dims)}")
    return form.permuted(axes_of(dims, len(dims))), 0


@function()
def permute(input: Tensor, dims: Any) -> Tensor:
    return restrided(input, _permuted, tuple(map(index, dims)))


@method("permute")
def permute_method(self: Tensor, *order: Any, dims: Any = None) -> Tensor:
    return restrided(self, _permuted, sizes_of(order, dims, "permute"))


@lru_cache(RULES_KEPT)
def _moved(form: Form, source: Shape, destination: Shape) -> tuple[Form, int]:
    rank = len(form.shape)
    if len(source) != len(destination):
        raise RuntimeError(f"movedim: source {source} and destination {destination} should have the same length")
    moved = dict(zip(axes_of(destination, rank), axes_of(source, rank)))
    rest = (axis for axis in range(rank) if axis not in moved.values())
    return form.permuted([moved[place] if place in moved else next(rest) for place in range(rank)]), 0


@operation("movedim", "moveaxis", out=False)
def movedim(input: Tensor, source: Any, destination: Any) -> Tensor:
    return restrided(input, _moved, integers_of((source,)), integers_of((destination,)))


@lru_cache(RULES_KEPT)
def _transposed(form: Form, dim0: int, dim1: int) -> tuple[Form, int]:
    rank = len(form.shape)
    first, second = axis_of(dim0, rank), axis_of(dim1, rank)
    return form.permuted([{first: second, second: first}.get(axis, axis) for axis in range(rank)]), 0


@operation("transpose", "swapdims", out=False)
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    return restrided(input, _transposed, index(dim0), index(dim1))


@operation(out=False)
def swapaxes(input: Tensor, axis0: int, axis1: int) -> Tensor:
    return transpose(input, axis0, axis1)


@operation(out=False)
def t(input: Tensor) -> Tensor:
    if len(input._form.shape) > 2:
        raise RuntimeError(f"t() expects a tensor with <= 2 dimensions, but self is {input.ndim}D")
    return restrided(input, _transposed, 0, -1)


@attribute("T")
def with_axes_reversed(self: Tensor) -> Tensor:
    return restrided(self, _permuted, tuple(range(len(self._form.shape)))[::-1])


@attribute("mT")
def with_matrices_transposed(self: Tensor) -> Tensor:
    rank = len(self._form.shape)
    if rank == 1:
        raise RuntimeError("only matrices or batches of matrices can be transposed this way. Got 1-D tensor.")
    return restrided(self, _transposed, -2 if rank else 0, -1)


def conjugated(tensor: Tensor) -> Tensor:
    element = tensor._form.dtype
    return compute_in(element, "conjugate", tensor) if element.kind == "c" else tensor


@attribute("mH")
@operation(out=False)
def adjoint(input: Tensor) -> Tensor:
    """Of complex numbers it is a copy."""
    return conjugated(with_matrices_transposed(input))


@attribute("H")
def matrix_adjoint(self: Tensor) -> Tensor:
    if self.ndim > 2:
        raise RuntimeError(f"tensor.H is only supported on matrices. Got {self.ndim}-D tensor; consider tensor.mH")
    return adjoint(self)
