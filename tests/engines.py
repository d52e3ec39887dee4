"""Names for the ways of computing, and a switch between them."""

import os
from contextlib import contextmanager

from frit._config import settings
from frit._runtime import devices

GPU = "cuda" if os.environ.get("FRIT_DEVICE", "").startswith("cuda") else "sim"
COMPILED = ["always", GPU]
EVERY = ["never", *COMPILED]
QUICK = ["never", GPU] if GPU == "cuda" else ["never"]


@contextmanager
def using(engine):
    """`engine` is a value of FRIT_JIT, for the CPU, or the name of another device."""
    before = settings.device, settings.jit
    settings.device, settings.jit = ("cpu", engine) if engine in ("auto", "always", "never") else (engine, "auto")
    devices.default_device.cache_clear()
    try:
        yield devices.default_device()
    finally:
        settings.device, settings.jit = before
        devices.default_device.cache_clear()


def environment(engine):
    """The same choice, for a child process."""
    on_cpu = engine in ("auto", "always", "never")
    return {**os.environ, "FRIT_DEVICE": "cpu" if on_cpu else engine, "FRIT_JIT": engine if on_cpu else "auto"}
