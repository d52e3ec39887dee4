"""What this machine's processor is."""

import os
import sys
from functools import cache

_MODEL_FIELDS = ("vendor_id", "cpu family", "model", "model name", "flags", "Features", "CPU implementer", "CPU part")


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
