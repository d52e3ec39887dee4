"""A process between MPICH's `mpiexec` and a rank, since only a parent sees how the rank ended.

`mpiexec` does not say which rank was killed, and does not always end the job when one fails. This process does both.
"""

import fcntl
import os
import signal
import socket
import stat
import sys
import termios
import time
from contextlib import suppress

from frit._runtime.collectives.supervisor import PATIENCE_SECONDS, cause_of, dying_with_parent, shell_status

_PARENT = "_FRIT_RANK_STAND_BY"
# What a rank tells its parent, which blocks these and looks whether they are pending.
_IS_AWAITED = signal.SIGPROF
_FAREWELL_IS_OWED = signal.SIGVTALRM


def stand_by(rank: int) -> None:
    """Forks, and returns only in the child."""
    os.environ[_PARENT] = str(os.getpid())
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [_IS_AWAITED, _FAREWELL_IS_OWED])
    if not (child := os.fork()):
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        return dying_with_parent()()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, signal.SIG_IGN)  # `mpiexec` sends them to the whole group.
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with suppress(OSError):
        if status:
            print(f"frit: rank {rank} {cause_of(status)}", file=sys.stderr, flush=True)
    with suppress(OSError):  # A rank that finalized MPI has closed the line.
        if status and _IS_AWAITED in signal.sigpending():
            _end_job(shell_status(status))
        elif not status and _FAREWELL_IS_OWED in signal.sigpending():
            _say_farewell()
    if status < 0:
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(shell_status(status))


def _line_to_mpiexec() -> socket.socket:
    return socket.socket(fileno=int(os.environ["PMI_FD"]))


def _say_farewell() -> None:
    with _line_to_mpiexec() as line:
        line.sendall(b"cmd=finalize\n")
        line.recv(1024)


def _has_unread_output(descriptor: int) -> bool:
    with suppress(OSError):
        return stat.S_ISFIFO(os.fstat(descriptor).st_mode) and any(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)))
    return False


def _end_job(status: int) -> None:
    """`mpiexec` kills the ranks when a line closes, unless it has already seen that line's process exit.

    So this one hangs up, for any of the rank's children too, and waits to be killed. The abort sets the job's status,
    and drops whatever output `mpiexec` has not read by then.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    while any(map(_has_unread_output, (1, 2))) and time.monotonic() < deadline:
        time.sleep(0.005)
    with _line_to_mpiexec() as line:
        line.sendall(f"cmd=abort exitcode={status}\n".encode())
        line.shutdown(socket.SHUT_WR)
        time.sleep(PATIENCE_SECONDS)


def has_stand_by() -> bool:
    return os.environ.get(_PARENT) == str(os.getppid()) and "PMI_FD" in os.environ


def end_job_on_failure() -> None:
    """From now on the other ranks may wait for this one."""
    if has_stand_by():
        os.kill(os.getppid(), _IS_AWAITED)


def leave_farewell_to_parent() -> None:
    """It will say it only if this process ends well."""
    os.kill(os.getppid(), _FAREWELL_IS_OWED)
