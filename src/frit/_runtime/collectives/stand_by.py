"""A process between MPICH's `mpiexec` and a rank, since only a parent sees how the rank ended.

`mpiexec` does not say which rank was killed. It ends the job when a rank goes without its farewell.
"""

import os
import signal
import sys
from contextlib import suppress

from frit._runtime.collectives.notes import tell_mpiexec
from frit._runtime.collectives.supervisor import cause_of, dying_with_parent

_PARENT = "_FRIT_RANK_STAND_BY"
_FAREWELL_IS_OWED = signal.SIGVTALRM  # The parent blocks it, and looks whether it is pending.


def stand_by(rank: int) -> None:
    """Forks, and returns only in the child."""
    os.environ[_PARENT] = str(os.getpid())
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [_FAREWELL_IS_OWED])
    if not (child := os.fork()):
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        return dying_with_parent()()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, signal.SIG_IGN)  # `mpiexec` sends them to the whole group.
    if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        print(f"frit: rank {rank} {cause_of(status)}", file=sys.stderr, flush=True)
    elif _FAREWELL_IS_OWED in signal.sigpending():
        tell_mpiexec("finalize")
    if status < 0:
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        signal.raise_signal(-status)
    os._exit(status)


def has_stand_by() -> bool:
    return os.environ.get(_PARENT) == str(os.getppid()) and "PMI_FD" in os.environ


def leave_farewell_to_parent() -> None:
    """It will say it only if this process ends well."""
    os.kill(os.getppid(), _FAREWELL_IS_OWED)
