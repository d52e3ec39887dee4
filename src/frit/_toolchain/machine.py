"""How much of the machine this process may use."""

import math
import os
import re
import warnings
from collections.abc import Collection, Iterator

from frit._toolchain.system import read_text as _read


def _groups(controller: str) -> Iterator[tuple[str, bool]]:
    """The folders of this process's control groups and their ancestors, and whether each has the second interface."""
    for line in _read("/proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root = f"/sys/fs/cgroup/{controller}" if controllers else "/sys/fs/cgroup"
            parts = group.rstrip("/").split("/")
            for depth in range(1, len(parts) + 1):
                yield root + "/".join(parts[:depth]), not controllers


def _quotas() -> Iterator[float]:
    for folder, is_unified in _groups("cpu"):
        names = ["cpu.max"] if is_unified else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        words = [word for name in names for word in _read(f"{folder}/{name}").split()]
        if len(words) == 2 and all(word.isdigit() for word in words):
            yield int(words[0]) / int(words[1])


def _allowed_processors() -> Collection[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)


def usable_cores() -> int:
    return max(1, math.ceil(min([len(_allowed_processors()), *_quotas()])))


def _physical_cores() -> int:
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    return len({_read(siblings.format(number)) or number for number in _allowed_processors()})


def _figure(text: str, name: str) -> int | None:
    match = re.search(rf"^{name}:? +(\d+)", text, re.MULTILINE)
    return int(match[1]) if match else None


def _spare_bytes() -> Iterator[int]:
    """What the machine has to spare, and each container. A container's cache of files gives way."""
    if (kilobytes := _figure(_read("/proc/meminfo"), "MemAvailable")) is not None:
        yield kilobytes * 1024
    for folder, is_unified in _groups("memory"):
        names = ("max", "current") if is_unified else ("limit_in_bytes", "usage_in_bytes")
        limit, used = (_read(f"{folder}/memory.{name}").strip() for name in names)
        if limit.isdigit():
            figures, prefix = _read(f"{folder}/memory.stat"), "" if is_unified else "total_"
            files = sum(_figure(figures, f"{prefix}{state}_file") or 0 for state in ("active", "inactive"))
            yield int(limit) - (int(used or 0) - files)


def job_limit(bytes_per_job: int = 256 << 20) -> int:
    """How many compilers may run at once. The default suits generated kernels."""
    if chosen := os.environ.get("MAX_JOBS", "").strip():
        if chosen.isdecimal() and int(chosen):
            return int(chosen)
        # Other tools read it too, so a value that was meant for them must not stop a program.
        warnings.warn(f"MAX_JOBS must be a positive whole number; got {chosen!r}, which is ignored", stacklevel=2)
    return max(1, min(usable_cores(), _physical_cores(), *(spare // bytes_per_job for spare in _spare_bytes())))
