"""`frit run` as one of several ranks, or as the launcher of them."""

import os
import sys
from typing import NoReturn

from frit._cli.launch import interpreter, pass_on
from frit._cli.orders import Orders
from frit._runtime.collectives.environment import DEFAULT_PORT, launched_place, slurm_first_node, thread_shares
from frit._runtime.collectives.notes import NOTES

LAUNCHERS = ("torch.distributed.run", "torch.distributed.launch")


def start_ranks(orders: Orders, arguments: list[str], count: int) -> NoReturn:
    from frit._runtime.collectives.launcher import Launch

    pass_on(orders)
    job = Launch(lambda local_rank: [*interpreter(), "-u", *arguments], count)
    if (port := os.environ.get("MASTER_PORT", "")).isdecimal():
        job.port = int(port)
    sys.exit(job.run())


def start_like_torchrun(orders: Orders, module: str, arguments: list[str]) -> NoReturn:
    from frit.torch.distributed.run import _plan

    job = _plan(arguments, interpreter(), passes_rank=module.endswith("launch"))
    pass_on(orders)
    sys.exit(job.run())


def adopt_place() -> None:
    """Under `mpiexec` or `srun`, sets the variables that `torchrun` would."""
    if (place := launched_place()) is None or "RANK" in os.environ:
        return
    defaults = place.variables() | {"MASTER_PORT": str(DEFAULT_PORT)}
    if place.local_size == place.size:
        defaults["MASTER_ADDR"] = "127.0.0.1"
    elif first := slurm_first_node():
        defaults["MASTER_ADDR"] = first
    if not _is_bound():
        defaults |= thread_shares(place.local_size)
    for name, value in defaults.items():
        os.environ[name] = os.environ.get(name) or value
    if place.size > 1:
        if "MPI_LOCALRANKID" in os.environ:
            from frit._runtime.collectives.stand_by import stand_by

            stand_by(place.rank)
        os.environ[NOTES] = str(os.getppid())


def _is_bound() -> bool:
    """Whether the launcher has already given this rank cores of its own."""
    try:
        return os.sched_getaffinity(0) < os.sched_getaffinity(os.getppid())
    except (AttributeError, OSError):
        return False
