"""Holds a function's gradients to finite differences."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy

from frit import torch
from frit._ops.nests import leaves
from frit.torch._tensor import Tensor
from frit.torch.autograd._jacobians import as_tuple, blocks, pulled_back

__all__ = ["GradcheckError", "gradcheck", "gradgradcheck"]


class GradcheckError(RuntimeError):
    pass


def _tracked(items: Any) -> list[Tensor]:
    return [each for each in leaves(items) if isinstance(each, Tensor) and each.requires_grad]


def _inexact(results: Any) -> list[Tensor]:
    tensors = [each for each in as_tuple(results) if isinstance(each, Tensor)]
    return [each for each in tensors if each.is_floating_point() or each.is_complex()]


def _on_host(tensor: Tensor) -> Any:
    return tensor.detach().to("cpu", torch.complex128 if tensor.is_complex() else torch.float64, copy=True).numpy()


def _real_rows(results: Sequence[Tensor]) -> Any:
    """All the results as one vector, in which a complex one has its real parts and then its imaginary ones."""
    arrays = [_on_host(each).ravel() for each in results]
    return numpy.concatenate([part for x in arrays for part in ((x.real, x.imag) if x.dtype.kind == "c" else (x,))])


def _numerical(call: Callable[[], Any], tensor: Tensor, eps: float) -> Any:
    """It changes the input itself, which the function may also reach as a module's parameter."""
    data, original, columns = tensor.data, _on_host(tensor), []
    for position in numpy.ndindex(*original.shape):

        def moved(step: complex, position: tuple[int, ...] = position) -> Any:
            data[position] = (original[position] + step).item()
            return _real_rows(_inexact(call()))

        try:
            units = (1, 1j) if tensor.is_complex() else (1,)
            columns.append(sum(unit * (moved(eps * unit) - moved(-eps * unit)) / (2 * eps) for unit in units))
        finally:
            data[position] = original[position].item()
    return numpy.stack(columns, axis=1)


def _analytical(outputs: Sequence[Tensor], inputs: Sequence[Tensor]) -> list[Any]:
    rows = []
    for output in outputs:
        for unit in (1, 1j) if output.is_complex() else (1,):
            shapes = [(output.numel(), each.numel()) for each in inputs]
            found = zip(blocks(output, inputs, unit=unit), shapes)
            rows.append([numpy.zeros(shape) if x is None else _on_host(x).reshape(shape) for x, shape in found])
    return list(map(numpy.concatenate, zip(*rows)))


def _ignores_its_gradient(outputs: Sequence[Tensor], inputs: Sequence[Tensor]) -> bool:
    """A Jacobian does not show that for a single result, whose incoming gradient is always 1."""
    found = pulled_back(outputs, inputs, list(map(torch.zeros_like, outputs)), False)
    return any(each is not None and bool((each != 0).any()) for each in found)


def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    check_undefined_grad: bool = True,
    check_grad_dtypes: bool = False,
    check_batched_grad: bool = False,
    check_batched_forward_grad: bool = False,
    check_forward_ad: bool = False,
    check_backward_ad: bool = True,
    fast_mode: bool = False,
    masked: bool | None = None,
) -> bool:
    """The checks of dtypes, of batches and of undefined gradients cannot fail in frit, whose engine sees to those.

    `masked` is for sparse tensors, and `fast_mode` is a speed hint.
    """
    if check_forward_ad or check_batched_forward_grad or not check_backward_ad:
        raise NotImplementedError("frit has no forward-mode differentiation to check")
    arguments = as_tuple(inputs)
    tracked = _tracked(arguments)
    if not tracked:
        raise ValueError("gradcheck expects at least one input tensor to require gradient")
    if any(each.dtype not in (torch.float64, torch.complex128) for each in tracked):
        warnings.warn("an input of gradcheck is not in double precision, so the check will likely fail", stacklevel=2)
    outputs = _inexact(func(*arguments))
    if not outputs:
        return True
    first, again = _analytical(outputs, tracked), _analytical(outputs, tracked)
    for place, tensor in enumerate(tracked):
        if not tensor.numel():
            continue
        numerical = _numerical(lambda: func(*arguments), tensor, eps)
        if not numpy.allclose(first[place], numerical, rtol, atol):
            complaint = f"Jacobian mismatch for input {place},\nnumerical:\n{numerical}\nanalytical:\n{first[place]}"
        elif not numpy.allclose(first[place], again[place], 0, nondet_tol):
            complaint = f"Backward is not reentrant: two passes differ for input {place} by more than {nondet_tol}"
        elif _ignores_its_gradient(outputs, [tensor]):
            complaint = f"backward not multiplied by grad_output, for input {place}"
        else:
            continue
        if raise_exception:
            raise GradcheckError(complaint)
        return False
    return True


def gradgradcheck(
    func: Callable[..., Any],
    inputs: Any,
    grad_outputs: Any = None,
    *,
    gen_non_contig_grad_outputs: bool = False,
    check_fwd_over_rev: bool = False,
    check_rev_over_rev: bool = True,
    **options: Any,
) -> bool:
    """The other options are those of `gradcheck`."""
    arguments = as_tuple(inputs)
    if grad_outputs is None:
        shaped = _tracked(as_tuple(func(*arguments)))
        drawn = [torch.rand((*x.shape, 2), dtype=x.dtype, device=x.device)[..., 0].mul_(2).sub_(1) for x in shaped]
        grad_outputs = [(x.detach() if gen_non_contig_grad_outputs else x.clone()).requires_grad_() for x in drawn]

    def gradients(*given: Any) -> tuple[Any, ...]:
        args, vectors = given[: len(arguments)], given[len(arguments) :]
        return pulled_back(_tracked(as_tuple(func(*args))), _tracked(args), vectors, create_graph=True)

    modes = {"check_forward_ad": check_fwd_over_rev, "check_backward_ad": check_rev_over_rev}
    return gradcheck(gradients, (*arguments, *as_tuple(grad_outputs)), **modes, **options)
