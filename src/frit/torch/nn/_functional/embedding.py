"""Looking up rows of a table, singly or in bags."""

from operator import index

from frit import _dtypes as dtypes
from frit._ops.access.positions import checked, gather, iota, scatter
from frit._ops.access.slicing import along
from frit._ops.autograd.tape import switched
from frit._ops.elementwise import copy
from frit._ops.nn import embedding as formulas
from frit._ops.nn.classification import is_chosen
from frit._ops.operand import Operand, as_class, operand
from frit.torch._arguments import require_tensor, same_device
from frit.torch._inplace import note_change
from frit.torch._tensor import Tensor
from frit.torch.nn._functional._checks import require_floats

__all__ = ["embedding", "embedding_bag", "one_hot"]
_FOLDS = {"sum": "sum", "mean": "mean", "max": "amax"}


def _bad_index(row: int, greatest: int, in_bag: int) -> Exception:
    error = RuntimeError if in_bag else IndexError
    return error(f"index {row} is out of range for an embedding of {greatest + 1} rows")


def _bad_offset(offset: int, greatest: int, detail: int) -> RuntimeError:
    return RuntimeError(f"embedding_bag: offsets must start at 0 and stay within the input; got {offset}")


def _bad_class(number: int, greatest: int, detail: int) -> RuntimeError:
    return RuntimeError(f"one_hot: class {number} is not between 0 and {greatest}")


def _rows_named(function: str, input: Tensor, weight: Tensor, sparse: bool) -> Tensor:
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
        raise RuntimeError(f"{function}: every index is out of range, since the weight has no rows")
    return checked(input, 0, table.shape[0] - 1, _bad_index, function == "embedding_bag")


def _padding_row(padding_idx: int | None, weight: Tensor) -> int | None:
    if padding_idx is None:
        return None
    count = weight._form.shape[0]
    if not -count <= padding_idx < count:
        raise AssertionError(f"padding_idx {padding_idx} is not one of the embedding's {count} rows")
    return int(padding_idx) % count


def _limit_norms(weight: Tensor, indices: Tensor, max_norm: float | None, norm_type: float) -> None:
    """Shortens, in place, those of the named rows that are too long."""
    if max_norm is not None:
        with switched(False):
            rows = formulas.shortened(gather(operand(weight), [(0, indices)], 0, trusted=True), max_norm, norm_type)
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
    indices = _rows_named("embedding", input, weight, sparse)
    frozen = _padding_row(padding_idx, weight)
    _limit_norms(weight, indices, max_norm, norm_type)
    return formulas.embedding(weight, indices, frozen, bool(scale_grad_by_freq))


def _bags(input: Tensor, offsets: Tensor | None, has_last: bool) -> tuple[Operand, int]:
    """The bag of each index, and how many bags there are."""
    form = input._form
    if len(form.shape) == 2 and offsets is None:
        return iota(Operand, form.size, form.device) // (form.shape[1] or 1), form.shape[0]
    if len(form.shape) != 1 or offsets is None or offsets.ndim != 1:
        raise ValueError("embedding_bag: expected a 2-d input and no offsets, or a 1-d input and 1-d offsets")
    same_device(input, offsets)
    count = len(offsets) - has_last
    if offsets._form.dtype not in (dtypes.int32, dtypes.int64) or count < 0:
        raise RuntimeError(f"embedding_bag: expected integer offsets, one for each bag; got {offsets._form}")
    checked(along(offsets, 0, slice(1)), 0, 0, _bad_offset)
    bags = formulas.bags_of(checked(operand(offsets), 0, form.size, _bad_offset), form.size)
    return (bags < 0).where(count, bags), count


def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    if mode not in _FOLDS or (mode == "max" and scale_grad_by_freq):
        raise ValueError(
            f"embedding_bag: mode must be 'sum', 'mean', or 'max' without scale_grad_by_freq; got {mode!r}"
        )
    if weight.ndim != 2 or (per_sample_weights is not None and per_sample_weights.shape != input.shape):
        raise ValueError("embedding_bag: expected a 2-d weight, and any per_sample_weights in the shape of the input")
    if per_sample_weights is not None and mode != "sum":
        raise NotImplementedError("embedding_bag: per_sample_weights need mode='sum'")
    bags, count = _bags(input, offsets, bool(include_last_offset))
    indices = _rows_named("embedding_bag", input, require_floats(weight, "embedding_bag", "weight"), sparse).flatten()
    padding = _padding_row(padding_idx, weight)
    _limit_norms(weight, indices, max_norm, norm_type)
    rows = formulas.embedding(operand(weight), indices, padding, bool(scale_grad_by_freq))
    if per_sample_weights is not None:
        same_device(weight, per_sample_weights)
        rows = rows * operand(per_sample_weights).reshape((*indices.shape, 1))
    if padding is not None:
        bags = operand(indices).equals(padding).where(count, bags)
    return as_class(Tensor, copy(formulas.bagged(rows, bags, count, _FOLDS[mode]), weight._form.dtype))


def one_hot(input: Tensor, num_classes: int = -1) -> Tensor:
    form = require_tensor(input, "one_hot")._form
    if form.dtype is not dtypes.int64:
        raise RuntimeError(f"one_hot: expected classes of int64, got {form.dtype}")
    count = int(input.max()) + 1 if num_classes == -1 and form.size else index(num_classes)
    if count < 1:
        raise RuntimeError("one_hot: there must be at least one class; pass num_classes for an empty input")
    chosen = is_chosen((*form.shape, count), checked(operand(input), 0, count - 1, _bad_class), len(form.shape))
    return as_class(Tensor, copy(chosen, dtypes.int64, range(len(form.shape) + 1)))
