"""Counts NVIDIA cards without starting the driver in this process, which would spoil it for forked children."""

import ctypes
import os
import sys

DRIVER = "libcuda.so.1"

_ASK_DRIVER = f"""
import ctypes
driver, count = ctypes.CDLL({DRIVER!r}), ctypes.c_int()
print(0 if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) else count.value)
"""


def has_driver() -> bool:
    try:
        ctypes.CDLL(DRIVER)
    except OSError:
        return False
    return True


def _count_by_nvml() -> int | None:
    """All the cards of this machine, or None where the management library cannot say what CUDA will see."""
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return None
    if nvml.nvmlInit_v2():
        return None
    try:
        count = ctypes.c_uint()
        if nvml.nvmlDeviceGetCount_v2(ctypes.byref(count)):
            return None
        for index in range(count.value):
            card, partitioned, pending = ctypes.c_void_p(), ctypes.c_uint(), ctypes.c_uint()
            if nvml.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(card)):
                return None  # This process may not use it.
            nvml.nvmlDeviceGetMigMode(card, ctypes.byref(partitioned), ctypes.byref(pending))
            if partitioned.value:
                return None
        return count.value
    finally:
        nvml.nvmlShutdown()


def _count_in_another_process() -> int:
    import subprocess

    answer = subprocess.run([sys.executable, "-I", "-S", "-c", _ASK_DRIVER], capture_output=True).stdout.strip()
    return int(answer) if answer.isdigit() else 0


def count_cards() -> int:
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible in ("", "-1") or not has_driver():
        return 0
    total = _count_by_nvml()
    if total is not None:
        if visible is None:
            return total
        chosen = visible.split(",")
        if len(set(chosen)) == len(chosen) and set(chosen) <= set(map(str, range(total))):
            return len(chosen)
    return _count_in_another_process()  # UUIDs, partitions and odd lists follow rules that only the driver knows.
