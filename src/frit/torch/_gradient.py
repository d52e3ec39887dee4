"""Turns the gradients of a backward pass, which may share memory and be broadcast, into the program's tensors."""

from frit._graph.value import Value, fresh
from frit._ops.autograd.tape import taping
from frit._ops.elementwise import compute_in, copy
from frit._ops.operand import as_class
from frit._primitives.form import Form
from frit.torch._inplace import put
from frit.torch._tensor import Tensor


def own(gradient: Value, form: Form) -> Tensor:
    """With a storage of its own, lying as the form does."""
    if gradient._form is form and gradient._node is not None:
        return fresh(Tensor, form, gradient._node)
    order = range(len(form.shape)) if form.contiguous or form.overlaps else form.memory_order()
    return as_class(Tensor, copy(gradient, None, order))


def accumulate(tensor: Tensor, gradient: Value) -> Tensor:
    total = tensor._grad
    if total is None:
        total = tensor._grad = own(gradient, tensor._form)
    elif taping():
        total = tensor._grad = compute_in(total._form.dtype, "add", total, gradient)
    else:
        put(total, compute_in(total._form.dtype, "add", total, gradient))
    return total
