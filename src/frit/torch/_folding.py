"""What reductions share: their `dim` and `dtype` arguments, and the layout of their results."""

from collections.abc import Sequence
from typing import Any

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._ops.elementwise import copy
from frit.torch._arguments import axes_of
from frit.torch._autocast import widened
from frit.torch._dtype import element_of
from frit.torch._tensor import Tensor


def folded_axes(input: Tensor, dim: Any) -> tuple[int, ...]:
    """An empty sequence names all axes, like None."""
    is_empty = isinstance(dim, list | tuple) and not dim
    return axes_of(None if is_empty else dim, len(input._form.shape))


def require_elements(name: str, input: Tensor, dim: Any, axes: Sequence[int]) -> None:
    """For a reduction that has no identity."""
    if not input._form.size:
        if dim is None or (isinstance(dim, list | tuple) and not dim):
            raise RuntimeError(f"{name}(): Expected reduction dim to be specified for input.numel() == 0")
        for axis in axes:
            if not input._form.shape[axis]:
                raise IndexError(f"{name}(): Expected reduction dim {axis} to have non-zero size.")


def accumulated_type(input: Tensor, dtype: Any, cpu: bool = False) -> DType:
    """Of a sum or a product. `cpu` says that autocast widens it there too."""
    if dtype is not None:
        return element_of(dtype)
    return widened(input, cpu=cpu)[0]._form.dtype if input._form.dtype.kind in "fc" else dtypes.int64


def in_order(result: Tensor) -> Tensor:
    """PyTorch's are contiguous whatever the input's layout, and `view` relies on that."""
    return result if result._form.contiguous else copy(result, None, range(len(result._form.shape)))
