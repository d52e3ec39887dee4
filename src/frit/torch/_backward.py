"""Runs the backward pass for tensors, and hands the gradients over."""

from collections.abc import Sequence
from typing import Any

from frit._graph.evaluate import evaluate
from frit._graph.value import Value
from frit._ops.autograd import backward as engine
from frit._ops.autograd.tape import Origin, origin_of, switched
from frit._ops.elementwise import compute_in, copy, full
from frit._ops.operand import as_class
from frit._primitives.form import Form
from frit.torch._arguments import require_tensor, same_device
from frit.torch._inplace import put
from frit.torch._tensor import Tensor


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, Tensor) else list(given)


def _seeds(outputs: Sequence[Tensor], gradients: Any) -> list[tuple[Origin, Value]]:
    gradients = [None] * len(outputs) if gradients is None else _listed(gradients)
    if len(gradients) != len(outputs):
        raise RuntimeError(f"got {len(outputs)} tensors and {len(gradients)} gradients")
    seeds: list[tuple[Origin, Value]] = []
    for place, (output, gradient) in enumerate(zip(outputs, gradients)):
        origin, form = origin_of(require_tensor(output, "backward", "tensors")), output._form
        if origin is None:
            raise RuntimeError(f"element {place} of tensors does not require grad and does not have a grad_fn")
        if gradient is None:
            if form.size != 1 or form.dtype.kind == "c":
                raise RuntimeError("grad can be implicitly created only for real scalar outputs")
            gradient = full(Tensor, form.viewed(form.shape), 1)
        elif require_tensor(gradient, "backward", "gradient")._form.shape != form.shape:
            raise RuntimeError(f"Mismatch in shape: gradient {place} is {gradient._form} and its output is {form}")
        same_device(output, gradient)
        seeds.append((origin, gradient))
    return seeds


def _origins(inputs: Sequence[Tensor]) -> list[Any]:
    origins = [origin_of(require_tensor(tensor, "grad", "inputs")) for tensor in inputs]
    if not origins:
        raise RuntimeError("`inputs` cannot be empty")
    if None in origins:
        raise RuntimeError("One of the differentiated Tensors does not require grad")
    return origins


def _own(gradient: Value, form: Form) -> Tensor:
    """With a storage of its own, lying as the form does."""
    order = range(len(form.shape)) if form.contiguous or form.overlaps else form.memory_order()
    return as_class(Tensor, copy(gradient, None, order))


def _accumulate(tensor: Tensor, gradient: Value, create_graph: bool) -> Tensor:
    total = tensor._grad
    if total is None:
        total = tensor._grad = _own(gradient, tensor._form)
    elif create_graph:
        total = tensor._grad = compute_in(total._form.dtype, "add", total, gradient)
    else:
        put(total, compute_in(total._form.dtype, "add", total, gradient))
    return total


def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    inputs: Any = None,
) -> None:
    outputs, retain = _listed(tensors), create_graph if retain_graph is None else retain_graph
    receivers = None if inputs is None else dict(zip(_origins(inputs := _listed(inputs)), inputs))
    found = engine.backward(_seeds(outputs, grad_tensors), receivers, retain, create_graph)
    totals = []
    with switched(create_graph):
        for origin in list(found):
            tensor, gradient = origin.value() if receivers is None else receivers[origin], found.pop(origin)  # type: ignore[attr-defined]
            if tensor is not None and tensor._origin is origin:
                totals.append(_accumulate(tensor, gradient, create_graph))
            del gradient
    evaluate([*outputs, *totals])


def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> tuple[Any, ...]:
    if is_grads_batched:
        raise NotImplementedError("frit's autograd.grad lacks is_grads_batched")
    if materialize_grads and allow_unused is False:
        raise ValueError("Expected allow_unused to be True or not passed when materialize_grads=True")
    origins, retain = _origins(_listed(inputs)), create_graph if retain_graph is None else retain_graph
    found = engine.backward(_seeds(_listed(outputs), grad_outputs), origins, retain, create_graph)
    if not (allow_unused or materialize_grads) and not all(origin in found for origin in origins):
        raise RuntimeError("One of the differentiated Tensors appears to not have been used in the graph")
    if materialize_grads:
        found = {origin: full(Tensor, origin.form.viewed(origin.form.shape), 0) for origin in origins} | found  # type: ignore[assignment]
    with switched(create_graph):
        return tuple(_own(found[origin], origin.form) if origin in found else None for origin in origins)
