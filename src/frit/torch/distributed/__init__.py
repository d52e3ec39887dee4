"""Training across processes: NCCL or RCCL between GPUs, and MPI between CPUs. Each name is loaded on first use."""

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
    "distributed._probes": """is_available is_mpi_available is_nccl_available is_gloo_available
        is_torchelastic_launched get_node_local_rank""",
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


def __getattr__(name: str) -> _Any:
    own = _RENAMED.get(name, name)
    if own not in _HOME_OF:
        return _on_demand(__name__)(name)
    return globals().setdefault(name, getattr(_import_module(f"frit.torch.{_HOME_OF[own]}"), own))


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOME_OF, *_RENAMED})


__all__ = [name for name in __dir__() if not name.startswith("_")]
