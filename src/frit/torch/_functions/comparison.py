"""Comparisons, exact and approximate."""

from collections.abc import Callable
from typing import Any

from frit._ops.fused import fused
from frit._ops.operand import Operand
from frit.torch._arguments import require_tensor, same_device
from frit.torch._functions.arithmetic import operators
from frit.torch._functions.binary import define
from frit.torch._promotion import Pointwise, inexact, together
from frit.torch._registry import operation
from frit.torch._tensor import Tensor


def _comparison(ufunc: str, kinds: str) -> Callable[[Tensor, Any], Tensor]:
    pointwise = Pointwise(ufunc, boolean=True, kinds=kinds)

    def compare(input: Tensor, other: Any) -> Tensor:
        element = input._form.dtype
        if type(other) is int and element.kind in "iu":  # It wraps round into the tensor's type.
            low, high = element.limits
            other = (other - low) % (high - low + 1) + low
        return pointwise(input, other)

    return compare


for _ufunc, _names in {
    "equal": ("eq",),
    "not_equal": ("ne", "not_equal"),
    "less": ("lt", "less"),
    "less_equal": ("le", "less_equal"),
    "greater": ("gt", "greater"),
    "greater_equal": ("ge", "greater_equal"),
}.items():
    _compare = _comparison(_ufunc, "buifc" if _names[0] in ("eq", "ne") else "buif")
    define(_compare, *_names, numbers=True)
    operators(_names[0], _compare, inplace=False, reflected=False)


@operation(out=False)
def equal(input: Tensor, other: Tensor) -> bool:
    same_device(input, require_tensor(other, "equal", "other"))
    return input._form.shape == other._form.shape and bool(input.eq(other).all())


@fused
def _is_close(a: Operand, b: Operand, rtol: Any, atol: Any, equal_nan: bool) -> Operand:
    """The bound and the error are rounded as they would be if they were tensors."""
    real = inexact(a.dtype).real
    error, bound = abs(a * 1.0 - b).to(real), (atol + abs(rtol * b).to(real)).to(real)
    close = a.equals(b) | (error.call("isfinite") & (error <= bound))
    return close | (a.call("isnan") & b.call("isnan")) if equal_nan else close


@operation(out=False)
def isclose(input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> Tensor:
    if input.dtype != require_tensor(other, "isclose", "other").dtype:
        raise RuntimeError(f"{input.dtype} did not match {other.dtype}")
    if rtol < 0 or atol < 0:
        raise RuntimeError(f"rtol and atol must be greater than or equal to zero, but got {rtol} and {atol}")
    return _is_close(*together(input.detach(), other.detach()), float(rtol), float(atol), bool(equal_nan))


@operation(out=False)
def allclose(input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> bool:
    return bool(isclose(input, other, rtol, atol, equal_nan).all())
