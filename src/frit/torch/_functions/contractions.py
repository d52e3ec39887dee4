"""Products over chosen axes, and distances between rows."""

from collections.abc import Sequence
from functools import reduce
from math import inf
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from frit import _dtypes as dtypes
from frit._ops import einsum as contraction
from frit._ops.access.positions import gather, iota
from frit._ops.autograd.tape import snapshot
from frit._ops.autograd.unchecked import unchecked
from frit._ops.einsum import Equation
from frit._ops.fused import fused
from frit._ops.matmul import Kind, product
from frit._ops.operand import Operand, as_class, operand
from frit.torch._arguments import axes_of, axis_of, broadcast_shape, require_tensor, same_device
from frit.torch._autocast import lowered, widened
from frit.torch._flags import flags
from frit.torch._functions.arithmetic import mul
from frit.torch._functions.products import common_element
from frit.torch._functions.reshaping import tensors_of
from frit.torch._promotion import promote
from frit.torch._registry import function, operation
from frit.torch._tensor import Tensor

_LETTERS = ascii_uppercase + ascii_lowercase
_BY_PRODUCT = {
    "use_mm_for_euclid_dist_if_necessary": 25,
    "use_mm_for_euclid_dist": 0,
    "donot_use_mm_for_euclid_dist": inf,
}


def _from_sublists(args: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    def term(numbers: Sequence[Any]) -> str:
        if not all(each is ... or (isinstance(each, int) and 0 <= each < len(_LETTERS)) for each in numbers):
            raise ValueError(f"einsum(): the subscripts {numbers} are not within the valid range [0, 52)")
        return "".join("..." if each is ... else _LETTERS[each] for each in numbers)

    inputs = ",".join(map(term, args[1::2]))
    return (f"{inputs}->{term(args[-1])}", args[:-1:2]) if len(args) % 2 else (inputs, args[::2])


def _as_copied(tensors: Any) -> list[Tensor]:
    """PyTorch often copies a tensor of more axes to make it a matrix, and then saves only the copy. What it saves
    of several tensors depends on the order in which it multiplies them.
    """
    return [snapshot(each) if each.ndim > 2 or len(tensors) > 2 else each for each in tensors]


@function()
def einsum(*args: Any) -> Tensor:
    if len(args) < 2:
        raise ValueError("einsum(): must specify the equation string and at least one operand")
    text, given = _from_sublists(args) if isinstance(args[0], Tensor) else (args[0], args[1:])
    if not isinstance(text, str):
        raise TypeError(f"einsum(): argument 'equation' must be str, not {type(text).__name__}")
    tensors = tensors_of(given[0] if len(given) == 1 and isinstance(given[0], list | tuple) else given, "einsum")
    try:
        equation = contraction.parsed(text, tuple([each.ndim for each in tensors]))
        same_device(*tensors)
        has_sum = any(label not in equation.output for labels in equation.inputs for label in labels)
        if has_sum and len(tensors) > 1:
            tensors = lowered(*tensors)
            element = common_element(*(each._form for each in tensors))
        else:
            tensors = lowered(*tensors) if tensors[0].is_cuda else tensors
            element = reduce(promote, [each._form.dtype for each in tensors])
            element = dtypes.int64 if has_sum and element.kind not in "fc" else element
        return contraction.einsum(equation, _as_copied(tensors), element, flags.matmul_tf32)
    except ValueError as error:
        raise RuntimeError(f"einsum(): {error}") from None


@function(out=True)
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    a, b = lowered(require_tensor(a, "tensordot", "a"), require_tensor(b, "tensordot", "b"))
    dims = (dims.item() if dims.numel() == 1 else dims.tolist()) if isinstance(dims, Tensor) else dims
    if isinstance(dims, int):
        if not 0 <= dims <= min(a.ndim, b.ndim):
            raise RuntimeError(f"tensordot expects dims between 0 and the tensors' dimensions, but got {dims}")
        dims = list(range(-dims, 0)), list(range(dims))
    left, right = (axes_of(each, tensor.ndim) for each, tensor in zip(dims, (a, b), strict=True))
    if len(left) != len(right):
        raise RuntimeError("both dimension lists should have same length")
    broadcast_shape([tensor._form.permuted(axes).shape for tensor, axes in ((a, left), (b, right))])
    first = tuple(range(a.ndim))
    second = tuple(left[right.index(axis)] if axis in right else a.ndim + axis for axis in range(b.ndim))
    equation = Equation((first, second), tuple(label for label in first + second if label not in left))
    a, b = _as_copied((a, b))
    return contraction.einsum(equation, (a, b), common_element(a._form, b._form), flags.matmul_tf32).contiguous()


@operation()
def inner(input: Tensor, other: Tensor) -> Tensor:
    if not input.ndim or not require_tensor(other, "inner", "other").ndim:
        return mul(input, other)
    if input.shape[-1] != other.shape[-1]:
        raise RuntimeError(f"inner() the last dimension must match, but got shapes {input.shape} and {other.shape}")
    return tensordot(input, other, ([-1], [-1]))


@fused
def _cross(a: Operand, b: Operand, axis: int) -> Operand:
    def turned(value: Operand, by: int) -> Operand:
        return gather(value, [(axis, (iota(Operand, 3, value.device) + by) % 3)], axis, trusted=True)

    return (turned(a, 1) * turned(b, 2) - turned(a, 2) * turned(b, 1)).to(a.dtype)


@operation()
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    shapes = input._form.shape, require_tensor(other, "cross", "other")._form.shape
    common_element(input._form, other._form)
    if dim is None and 3 not in shapes[0]:
        raise RuntimeError("no dimension of size 3 in input")
    axis = shapes[0].index(3) if dim is None else axis_of(dim, input.ndim)
    if input.ndim != other.ndim or any(shape[axis : axis + 1] != (3,) for shape in shapes):
        raise RuntimeError(f"cross: expected equal ranks and a size of 3 at dimension {axis}, got shapes {shapes}")
    broadcast_shape(shapes)
    return _cross(input, other, axis)


def _power(base: Operand, exponent: float) -> Operand:
    """With a gradient of 0 where the base is not positive."""
    return (base <= 0).where(0, (base <= 0).where(1, base) ** exponent)


def _distances(a: Operand, b: Operand, p: float, by_product: bool) -> Operand:
    if by_product:
        left, right = ((rows * rows).sum([len(rows.shape) - 1]) for rows in (a, b))
        dots = product(a, b, None, Kind(a.dtype, turn_right=True, tf32=flags.matmul_tf32))
        return _power(_widened(left, 0) + _widened(right, 1) - 2 * dots, 0.5)
    gaps = abs(_widened(a, 1) - _widened(b, 2))
    last = [len(gaps.shape) - 1]
    if p == inf and gaps.shape[-1]:
        return gaps.max(last)
    if p in (0, 1, inf):
        return (gaps.call("sign") if p == 0 else gaps).sum(last)
    return _power(_power(gaps, p).sum(last), 1 / p)


def _widened(value: Operand, after: int) -> Operand:
    """With a new axis, before the last `after`."""
    place = len(value.shape) - after
    return value.reshape((*value.shape[:place], 1, *value.shape[place:]))


@function()
@unchecked
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Tensor:
    x1, x2 = widened(require_tensor(x1, "cdist", "x1"), require_tensor(x2, "cdist", "x2"), cpu=True)
    if compute_mode not in _BY_PRODUCT:
        raise ValueError(f"{compute_mode} is not a valid value for compute_mode")
    element = common_element(x1._form, x2._form)
    if min(x1.ndim, x2.ndim) < 2 or x1.shape[-1] != x2.shape[-1] or element.kind != "f" or not p >= 0:
        raise RuntimeError(
            "cdist expects floating-point matrices with the same number of columns, and a p that is not negative; "
            f"got {x1._form}, {x2._form} and {p}"
        )
    broadcast_shape([x1._form.shape[:-2], x2._form.shape[:-2]])
    by_product = p == 2 and max(x1.shape[-2], x2.shape[-2]) > _BY_PRODUCT[compute_mode]
    a, b = (operand(each).to(element.working) for each in (x1, x2))
    return as_class(Tensor, _distances(a, b, p, by_product).to(element)).contiguous()
