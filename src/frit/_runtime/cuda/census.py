"""Counts NVIDIA cards without starting the driver in this process, which would spoil it for forked children."""

import ctypes
import os
import warnings

from frit._toolchain.libraries import LIBRARIES
from frit._toolchain.vendor import open_library

(DRIVER,) = LIBRARIES["cuda"].patterns


def has_driver() -> bool:
    """Loads it, wherever it is, so that cuda-bindings finds it too."""
    try:
        open_library("cuda")
    except OSError as error:
        if os.environ.get(LIBRARIES["cuda"].variable):
            warnings.warn(str(error), stacklevel=2)
        return False
    return True


def _count_by_nvml() -> int | None:
    """All the cards of this machine, or None where the management library cannot say what CUDA will see."""
    try:
        nvml = open_library("nvml")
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
    from frit._toolchain.cards import ask_nvidia_driver

    return len(ask_nvidia_driver().cards)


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
