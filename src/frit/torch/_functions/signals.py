"""Window functions, and integrals and correlations of sampled data."""

import math
from collections.abc import Callable
from operator import index
from typing import Any

from frit import _dtypes as dtypes
from frit._ops.access.positions import iota
from frit._ops.access.slicing import along
from frit._ops.elementwise import cast
from frit._primitives.form import Form
from frit.torch._arguments import axis_of
from frit.torch._dtype import defaults
from frit.torch._functions.creation import created, shape_of
from frit.torch._functions.unary import require_kind
from frit.torch._registry import function, operation
from frit.torch._tensor import Tensor


def _window(length: int, periodic: bool, formula: Callable[[Any], Any], options: dict[str, Any]) -> Tensor:
    """The formula takes positions from 0 to 1."""

    def make(form: Form) -> Tensor:
        require_kind("a window", form.dtype, "f")
        positions = cast(iota(Tensor, form.size, form.device), dtypes.float64)
        if form.size < 2:
            return cast(positions.add(1), form.dtype)
        return cast(formula(positions.div(form.size - (not periodic))), form.dtype)

    return created(make, shape_of((index(length),)), defaults.floating, **options)


def _cosine_window(length: int, periodic: bool, weights: tuple[float, ...], options: dict[str, Any]) -> Tensor:
    return _window(
        length, periodic, lambda x: sum((x * k * math.tau).cos() * w for k, w in enumerate(weights)), options
    )


@function()
def bartlett_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    return _window(window_length, periodic, lambda x: 2 * x.minimum(1 - x), options)


@function()
def kaiser_window(window_length: int, periodic: bool = True, beta: float = 12.0, **options: Any) -> Tensor:
    def formula(x: Any) -> Any:
        return ((x * (1 - x)).sqrt() * 2 * beta).i0() / x.new_full((), beta).i0()

    return _window(window_length, periodic, formula, options)


@function()
def hann_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    return _cosine_window(window_length, periodic, (0.5, -0.5), options)


@function()
def hamming_window(
    window_length: int, periodic: bool = True, alpha: float = 0.54, beta: float = 0.46, **options: Any
) -> Tensor:
    return _cosine_window(window_length, periodic, (alpha, -beta), options)


@function()
def blackman_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    return _cosine_window(window_length, periodic, (0.42, -0.5, 0.08), options)


def _integral(total: str, y: Tensor, x: Tensor | None, dx: Any, dim: int) -> Tensor:
    if x is not None and dx is not None:
        raise TypeError("trapezoid() takes either x or dx")
    axis = axis_of(dim, y.ndim)
    sums = along(y, axis, slice(1, None)).add(along(y, axis, slice(-1)))
    if x is None:
        return getattr(sums, total)(axis) / 2 * (1 if dx is None else dx)
    x = x.reshape(-1, *[1] * (y.ndim - axis - 1)) if x.ndim == 1 else x
    return getattr(sums.mul(x.diff(dim=axis - y.ndim)), total)(axis - y.ndim) / 2


@function("trapezoid", "trapz")
def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: Any = None, dim: int = -1) -> Tensor:
    return _integral("sum", y, x, dx, dim)


@function()
def cumulative_trapezoid(y: Tensor, x: Tensor | None = None, *, dx: Any = None, dim: int = -1) -> Tensor:
    return _integral("cumsum", y, x, dx, dim)


@operation(out=False)
def cov(input: Tensor, *, correction: int = 1, fweights: Any = None, aweights: Any = None) -> Tensor:
    if fweights is not None or aweights is not None:
        raise NotImplementedError("frit's cov takes no weights")
    if input.ndim > 2:
        raise RuntimeError(f"cov(): expected input to have two or fewer dimensions but got {input.ndim}")
    require_kind("cov", input._form.dtype, "uifc")
    rows = input if input.ndim == 2 else input.reshape(1, -1)
    centred = rows - rows.sum(1, keepdim=True) / rows.shape[1]
    return (centred @ centred.conj().t() / max(rows.shape[1] - correction, 0)).squeeze()


@operation(out=False)
def corrcoef(input: Tensor) -> Tensor:
    require_kind("corrcoef", input._form.dtype, "uif")
    matrix = cov(input)
    if not matrix.ndim:
        return matrix.div(matrix)
    deviations = matrix.diagonal().sqrt()
    return (matrix / deviations[:, None] / deviations).clamp(-1, 1)
