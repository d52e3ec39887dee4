"""What programs ask before they join a group. It loads no engine."""

import os
import sys
from functools import lru_cache
from types import CodeType

from frit.torch import distributed


@lru_cache(1)
def is_mpi_available() -> bool:
    from importlib.util import find_spec

    return find_spec("mpi4py") is not None


def is_nccl_available() -> bool:
    """Also where the CPU or the simulator has been named to stand in for a GPU, and MPI for NCCL."""
    from frit._config import settings
    from frit._runtime.choosing import card_kind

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
    if (groups := sys.modules.get(f"{distributed.__name__}._groups")) and groups.is_initialized():
        return True
    return is_gloo_available() and ("RANK" in os.environ or not _imports_what_is_lacking(sys._getframe(1).f_code))


@lru_cache(64)
def _imports_what_is_lacking(code: CodeType) -> bool:
    from dis import get_instructions

    module, wanted = "", set()
    for instruction in get_instructions(code) if "distributed" in "".join(code.co_names) else ():
        if instruction.opname == "IMPORT_NAME":
            wanted.add(module := instruction.argval)
        elif instruction.opname == "IMPORT_FROM":
            wanted.add(f"{module}.{instruction.argval}")
    parts = {name.split(".")[2] for name in wanted if name.startswith("torch.distributed.")}
    return "tensor" in parts or not all(hasattr(distributed, part) for part in parts)


def is_torchelastic_launched() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def get_node_local_rank(fallback_rank: int | None = None) -> int:
    if "LOCAL_RANK" not in os.environ and fallback_rank is None:
        raise RuntimeError("LOCAL_RANK is not in the environment, and no fallback_rank was given")
    return int(os.environ.get("LOCAL_RANK", fallback_rank or 0))
