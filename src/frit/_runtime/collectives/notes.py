"""How a rank tells its supervisor what it raised."""

import atexit
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

NOTES = "_FRIT_RANK_NOTES"  # a rank's parent, and the folder in which it says what it raised; else it prints that


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")[:1000]


def on_uncaught(report: Callable[[BaseException], None]) -> None:
    """Calls `report` once if an exception ends this process: at once, or at exit if the program replaces the hook."""
    previous, waiting = sys.excepthook, [os.getpid()]

    def tell(error: BaseException | None) -> None:
        if error is not None and waiting == [os.getpid()] and not hasattr(sys, "ps1"):
            waiting.clear()
            report(error)

    def hook(kind: Any, error: BaseException, traceback: Any) -> None:
        previous(kind, error, traceback)
        tell(error)

    sys.excepthook = hook
    atexit.register(lambda: tell(getattr(sys, "last_value", None)))


def leave_note(cause: str) -> None:
    """Only the first counts, and only that of a rank's own process."""
    parent, _, folder = os.environ.pop(NOTES, "").partition(" ")
    if parent != str(os.getppid()):
        return
    with suppress(OSError, ValueError):
        if not folder:
            return print(f"frit: rank {os.environ.get('RANK')} {cause}", file=sys.stderr, flush=True)
        path = os.path.join(folder, str(os.getpid()))
        with open(f"{path}.part", "w", errors="backslashreplace") as note:
            note.write(cause)
        os.replace(f"{path}.part", path)


def note_uncaught() -> None:
    if os.environ[NOTES].partition(" ")[0] == str(os.getppid()):
        on_uncaught(lambda error: leave_note(f"raised {describe(error)}"))
