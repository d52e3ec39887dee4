"""Looking up rows of a table."""

from frit import _dtypes as dtypes
from frit._ops.autograd.tape import switched
from frit._ops.nn import embedding as formulas
from frit._ops.nn.distances import Order
from frit._ops.positions import checked, gather, scatter
from frit.torch._arguments import require_tensor, same_device
from frit.torch._inplace import note_change
from frit.torch._tensor import Tensor

__all__ = ["embedding"]


def _bad_index(index: int, greatest: int, detail: int) -> IndexError:
    return IndexError(f"index {index} is out of range for an embedding of {greatest + 1} rows")


def rows_named(function: str, input: Tensor, weight: Tensor, sparse: bool) -> Tensor:
    """The indices, checked against the table."""
    given, table = require_tensor(input, function)._form, require_tensor(weight, function, "weight")._form
    if sparse:
        raise NotImplementedError(f"{function}: frit has no sparse gradients; pass sparse=False")
    if len(table.shape) != 2:
        raise RuntimeError(f"{function}: the weight must have 2 dimensions, got {table}")
    if given.dtype is not dtypes.int64 and given.dtype is not dtypes.int32:
        raise RuntimeError(f"{function}: expected indices of int64 or int32, got {given.dtype}")
    if given.device is not table.device:
        same_device(input, weight)
    if given.size and not table.shape[0]:
        raise IndexError(f"{function}: every index is out of range, since the weight has no rows")
    return checked(input, 0, table.shape[0] - 1, _bad_index)


def padding_row(padding_idx: int | None, weight: Tensor) -> int | None:
    if padding_idx is None:
        return None
    count = weight._form.shape[0]
    if not -count <= padding_idx < count:
        raise AssertionError(f"padding_idx {padding_idx} is not one of the embedding's {count} rows")
    return int(padding_idx) % count


def limit_norms(weight: Tensor, indices: Tensor, max_norm: float | None, norm_type: float) -> None:
    """Shortens, in place, those of the named rows that are too long."""
    if max_norm is not None:
        with switched(False):
            rows = formulas.shortened(
                gather(weight, [(0, indices)], 0, trusted=True), float(max_norm), Order(norm_type)
            )
            scatter(weight, [(0, indices)], 0, rows, trusted=True, distinct=True)  # Repeats write the same values.
        note_change(weight)


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    indices = rows_named("embedding", input, weight, sparse)
    frozen = padding_row(padding_idx, weight)
    limit_norms(weight, indices, max_norm, norm_type)
    return formulas.embedding(weight, indices, frozen, bool(scale_grad_by_freq))
