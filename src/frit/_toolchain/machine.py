"""What this machine's processor is, and how much of it this process may use."""

import math
import os
import sys
from collections.abc import Iterator
from functools import cache

_MODEL_FIELDS = ("vendor_id", "cpu family", "model", "model name", "flags", "Features", "CPU implementer", "CPU part")


def _read(path: str) -> str:
    try:
        with open(path) as file:
            return file.read()
    except OSError:
        return ""


@cache
def processor_identity() -> str:
    """Differs between any two machines for which `-march=native` means something else."""
    lines = []
    try:
        with open("/proc/cpuinfo") as file:
            for line in file:
                if not line.strip():
                    break
                if line.partition(":")[0].strip() in _MODEL_FIELDS:
                    lines.append(line)
    except OSError:
        pass
    system = os.uname()
    return f"{sys.platform} {system.machine} {''.join(lines) or system.nodename}"


def _quotas(memberships: str, root: str) -> Iterator[float]:
    """The cores allowed by this process's control groups and their ancestors, in both versions of the interface."""
    for line in memberships.splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        parts = group.rstrip("/").split("/")
        for depth in range(1, len(parts) + 1):
            path = "/".join(parts[:depth])
            if controllers:
                words = [_read(f"{root}/cpu{path}/cpu.cfs_{name}_us").strip() for name in ("quota", "period")]
            else:
                words = _read(f"{root}{path}/cpu.max").split()
            if len(words) == 2 and all(word.isdigit() for word in words):
                yield int(words[0]) / int(words[1])


def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, math.ceil(min([allowed, *_quotas(_read("/proc/self/cgroup"), "/sys/fs/cgroup")])))
