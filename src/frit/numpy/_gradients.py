"""`frit.grad` and `frit.value_and_grad`, for functions of NumPy's or CuPy's arrays."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from operator import index
from typing import Any

import numpy

from frit._graph.evaluate import evaluate
from frit._graph.exchange import to_host
from frit._graph.value import Value
from frit._ops.autograd.backward import backward, start_tracking
from frit._ops.autograd.tape import is_tracked, mode, origin_of, switched, tape
from frit._ops.autograd.unchecked import copied_if_lent
from frit._ops.elementwise import copy, full
from frit._ops.nests import leaves, mapped
from frit._ops.operand import as_class
from frit._runtime.device import lock
from frit.numpy._array import BaseArray
from frit.numpy._door import Door, Foreign
from frit.numpy._ndarray import DOOR
from frit.numpy._tracking import as_scalar, stands_for_scalar


@contextmanager
def _recording() -> Iterator[bool]:
    """Gives whether it is inside another. After the outermost, every array that the program has kept is plain again."""
    if mode.joined is not None:
        yield True
        return
    with lock:
        tape.watched += 1
    saver, mode.saver, mode.joined = mode.saver, copied_if_lent, []
    try:
        with switched(True):
            yield False
    finally:
        joined, mode.saver, mode.joined = mode.joined, saver, None
        with lock:
            tape.watched -= 1
        for value in (reference() for reference in joined):
            if isinstance(value, BaseArray):
                value._origin = None
                value._storage.history += 1  # Its views find out when they are next used.


def _variable(door: Door, given: Any) -> Any:
    """A copy at a new place on the tape. The function may change it, and an outer `grad` sees through it."""
    if isinstance(given, Value) and not isinstance(given, BaseArray):
        raise TypeError("frit.grad differentiates NumPy and CuPy code; for tensors, use torch.autograd")
    array = None
    if isinstance(given, BaseArray | float | complex | numpy.inexact) or type(given) is numpy.ndarray:
        try:
            array = given if isinstance(given, BaseArray) else door.convert(given)
        except Foreign:
            array = None
    if array is None or array._form.dtype.kind not in "fc":
        kind = getattr(given, "dtype", type(given).__name__)
        raise TypeError(f"frit.grad expected floats, or arrays of real or complex floats, to differentiate; got {kind}")
    made = copy(array)
    if not is_tracked(made):
        mode.joined.append(start_tracking(made).value)  # type: ignore[union-attr]
    is_scalar = stands_for_scalar(given) or not isinstance(given, BaseArray | numpy.ndarray)
    return as_scalar(made) if is_scalar else made


def _require_scalar(value: Any) -> None:
    is_number = isinstance(value, BaseArray | numpy.ndarray | numpy.generic | int | float)
    described = value if isinstance(value, BaseArray) else numpy.asarray(value) if is_number else None
    if described is None or described.shape or described.dtype.kind == "c":
        found = type(value).__name__ if described is None else f"{described.dtype} of shape {described.shape}"
        raise TypeError(f"frit.grad expected the function to return a real scalar, got {found}")


def _gradients(value: Any, variables: Sequence[tuple[Any, Any]], is_nested: bool) -> list[Any]:
    """Each variable is a class and an origin."""
    origin, found = origin_of(value) if isinstance(value, Value) else None, {}
    if origin is not None:
        seed = full(Value, value._form.viewed(()), 1)
        found = backward([(origin, seed)], [place for _, place in variables], is_nested, is_nested)
    return [
        copy(as_class(cls, found[place]), None, place.form.memory_order())
        if place in found
        else full(cls, place.form, 0)
        for cls, place in variables
    ]


def _as_usual(item: Any) -> Any:
    return item._door.result(item) if isinstance(item, BaseArray) else item


def _like(given: Any, gradient: Any) -> Any:
    """A gradient, as the same kind of thing as its argument."""
    if type(given) is numpy.ndarray and not is_tracked(gradient):
        return to_host(gradient)
    return gradient if isinstance(given, BaseArray) and not stands_for_scalar(given) else _as_usual(gradient)


def _positions(argnums: Any, count: int) -> list[int]:
    chosen = [index(each) for each in (argnums if isinstance(argnums, tuple | list) else [argnums])]
    if not all(-count <= each < count for each in chosen):
        raise TypeError(f"frit.grad was given argnums={argnums}, but the call has {count} positional arguments")
    if len({each % count for each in chosen}) < len(chosen):
        raise ValueError(f"frit.grad expected distinct argnums, got {argnums}")
    return [each % count for each in chosen]


def value_and_grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """As `grad`, but the new function returns a pair: what `function` returned, and the gradient."""
    if not callable(function):
        raise TypeError(f"frit.grad expected a function, got {type(function).__name__}")

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        positions, arguments = _positions(argnums, len(args)), list(args)
        chosen = tuple(args[position] for position in positions)
        door = next((each._door for each in (*leaves(chosen), *args) if isinstance(each, BaseArray)), DOOR)
        with _recording() as is_nested:
            for position in positions:
                arguments[position] = mapped(lambda each: _variable(door, each), args[position])
            variables = [(type(each), each._origin) for each in leaves([arguments[at] for at in positions])]
            result = function(*arguments, **keywords)
            del arguments
            if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
                raise TypeError("with has_aux=True, frit.grad expected the function to return a pair")
            value, aux = result if has_aux else (result, None)
            _require_scalar(value)
            gradients = _gradients(value, variables, is_nested)
        if not is_nested:
            evaluate([each for each in (value, *gradients) if isinstance(each, Value)])
        remaining = iter(gradients)
        found = mapped(lambda given: _like(given, next(remaining)), chosen)
        aux = mapped(lambda each: _as_usual(each) if stands_for_scalar(each) else each, aux)
        value = (_as_usual(value), aux) if has_aux else _as_usual(value)
        return value, found if isinstance(argnums, tuple | list) else found[0]

    return call


def grad(function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Callable[..., Any]:
    """The gradient of a function that returns a real scalar, as a function of the same arguments.

    `argnums` says which positional arguments to differentiate; a tuple of them gives a tuple of gradients. Each may be
    a float, an array, or nested lists, tuples and dicts of those, and its gradient has the same structure.
    With `has_aux`, `function` returns a pair of the scalar and anything else, and the result is (gradient, that).
    """
    both = value_and_grad(function, argnums, has_aux)

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        value, gradient = both(*args, **keywords)
        return (gradient, value[1]) if has_aux else gradient

    return call
