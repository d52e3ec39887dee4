"""`load`, `store` and the atomics.

Programs signal to each other with `volatile`, ".cv" and ".wt", which become fences. Other cache modifiers and eviction
policies are hints for speed, which frit drops.
"""

from collections.abc import Callable
from typing import Any

from frit._compiler import ir
from frit._compiler.language.library import access
from frit._compiler.language.library.blocks import BlockPointer
from frit._compiler.language.library.validation import element_of, one_of
from frit._compiler.language.program import current
from frit._compiler.language.tensor import tensor

_EVICTION_POLICIES = ("", None, "evict_first", "evict_last", "evict_normal")


def load(
    pointer: Any,
    mask: Any = None,
    other: Any = None,
    boundary_check: Any = (),
    padding_option: str = "",
    cache_modifier: str = "",
    eviction_policy: str = "",
    volatile: bool = False,
) -> tensor:
    """Elements that are masked off are `other`, or zero."""
    one_of("cache_modifier", cache_modifier, "", None, ".ca", ".cg", ".cv")
    one_of("eviction_policy", eviction_policy, *_EVICTION_POLICIES)
    is_fresh = volatile or cache_modifier == ".cv"
    if isinstance(pointer, BlockPointer):
        if mask is not None or other is not None:
            raise ValueError("a block pointer takes `boundary_check` and `padding_option`, not `mask` and `other`")
        if is_fresh:
            current().fence()
        return pointer.read(boundary_check, one_of("padding_option", padding_option, "", None, "zero", "nan"))
    if boundary_check or padding_option:
        raise ValueError("`boundary_check` and `padding_option` are for block pointers; use `mask` and `other`")
    if mask is None and other is not None:
        raise ValueError("`other` needs a `mask`")
    if volatile and mask is None and element_of(pointer).primitive_bitwidth >= 32 and not pointer.shape:
        # A program may wait on this word, so it must come from memory each time, and be the same in all its threads.
        return access.update(ir.Atomic("cas"), pointer, None, 0, 0)
    if is_fresh:
        current().fence()
    return access.read(pointer, mask, other)


def store(
    pointer: Any,
    value: Any,
    mask: Any = None,
    boundary_check: Any = (),
    cache_modifier: str = "",
    eviction_policy: str = "",
) -> None:
    one_of("cache_modifier", cache_modifier, "", None, ".wb", ".cg", ".cs", ".wt")
    one_of("eviction_policy", eviction_policy, *_EVICTION_POLICIES)
    if isinstance(pointer, BlockPointer):
        if mask is not None:
            raise ValueError("a block pointer takes `boundary_check`, not `mask`")
        pointer.write(value, boundary_check)
    elif boundary_check:
        raise ValueError("`boundary_check` is for block pointers; use `mask`")
    else:
        access.write(pointer, value, mask)
    if cache_modifier == ".wt":
        current().fence()


def _atomic(kind: str, sem: str | None, scope: str | None) -> ir.Atomic:
    """Every scope gets the whole device's. `sys` is wider, but differs only with several devices."""
    one_of("scope", scope, None, "gpu", "cta", "sys")
    return ir.Atomic(kind, one_of("sem", sem, None, "acquire", "release", "acq_rel", "relaxed") != "relaxed")


def _update(kind: str) -> Callable[..., tensor]:
    def function(
        pointer: tensor, val: Any, mask: Any = None, sem: str | None = None, scope: str | None = None
    ) -> tensor:
        return access.update(_atomic(kind, sem, scope), pointer, mask, val)

    function.__name__ = function.__qualname__ = f"atomic_{kind}"
    return function


atomic_add, atomic_max, atomic_min, atomic_xchg = map(_update, ("add", "max", "min", "xchg"))
atomic_and, atomic_or, atomic_xor = map(_update, ("and", "or", "xor"))


def atomic_cas(pointer: tensor, cmp: Any, val: Any, sem: str | None = None, scope: str | None = None) -> tensor:
    return access.update(_atomic("cas", sem, scope), pointer, None, val, cmp)
