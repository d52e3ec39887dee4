"""The hints that programs give to PyTorch's tracer."""

from typing import Any

from frit.torch._dynamo import config
from frit.torch.compiler import allow_in_graph, assume_constant_result, disable, is_compiling, reset

__all__ = [
    "allow_in_graph",
    "assume_constant_result",
    "config",
    "disable",
    "graph_break",
    "is_compiling",
    "mark_dynamic",
    "mark_static",
    "maybe_mark_dynamic",
    "reset",
]


def graph_break(msg: str = "") -> None:
    """frit chooses where to cut its graph."""


def mark_dynamic(t: Any, index: Any = None, **bounds: Any) -> None:
    """A new size compiles nothing anyway."""


maybe_mark_dynamic = mark_static = mark_dynamic
