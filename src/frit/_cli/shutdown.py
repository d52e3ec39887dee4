"""What `frit run` does after the program has ended."""

import os
import sys
from contextlib import suppress

from frit._cli.redirection.real_torch import is_torch_installed


def report_faults() -> None:
    """Reports a bad index that a device found after the program's last read. Starts no new work."""
    if "frit._graph.faults" not in sys.modules:
        return
    from frit._graph.faults import raise_faults
    from frit._runtime.devices import opened_devices

    for device in opened_devices():
        try:
            device.synchronize()
            raise_faults(device)
        except Exception as error:
            _flush_output()
            print(f"{type(error).__name__}: {error}", file=sys.__stderr__)
            _fail_at_exit()


def mention_real_torch() -> None:
    """If the program died of something that the door lacks, says how to have the real PyTorch instead."""
    errors = [getattr(sys, "last_value", None)]
    if "frit.torch" not in sys.modules or "--redirect" in str(errors[0]):
        return
    while errors[-1] is not None and errors[-1] not in errors[:-1]:  # Packages wrap the errors of their late imports.
        errors.append(errors[-1].__cause__ or errors[-1].__context__)
    lacks = (error for error in errors if isinstance(error, ImportError | AttributeError | NotImplementedError))
    if any("frit" in str(error) for error in lacks) and is_torch_installed():
        print("frit: `frit run --redirect triton` runs a program with the real PyTorch", file=sys.__stderr__)


def _fail_at_exit() -> None:
    """An exit handler cannot set the status, and `os._exit` would lose what is buffered in files left open.

    So the C library is asked to call `_exit(1)` once Python has finished.
    """
    import ctypes

    libc = ctypes.CDLL(None)
    libc.__cxa_atexit(libc._exit, ctypes.c_void_p(1), None)


def _flush_output() -> None:
    with suppress(AttributeError, OSError, ValueError):  # The program may have closed or removed it.
        sys.stdout.flush()


def print_profile(process: int) -> None:
    if os.getpid() == process:  # A forked child inherits the handler.
        from frit._cli.profile_report import print_report

        _flush_output()
        print_report()
