"""Turns a fault that a kernel found into the exception that the user's call would have raised."""

from collections.abc import Callable

from frit._callsite import user_line
from frit._runtime.device import Device, lock

# (the bad number, the greatest allowed, a detail such as the axis) -> the exception
Complaint = Callable[[int, int, int], Exception]

# One entry for each line of the program that can fault, so these stay small.
_numbers: dict[tuple[Complaint, int, str], int] = {}
_sites: list[tuple[Complaint, int, str]] = []


def site(complaint: Complaint, detail: int = 0) -> int:
    """A number, never 0, by which a kernel can name the user's current line."""
    key = (complaint, detail, user_line())
    with lock:
        if key not in _numbers:
            _sites.append(key)
            _numbers[key] = len(_sites)
    return _numbers[key]


def raise_faults(device: Device) -> None:
    """The device must have finished its work."""
    if device.fault_cell[0]:
        number, bad, greatest, _ = device.fault_cell.tolist()
        device.fault_cell[0] = 0
        complaint, detail, line = _sites[number - 1]
        error = complaint(bad, greatest, detail)
        raise type(error)(f"{error} (in the operation at {line})")
