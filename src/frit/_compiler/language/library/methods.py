"""The library's functions that are also methods of their first argument."""

import operator
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from frit._compiler.language import types
from frit._compiler.language.library import blocks, elementwise, folds, math, memory, ordering, shapes
from frit._compiler.language.tensor import is_number, tensor, to_tensor


def _logical(combine: Callable[[tensor, tensor], tensor], a: tensor, b: Any) -> tensor:
    return combine(a.converted(types.int1), to_tensor(b).converted(types.int1))


_NAMES = {
    shapes: "broadcast_to expand_dims item permute ravel reshape split trans view",
    elementwise: "cast cdiv",
    math: "abs ceil cos erf exp exp2 floor log log2 rsqrt sigmoid sin sqrt sqrt_rn",
    memory: "atomic_add atomic_and atomic_cas atomic_max atomic_min atomic_or atomic_xchg atomic_xor store",
    folds: "argmax argmin associative_scan cumprod cumsum max min reduce reduce_or softmax sum xor_sum",
    ordering: "flip gather histogram sort",
    blocks: "advance",
}
_METHODS = {name: getattr(module, name) for module, names in _NAMES.items() for name in names.split()}
_METHODS |= {
    "to": elementwise.cast,
    "logical_and": partial(_logical, operator.and_),
    "logical_or": partial(_logical, operator.or_),
}


def member(owner: Any, name: str) -> Any:
    """An attribute that a value has only in a kernel, or NotImplemented. A constexpr is its own `value`."""
    if isinstance(owner, tensor | blocks.BlockPointer) or is_number(owner):
        if name in _METHODS:
            return partial(_METHODS[name], owner)
        if name == "T" and isinstance(owner, tensor):
            return shapes.trans(owner)
    if name == "value" and not isinstance(owner, ModuleType) and (not isinstance(owner, tensor) or owner.is_constant):
        return owner
    return getattr(to_tensor(owner), name, NotImplemented) if is_number(owner) else NotImplemented
