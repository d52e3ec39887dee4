"""One candidate of autotuning. Checkpoints that hold one name this module, so it cannot move."""

from collections.abc import Callable
from typing import Any

_OPTIONS = ("num_warps", "num_ctas", "num_stages", "maxnreg")


class Config:
    """`kwargs` are arguments of the kernel. `pre_hook` is given all the arguments, by name, before each launch."""

    def __init__(
        self,
        kwargs: dict[str, Any],
        num_warps: int = 4,
        num_stages: int = 3,
        num_ctas: int = 1,
        maxnreg: int | None = None,
        pre_hook: Callable[[dict[str, Any]], object] | None = None,
        ir_override: str | None = None,
    ) -> None:
        if ir_override is not None:
            raise NotImplementedError("frit cannot launch a kernel with an ir_override")
        self.kwargs, self.pre_hook = kwargs, pre_hook
        self.num_warps, self.num_stages, self.num_ctas, self.maxnreg = num_warps, num_stages, num_ctas, maxnreg

    def all_kwargs(self) -> dict[str, Any]:
        return self.kwargs | {name: value for name in _OPTIONS if (value := getattr(self, name)) is not None}

    def __str__(self) -> str:
        shown = [*self.kwargs.items(), *((name, getattr(self, name)) for name in _OPTIONS)]
        return ", ".join(f"{name}: {value}" for name, value in shown)

    def __repr__(self) -> str:
        return f"Config({self})"

    def __hash__(self) -> int:
        return hash(tuple(self.all_kwargs().items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and (self.all_kwargs(), self.pre_hook) == (other.all_kwargs(), other.pre_hook)
