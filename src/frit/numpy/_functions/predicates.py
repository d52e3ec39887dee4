"""Questions about the kinds of number in an array."""

from math import inf
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._ops.elementwise import broadcast_shapes
from frit._ops.parts import parts
from frit._ops.reduce import reduce
from frit._ops.views import broadcast_to
from frit.numpy._door import Door, Foreign, scalar_of
from frit.numpy._elementwise import elementwise, lazy
from frit.numpy._functions.arithmetic import array_equal
from frit.numpy._functions.creation import asarray, zeros
from frit.numpy._left_to_numpy import when_small
from frit.numpy._registry import Function, native


def holds_everywhere(truths: Any) -> bool:
    return bool(scalar_of(reduce("bitwise_and", truths, range(truths.ndim), dtypes.bool_)))


def _infinity_test(infinity: float) -> Function:
    def test(door: Door, x: Any, out: Any = None) -> Any:
        x = door.convert(x)
        if x._form.dtype.kind == "c":
            raise TypeError(f"This operation is not supported for {x.dtype} values because it would be ambiguous.")
        return elementwise(door, "equal").call(door, x, infinity, out=out)

    return test


native("isposinf")(_infinity_test(inf))
native("isneginf")(_infinity_test(-inf))


@native()
def fix(door: Door, x: Any, out: Any = None) -> Any:
    return elementwise(door, "trunc").call(door, door.convert(x), out=out)


@native()
def iscomplex(door: Door, x: Any) -> Any:
    x = door.convert(x)
    return door.result(lazy(door).not_equal(parts(x)[1], 0) if x.dtype.kind == "c" else zeros(door, x.shape, bool))


@native()
def isreal(door: Door, x: Any) -> Any:
    x = door.convert(x)
    return door.result(lazy(door).equal(x.imag, 0))


@native(left_to_numpy=when_small)
def real_if_close(door: Door, a: Any, tol: Any = 100) -> Any:
    """The result's dtype depends on the data, so it waits for them."""
    a, xp = door.convert(a), lazy(door)
    if a._form.dtype.kind != "c":
        return a
    bound = numpy.finfo(a.dtype).eps * tol if tol > 1 else tol
    return a.real if holds_everywhere(xp.less(xp.absolute(a.imag), bound)) else a


@native(left_to_numpy=when_small)
def asarray_chkfinite(door: Door, a: Any, dtype: Any = None, order: Any = None) -> Any:
    a = door.convert(asarray(door, a, dtype, order))
    if a._form.dtype.kind in "fc" and not holds_everywhere(lazy(door).isfinite(a)):
        raise ValueError("array must not contain infs or NaNs")
    return a


@native(left_to_numpy=when_small)
def array_equiv(door: Door, a1: Any, a2: Any) -> Any:
    try:
        a, b = door.convert(a1), door.convert(a2)
    except ValueError as ragged:
        raise Foreign(*ragged.args) from None
    try:
        shape = broadcast_shapes([a.shape, b.shape])
    except ValueError:
        return array_equal(door, a, b)
    return array_equal(door, broadcast_to(a, shape), broadcast_to(b, shape))
