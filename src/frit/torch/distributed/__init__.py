"""Training across processes: NCCL or RCCL between GPUs, and MPI between CPUs. Each name is loaded on first use."""

import os as _os
import sys as _sys
from functools import lru_cache as _lru_cache
from importlib import import_module as _import_module
from typing import Any as _Any

from frit.torch._submodules import on_demand as _on_demand

_HOMES = {
    "distributed._groups": """Backend GroupMember ProcessGroup group DistError DistBackendError DistNetworkError
        DistStoreError is_initialized get_rank get_world_size get_backend get_process_group_ranks get_group_rank
        get_global_rank _get_default_group""",
    "distributed._lifetime": """init_process_group destroy_process_group new_group new_subgroups
        new_subgroups_by_enumeration default_pg_timeout""",
    "distributed._collectives": """ReduceOp all_reduce reduce broadcast all_gather all_gather_into_tensor reduce_scatter
        reduce_scatter_tensor gather scatter all_to_all all_to_all_single barrier monitored_barrier""",
    "distributed._messages": "send recv isend irecv P2POp batch_isend_irecv",
    "distributed._objects": """all_gather_object gather_object broadcast_object_list scatter_object_list
        send_object_list recv_object_list""",
    "distributed._stores": "FileStore TCPStore",
    "distributed._work": "Work",
    "nn.parallel._buckets": "GradBucket",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
_RENAMED = {
    "reduce_op": "ReduceOp",
    "_all_gather_base": "all_gather_into_tensor",
    "all_gather_single": "all_gather_into_tensor",
    "_reduce_scatter_base": "reduce_scatter_tensor",
    "reduce_scatter_single": "reduce_scatter_tensor",
}


@_lru_cache(1)
def is_mpi_available() -> bool:
    from importlib.util import find_spec

    return find_spec("mpi4py") is not None


def is_nccl_available() -> bool:
    """Also where the CPU or the simulator has been named to stand in for a GPU, and MPI for NCCL."""
    from frit._config import settings
    from frit._runtime.devices import card_kind

    if (kind := card_kind()) is None:
        return settings.device is not None and is_mpi_available()
    from frit._runtime.collectives.nccl_library import is_installed

    return is_installed(kind)


def is_gloo_available() -> bool:
    return is_mpi_available() or is_nccl_available()


def is_available() -> bool:
    """Whether an engine is installed, though a world of one needs none.

    Programs guard imports of FSDP and the like with it. Unless it is a rank, one that does is told no, and runs alone.
    """
    if (groups := _sys.modules.get(f"{__name__}._groups")) and groups.is_initialized():
        return True
    return is_gloo_available() and ("RANK" in _os.environ or not _imports_what_is_lacking(_sys._getframe(1).f_code))


@_lru_cache(64)
def _imports_what_is_lacking(code: _Any) -> bool:
    from dis import get_instructions

    module, wanted = "", set()
    for instruction in get_instructions(code) if "distributed" in "".join(code.co_names) else ():
        if instruction.opname == "IMPORT_NAME":
            wanted.add(module := instruction.argval)
        elif instruction.opname == "IMPORT_FROM":
            wanted.add(f"{module}.{instruction.argval}")
    parts = {name.split(".")[2] for name in wanted if name.startswith("torch.distributed.")}
    return "tensor" in parts or not all(hasattr(_sys.modules[__name__], part) for part in parts)


def is_torchelastic_launched() -> bool:
    return "TORCHELASTIC_RUN_ID" in _os.environ


def get_node_local_rank(fallback_rank: int | None = None) -> int:
    if "LOCAL_RANK" not in _os.environ and fallback_rank is None:
        raise RuntimeError("LOCAL_RANK is not in the environment, and no fallback_rank was given")
    return int(_os.environ.get("LOCAL_RANK", fallback_rank or 0))


def __getattr__(name: str) -> _Any:
    own = _RENAMED.get(name, name)
    if own not in _HOME_OF:
        return _on_demand(__name__)(name)
    return globals().setdefault(name, getattr(_import_module(f"frit.torch.{_HOME_OF[own]}"), own))


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOME_OF, *_RENAMED})


__all__ = [name for name in __dir__() if not name.startswith("_")]
