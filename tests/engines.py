"""Names for the ways of computing, and a switch between them."""

import os
from contextlib import contextmanager

from frit._config import settings
from frit._runtime import choosing

_NAMED = os.environ.get("FRIT_DEVICE", "")
ON_CPU = ("auto", "always", "never")
IS_AMD = _NAMED.startswith("sim:gfx")  # Then "sim" means that device.
GPU = "cuda" if _NAMED.startswith("cuda") else "sim"
COMPILED = ["always", GPU]
EVERY = ["never", *COMPILED]
QUICK = ["never", GPU] if GPU == "cuda" or IS_AMD else ["never"]


def choice_of(engine):
    """FRIT_DEVICE and FRIT_JIT."""
    return ("cpu", engine) if engine in ON_CPU else (_NAMED if IS_AMD and engine == "sim" else engine, "auto")


@contextmanager
def using(engine):
    """`engine` is a value of FRIT_JIT, for the CPU, or the name of another device."""
    before = settings.device, settings.jit
    settings.device, settings.jit = choice_of(engine)
    choosing.default_device.cache_clear()
    try:
        yield choosing.default_device()
    finally:
        settings.device, settings.jit = before
        choosing.default_device.cache_clear()


def environment(engine):
    """The same choice, for a child process."""
    return {**os.environ, **dict(zip(("FRIT_DEVICE", "FRIT_JIT"), choice_of(engine)))}
