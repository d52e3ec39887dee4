"""Checks that several layers make of their input."""

from typing import Any


def require_rank(module: Any, input: Any, *ranks: int) -> None:
    if input.dim() not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise ValueError(f"{type(module).__name__}: expected an input of {wanted} dimensions, got {input.dim()}")
