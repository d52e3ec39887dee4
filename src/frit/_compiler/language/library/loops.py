"""What a kernel loops over."""

import builtins
import operator
from collections.abc import Iterator
from typing import Any


class static_range:
    """Its loop is unrolled, and the index is a constexpr."""

    def __init__(self, arg1: Any, arg2: Any = None, step: Any = None) -> None:
        self.start: Any = 0 if arg2 is None else arg1
        self.end = arg1 if arg2 is None else arg2
        self.step = 1 if step is None else step

    def __iter__(self) -> Iterator[int]:
        return iter(builtins.range(self.start, self.end, self.step))


class range(static_range):
    """A run-time loop. All that follows `step` are hints for speed, of which frit takes `num_stages`."""

    def __init__(
        self,
        arg1: Any,
        arg2: Any = None,
        step: Any = None,
        num_stages: int | None = None,
        loop_unroll_factor: int | None = None,
        disallow_acc_multi_buffer: bool = False,
        flatten: bool = False,
        warp_specialize: bool = False,
        disable_licm: bool = False,
    ) -> None:
        super().__init__(arg1, arg2, step)
        self.num_stages = None if num_stages is None else max(operator.index(num_stages), 1)


def condition(arg1: Any, disable_licm: bool = False) -> Any:
    """The test of a `while`, with a hint for speed."""
    return arg1
