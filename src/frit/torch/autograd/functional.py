"""Jacobians, Hessians and their products with vectors, for functions of tensors."""

from collections.abc import Callable, Sequence
from typing import Any

from frit import torch
from frit.torch._tensor import Tensor
from frit.torch.autograd._jacobians import blocks, pulled_back

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]

Tensors = tuple[Tensor, ...]


def _tensors(given: Any, role: str) -> Tensors:
    tensors = given if isinstance(given, tuple) else (given,)
    for each in tensors:
        if not isinstance(each, Tensor):
            raise TypeError(f"expected a Tensor or a tuple of them for {role}, got {type(each).__name__}")
    return tensors


def _like(example: Any, found: Sequence[Any]) -> Any:
    return tuple(found) if isinstance(example, tuple) else found[0]


class _Call:
    """One call of the function, at fresh places on the tape."""

    def __init__(self, func: Callable[..., Any], inputs: Any, create_graph: bool, strict: bool) -> None:
        self.create_graph, self.strict = create_graph, strict
        self.inputs = tuple(
            each.view_as(each) if create_graph and each.requires_grad else each.detach().requires_grad_()
            for each in _tensors(inputs, "the inputs")
        )
        self.result = func(*self.inputs)
        self.outputs = _tensors(self.result, "the function's results")
        if strict and not all(each.requires_grad for each in self.outputs):
            raise RuntimeError("a result of the function is independent of all inputs, which strict mode forbids")

    def require_scalar(self) -> None:
        if isinstance(self.result, tuple) or self.result.numel() != 1:
            raise RuntimeError("expected the function to return a single Tensor with a single element")

    def filled(self, found: Any, like: Tensor, leading: tuple[int, ...] = ()) -> Tensor:
        if found is not None:
            return found if self.create_graph else found.detach()
        if self.strict:
            raise RuntimeError("a derivative of the function is zero by independence, which strict mode forbids")
        return like.new_zeros((*leading, *like.shape)).requires_grad_(self.create_graph)

    def pair(self, example: Any, found: Sequence[Any], likes: Tensors) -> tuple[Any, Any]:
        outputs = [self.filled(each, each) for each in self.outputs]
        return _like(self.result, outputs), _like(example, list(map(self.filled, found, likes)))

    def gradients(self) -> tuple[Any, ...]:
        self.require_scalar()
        return pulled_back(self.outputs, self.inputs, [None], create_graph=True)

    def pushed_forward(self, outputs: Sequence[Any], vectors: Tensors) -> Sequence[Any]:
        """A pull-back is linear in its vector, so its own pull-back is the push-forward."""
        probes = [torch.zeros_like(each).requires_grad_() for each in outputs]
        return pulled_back(pulled_back(outputs, self.inputs, probes, True), probes, vectors, self.create_graph)


def _vectors(v: Any, likes: Tensors) -> Tensors:
    if v is None:
        if len(likes) != 1 or likes[0].numel() != 1:
            raise RuntimeError("The vector v can only be None if it stands for a single Tensor with a single element")
        return (torch.ones_like(likes[0]),)
    vectors = _tensors(v, "v")
    given, wanted = ([tuple(each.shape) for each in group] for group in (vectors, likes))
    if given != wanted:
        raise RuntimeError(f"expected v to have the shapes {wanted}, got {given}")
    return vectors


@torch.enable_grad()
def vjp(func: Any, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> tuple[Any, Any]:
    call = _Call(func, inputs, create_graph, strict)
    found = pulled_back(call.outputs, call.inputs, _vectors(v, call.outputs), create_graph)
    return call.pair(inputs, found, call.inputs)


@torch.enable_grad()
def jvp(func: Any, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> tuple[Any, Any]:
    call = _Call(func, inputs, create_graph, strict)
    return call.pair(call.result, call.pushed_forward(call.outputs, _vectors(v, call.inputs)), call.outputs)


@torch.enable_grad()
def vhp(func: Any, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> tuple[Any, Any]:
    call = _Call(func, inputs, create_graph, strict)
    found = pulled_back(call.gradients(), call.inputs, _vectors(v, call.inputs), create_graph)
    return call.pair(inputs, found, call.inputs)


@torch.enable_grad()
def hvp(func: Any, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> tuple[Any, Any]:
    call = _Call(func, inputs, create_graph, strict)
    gradients = [torch.zeros_like(x) if found is None else found for found, x in zip(call.gradients(), call.inputs)]
    return call.pair(inputs, call.pushed_forward(gradients, _vectors(v, call.inputs)), call.inputs)


@torch.enable_grad()
def jacobian(
    func: Any,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    """`vectorize` and `strategy` are speed hints."""
    if strategy not in ("reverse-mode", "forward-mode"):
        raise AssertionError(f"expected 'reverse-mode' or 'forward-mode' for the strategy, got {strategy!r}")
    call, rows = _Call(func, inputs, create_graph, strict), []
    for output in call.outputs:
        found = blocks(output, call.inputs, create_graph)
        rows.append(_like(inputs, [call.filled(*pair, output.shape) for pair in zip(found, call.inputs)]))
    return _like(call.result, rows)


def hessian(
    func: Any,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Any:
    def gradients(*tensors: Tensor) -> Any:
        call = _Call(func, tensors, True, strict)
        return _like(inputs, list(map(call.filled, call.gradients(), call.inputs)))

    return jacobian(gradients, inputs, create_graph, strict, vectorize, outer_jacobian_strategy)
