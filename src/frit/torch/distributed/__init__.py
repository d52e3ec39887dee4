"""frit cannot train across processes yet. Programs that only import these names, or ask first, run in one process."""

import enum as _enum
from collections.abc import Callable as _Callable
from typing import Any as _Any
from typing import NoReturn as _NoReturn


class ReduceOp(_enum.Enum):
    SUM, PRODUCT, MIN, MAX, BAND, BOR, BXOR, AVG = range(8)


def _refuse(name: str) -> _NoReturn:
    raise NotImplementedError(f"frit has no {name} yet: it cannot train across processes")


def _lacking(name: str) -> _Callable[..., _Any]:
    def function(*args: _Any, **kwargs: _Any) -> _NoReturn:
        _refuse(f"torch.distributed.{name}")

    function.__name__ = function.__qualname__ = name
    return function


def is_available() -> bool:
    return False


def is_initialized() -> bool:
    return False


is_nccl_available = is_gloo_available = is_mpi_available = is_available

init_process_group = _lacking("init_process_group")
destroy_process_group = _lacking("destroy_process_group")
new_group = _lacking("new_group")
get_rank = _lacking("get_rank")
get_world_size = _lacking("get_world_size")
get_backend = _lacking("get_backend")
barrier = _lacking("barrier")
broadcast = _lacking("broadcast")
reduce = _lacking("reduce")
all_reduce = _lacking("all_reduce")
all_gather = _lacking("all_gather")
all_gather_object = _lacking("all_gather_object")
