"""`Function`: an operation whose gradient the program supplies."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any
from weakref import ref

from frit._ops.autograd.tape import mode, origin_of, origins_of, released_error, switched
from frit.torch._tensor import Tensor
from frit.torch.autograd._custom import CustomCall, note_dirty, untracked

__all__ = ["Function", "FunctionCtx", "once_differentiable"]


class FunctionCtx:
    needs_input_grad: tuple[bool, ...]

    _call: "ref[CustomCall] | None" = None
    _to_save: tuple[Any, ...] = ()
    _dirty: tuple[Any, ...] = ()
    _non_differentiable: tuple[Any, ...] = ()
    _materializes = True

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        for place, each in enumerate(tensors):
            if each is not None and not isinstance(each, Tensor):
                raise TypeError(f"save_for_backward can only save tensors, but argument {place} is a {type(each)}")
        self._to_save = tensors

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        """Only forward-mode differentiation would read them, and frit has none."""

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        if self._call is None:
            return ()
        call = self._call()
        if call is None:
            raise released_error()
        return call.saved_tensors()

    saved_variables = saved_tensors

    def mark_dirty(self, *args: Tensor) -> None:
        self._dirty = _tensors(args, "mark_dirty")

    def mark_non_differentiable(self, *args: Tensor) -> None:
        self._non_differentiable = _tensors(args, "mark_non_differentiable")

    def set_materialize_grads(self, value: bool) -> None:
        self._materializes = value


def _tensors(given: tuple[Any, ...], caller: str) -> tuple[Tensor, ...]:
    for each in given:
        if not isinstance(each, Tensor):
            raise RuntimeError(f"{caller} expected tensors, got {type(each).__name__}")
    return given


def _in_order(forward: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    bound = inspect.signature(forward).bind(*args, **keywords)
    bound.apply_defaults()
    if bound.kwargs:
        raise TypeError(f"apply() cannot pass the keyword-only arguments {list(bound.kwargs)}")
    return bound.args


class Function:
    generate_vmap_rule = False

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        raise RuntimeError(f"a Function is used through its class, as in {type(self).__name__}.apply(...)")

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("You must implement the forward function for custom autograd.Function.")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> Any:
        """If a subclass has this, its `forward` gets no context."""
        raise NotImplementedError("setup_context is not implemented.")

    @classmethod
    def backward(cls, ctx: Any, *grad_outputs: Any) -> Any:
        return cls.vjp(ctx, *grad_outputs)

    @staticmethod
    def vjp(ctx: Any, *grad_outputs: Any) -> Any:
        raise NotImplementedError("You must implement the backward or vjp method of a Function to differentiate it.")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        context, is_separate = FunctionCtx(), cls.setup_context is not Function.setup_context
        if is_separate:
            args = _in_order(cls.forward, args, kwargs)
        elif kwargs:
            args = _in_order(cls.forward, (context, *args), kwargs)[1:]
        context.needs_input_grad = tuple([isinstance(each, Tensor) and origin_of(each) is not None for each in args])
        origins, was_taping = origins_of(args), mode.enabled
        mode.enabled = False
        try:
            output = cls.forward(*args) if is_separate else cls.forward(context, *args)
            if is_separate:
                cls.setup_context(context, args, output)
        finally:
            mode.enabled = was_taping
        results = output if isinstance(output, tuple) else (output,)
        note_dirty(context, results, origins is not None)
        if origins is None:
            made = [untracked(each, context, args) for each in results]
        else:
            call = CustomCall(cls, context, args, origins)
            made, context._call = call.finish(args, results), ref(call)
        context._to_save = context._dirty = context._non_differentiable = ()
        return getattr(type(output), "_make", tuple)(made) if isinstance(output, tuple) else made[0]


class _Dead(Function):
    """Passes gradients through, as results that depend on `sources` and cannot be differentiated."""

    @staticmethod
    def forward(ctx: Any, gradients: tuple[Any, ...], *sources: Any) -> Any:
        return gradients

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        raise RuntimeError("trying to differentiate twice a function that was marked with @once_differentiable")


def once_differentiable(fn: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(fn)
    def backward(ctx: Any, *incoming: Any) -> Any:
        with switched(False):
            found = fn(ctx, *incoming)
        if origins_of(incoming) is None:
            return found
        return _Dead.apply(found if isinstance(found, tuple) else (found,), *incoming)

    return backward
