"""`torch._foreach_*`: one method applied to each tensor of a list. Fusion joins the work into few kernels."""

from collections.abc import Sequence
from typing import Any

from frit._ops.autograd.unchecked import unchecked
from frit.torch._functions.statistics import vector_norm
from frit.torch._registry import function
from frit.torch._tensor import Tensor

_METHODS = (
    *("add", "sub", "mul", "div", "pow", "lerp", "clamp_min", "clamp_max", "neg", "abs", "sign", "reciprocal"),
    *("sqrt", "rsqrt", "exp", "expm1", "log", "log2", "log10", "log1p", "sigmoid", "erf", "erfc", "lgamma"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "floor", "ceil", "round", "trunc", "frac"),
)


def _rows(*columns: Any) -> list[tuple[Any, ...]]:
    """A list has an item for each row. Anything else is repeated."""
    counts = {len(each) for each in columns if isinstance(each, list | tuple)}
    if not counts:
        raise TypeError(f"expected a list of tensors, got {type(columns[0]).__name__}")
    if len(counts) > 1 or 0 in counts:
        raise RuntimeError(f"Tensor lists must have one length, of at least 1; got lengths {sorted(counts)}")
    (count,) = counts
    return list(zip(*[each if isinstance(each, list | tuple) else [each] * count for each in columns]))


def _define(name: str, method: str) -> None:
    @function(f"_foreach_{name}")
    @unchecked
    def each(*columns: Any, **keywords: Any) -> Any:
        results = tuple([getattr(Tensor, method)(*row, **keywords) for row in _rows(*columns)])
        return columns[0] if name.endswith("_") else results


def _define_with_value(name: str) -> None:
    @function(f"_foreach_{name}")
    @unchecked
    def each(self: Any, tensor1: Any, tensor2: Any, value: Any = 1, *, scalars: Any = None) -> Any:
        values = value if scalars is None else scalars
        rows = _rows(self, tensor1, tensor2, values.tolist() if isinstance(values, Tensor) else values)
        results = tuple([getattr(Tensor, name)(*tensors, value=number) for *tensors, number in rows])
        return self if name.endswith("_") else results


for _end in ("", "_"):
    for _name, _method in {**{name: name for name in _METHODS}, "maximum": "clamp_min", "minimum": "clamp_max"}.items():
        _define(_name + _end, _method + _end)
    _define_with_value(f"addcmul{_end}")
    _define_with_value(f"addcdiv{_end}")
for _name in ("zero_", "copy_", "max"):
    _define(_name, _name)


@function()
@unchecked
def _foreach_norm(self: Sequence[Tensor], ord: float = 2, dtype: Any = None) -> tuple[Tensor, ...]:
    return tuple([vector_norm(tensor, ord, None, False, dtype) for (tensor,) in _rows(self)])
