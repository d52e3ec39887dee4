"""The variables that tell a process which rank it is."""

import os
import re
from typing import NamedTuple

DEFAULT_PORT = 29500
HOSTED = "_FRIT_RANK_STORE"  # MASTER_PORT, and the port of the launcher's store, which stands in for it

# For each launcher, its names for the rank, the world's size, and the same two on one machine.
_LAUNCHERS = (
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"),
    ("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", ""),
)
MPI_PREFIXES = ("PMI_", "PMIX_", "OMPI_COMM_WORLD_", "MPI_LOCAL")


class Place(NamedTuple):
    rank: int
    size: int
    local_rank: int
    local_size: int

    def variables(self) -> dict[str, str]:
        return dict(zip(("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"), map(str, self)))


def _number(name: str) -> int | None:
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else None


def _slurm_tasks_here() -> int:
    """Slurm writes 2, 2, 2, 1 as `2(x3),1`."""
    runs = re.findall(r"(\d+)(?:\(x(\d+)\))?", os.environ.get("SLURM_STEP_TASKS_PER_NODE", ""))
    counts = [int(tasks) for tasks, nodes in runs for _ in range(int(nodes or 1))]
    node = _number("SLURM_NODEID") or 0
    return counts[node] if node < len(counts) else 1


def slurm_first_node() -> str | None:
    """Of a list such as `gpu[03-07,9],cpu1`."""
    first = re.match(r"(?:[^,\[]|\[[^\]]*\])+", os.environ.get("SLURM_STEP_NODELIST", ""))
    return first and re.sub(r"\[(\d+)[^\]]*\]", r"\1", first[0])


def launched_place() -> Place | None:
    """As `mpiexec` or `srun` gave it. A lone task of Slurm's is no rank: it may be an interactive shell."""
    for names in _LAUNCHERS:
        rank, size, local_rank, local_size = map(_number, names)
        if rank is None or size is None or (local_rank is None and "SLURM_LOCALID" in os.environ):
            continue
        if local_size is None and "SLURM_LOCALID" in os.environ:
            return Place(rank, size, local_rank or 0, _slurm_tasks_here()) if size > 1 else None
        return Place(rank, size, rank if local_rank is None else local_rank, local_size or size)
    return None


def is_mpi_world(size: int) -> bool:
    """Whether a launcher has made MPI's own world of that many processes."""
    place = launched_place()
    has_contact = any(name in os.environ for name in ("PMI_FD", "PMI_PORT", "PMIX_RANK", "OMPI_COMM_WORLD_RANK"))
    return has_contact and place is not None and place.size == size


def thread_shares(ranks_here: int) -> dict[str, str]:
    """The variables that give each rank its part of the machine's cores, but for those that the user has set."""
    from frit._toolchain.machine import usable_cores

    if ranks_here < 2:
        return {}
    share = os.environ.get("FRIT_THREADS") or str(max(1, usable_cores() // ranks_here))
    return {name: share for name in ("FRIT_THREADS", "OMP_NUM_THREADS") if not os.environ.get(name)}
