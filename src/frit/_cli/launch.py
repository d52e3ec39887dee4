"""Checks the settings, and replaces this process with the interpreter that runs the user's program."""

import os
import sys
from typing import NoReturn

from frit._cli.orders import STARTUP_PATH, Orders
from frit._config import settings
from frit._toolchain import bundle, cache, recording


def check_settings() -> None:
    """Raises now what the program would meet at its first array. Usual values need neither NumPy nor a device."""
    _ = settings.jit, settings.fallback, settings.check, cache.limit()
    if path := os.environ.get("FRIT_BUNDLE"):
        os.environ["FRIT_BUNDLE"] = os.path.abspath(path)  # The program may change its folder.
        bundle.active()
    if recording.is_on():
        recording.add(os.environ[recording.VARIABLE])
    names = ["cpu"] if os.environ.get("FRIT_THREADS") else []
    if settings.device not in (None, "cpu") and not _is_card(settings.device):
        names.append(settings.device)
    for name in names:
        from frit._runtime.devices import get_device

        get_device(name)


def _is_card(name: str) -> bool:
    if (kind := name.partition(":")[0]) == "cuda":
        from frit._runtime.cuda.census import count_cards
    elif kind == "hip":
        from frit._runtime.choosing import amd_count as count_cards
    else:
        return False
    return any(name in (kind, f"{kind}:{index}") for index in range(count_cards()))


def _interpreter_options() -> list[str]:
    """Those of `python OPTIONS -m frit`, except -E, -I and -S, which would keep sitecustomize.py from loading."""
    flags = sys.flags
    counts = {"-O": flags.optimize, "-B": flags.dont_write_bytecode, "-b": flags.bytes_warning}
    counts |= {"-s": flags.no_user_site, "-P": flags.safe_path, "-u": getattr(sys.stdout, "write_through", 0)}
    options = [option for option, count in counts.items() for _ in range(count)]
    options += [f"-W{rule}" for rule in sys.warnoptions]
    return options + [f"-X{name}" if value is True else f"-X{name}={value}" for name, value in sys._xoptions.items()]


def interpreter() -> list[str]:
    return [sys.executable, *_interpreter_options()]


def pass_on(orders: Orders) -> None:
    """To every Python that is started from now on."""
    orders.write()
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [STARTUP_PATH, os.environ.get("PYTHONPATH")]))


def launch(orders: Orders, arguments: list[str]) -> NoReturn:
    pass_on(orders)
    os.execv(sys.executable, [*interpreter(), *arguments])
