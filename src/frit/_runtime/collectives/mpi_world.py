"""Loads MPI, starts it in a world of frit's or of `mpiexec`'s making, and ends it."""

import atexit
import ctypes
import os
import re
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from frit._runtime.collectives.environment import MPI_PREFIXES, is_mpi_world, launched_place
from frit._runtime.collectives.job import Job
from frit._runtime.collectives.notes import on_uncaught
from frit._runtime.collectives.pmi import Manager
from frit._runtime.collectives.stand_by import has_stand_by, leave_farewell_to_parent

MPI_EXTRA = "the `mpi` extra and an MPI library (pip install 'frit[mpi]' mpich)"
calls = threading.Lock()  # One thread at a time is all that some libraries allow.


@cache
def load() -> Any:
    """Loads the library without starting it. Its transport must not take SIGHUP for a request to debug."""
    import mpi4py

    os.environ.setdefault("UCX_DEBUG_SIGNO", "0")
    if "mpi4py.MPI" not in sys.modules:
        mpi4py.rc.initialize = False
    return import_module("mpi4py.MPI")


def _native() -> ctypes.CDLL:
    """For calls that wait for other ranks, and in which mpi4py would keep the GIL from the threads that serve those."""
    return ctypes.CDLL(load().__file__)


def obstacle(size: int) -> str | None:
    """Why MPI cannot join this process to a world of that size."""
    try:
        mpi = load()
    except (ImportError, RuntimeError):  # The second is how mpi4py says that it found no library.
        return f"collectives between CPUs need {MPI_EXTRA}"
    if mpi.Is_initialized():
        if (present := mpi.COMM_WORLD.size) != size:
            return f"MPI starts once in a process, and already has a world of {present} here, not of {size}"
    elif not is_mpi_world(size) and mpi.get_vendor()[0] == "Open MPI":
        return "Open MPI joins only ranks that its own mpiexec started; use that, or MPICH (pip install mpich)"
    return None


def _open_no_port() -> None:
    """For ranks of one machine. MPICH's transport would otherwise listen on every network."""
    os.environ.setdefault("UCX_TLS", "self,sm")


def launched_world() -> Any:
    """The world that `mpiexec` or `srun` made."""
    mpi = load()
    if not mpi.Is_initialized():
        if is_local := (place := launched_place()) is not None and place.local_size == place.size:
            _open_no_port()
        mpi.Init_thread(mpi.THREAD_SERIALIZED)
        atexit.register(_finalize, os.getpid(), mpi.COMM_WORLD.allreduce(is_local and has_stand_by(), mpi.LAND))
        _unlink_segments()
    if import_module("mpi4py").rc.initialize or not has_stand_by():
        _abort_if_uncaught()
    return mpi.COMM_WORLD


def _finalize(process: int, is_left_to_parents: bool) -> None:
    """It waits for every rank, so one that failed goes without, and the launcher then ends the others.

    An exit handler cannot tell `sys.exit(3)` from success. So where all ranks have a parent that stands by, and
    shared memory leaves nothing to flush, no rank finalizes.
    """
    if Job.current is not None:
        Job.current.leave()
    if process != os.getpid() or hasattr(sys, "last_value") or load().Is_finalized():
        return
    if is_left_to_parents:
        leave_farewell_to_parent()
    else:
        with calls:
            _native().MPI_Finalize()


@cache
def _abort_if_uncaught() -> None:
    """For a rank with no parent to end the job, or one that imported mpi4py itself, which would then finalize."""
    on_uncaught(lambda error: import_module("mpi4py.run").set_abort_status(1))


def _start(job: Job) -> None:
    """Such a world is never finalized: that waits for all ranks, and would hide one that exits with an error."""
    mpi, before = load(), dict(os.environ)
    for name in before:
        if name.startswith(MPI_PREFIXES):
            del os.environ[name]
    os.environ.update(Manager(job).variables)
    if len({facts["machine"] for facts in job.facts}) == 1:
        _open_no_port()
    try:
        if _native().MPI_Init_thread(None, None, mpi.THREAD_SERIALIZED, ctypes.byref(ctypes.c_int())):
            raise RuntimeError("MPI could not start")
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
    _unlink_segments()


def _unlink_segments() -> None:
    """MPICH removes the names of its shared memory only when it is finalized. A failed job would leak them."""
    with calls:
        load().COMM_WORLD.Barrier()
    with suppress(OSError), open("/proc/self/maps") as maps:
        for path in set(re.findall(r"/dev/shm/mpich_\w+$", maps.read(), re.MULTILINE)):
            with suppress(OSError):
                os.unlink(path)


def join(job: Job) -> Any:
    """Gives a communicator whose ranks are numbered as the job's."""
    mpi = load()
    if is_mpi_world(job.size):
        launched_world()
    elif not mpi.Is_initialized():
        _start(job)
    with calls:
        return mpi.COMM_WORLD.Split(0, job.rank)
