"""Hands a launch to its device, with all that may have to happen around it."""

from typing import Any

import numpy

from frit._callsite import user_line
from frit._launch.arrays import HOST
from frit._launch.grid import Grid
from frit._launch.placement import Placement, is_simulator
from frit._launch.specialise import Call
from frit._launch.variant import Variant, load_all
from frit._records import counts, profile


def is_plain(variant: Variant, placement: Placement) -> bool:
    """Whether `issue` does no more than claim the written arrays, pack the arguments and the grid, and launch."""
    if placement.others or placement.is_shared or profile.enabled or is_simulator(variant.device.name):
        return False
    return all(parameter.kind in ("value", "grid") for parameter in variant.parameters)


def issue(variant: Variant, call: Call, grid: Grid, placement: Placement) -> None:
    """The caller holds the lock."""
    device, report = variant.device, variant.report
    if variant.binary is None:
        load_all([variant])
    if not grid.programs:
        return
    for path in variant.written:
        if path in call.arrays:
            if not call.arrays[path].writable:
                raise ValueError(f"{call.name_of(path)} is read-only, but the kernel may write to it")
            call.arrays[path].claim()
    if report is not None or profile.enabled:  # Both use frit's own stream.
        placement = placement._replace(others=(*placement.others, None))
    report_address = 0
    if report is not None:
        buffer = device.allocate(report.nbytes)
        device.upload(buffer, 0, numpy.zeros(report.nbytes, numpy.uint8))
        report_address = buffer.address
    arguments = variant.pack(*variant.numbers(call, grid, report_address))
    enqueue = _enqueue_in_step if placement.is_shared else _enqueue
    if profile.enabled:
        seconds = device.timed(lambda: enqueue(variant, call, grid.programs, arguments, placement))
        profile.book(variant.name, user_line(), seconds, 0, device)
    else:
        enqueue(variant, call, grid.programs, arguments, placement)
    counts.launches += 1
    if report is not None:
        report.deliver(device.download(buffer, 0, report.nbytes), grid.extents)


def _enqueue_in_step(variant: Variant, call: Call, programs: int, arguments: bytes, placement: Placement) -> None:
    with variant.device.in_step():
        _enqueue(variant, call, programs, arguments, placement)


def _enqueue(variant: Variant, call: Call, programs: int, arguments: bytes, placement: Placement) -> None:
    device: Any = variant.device
    if placement.stream is not None:
        for other in placement.others:
            device.streams.order(other, placement.stream)
        device.launch(variant.binary, programs, arguments, placement.stream)
        for other in placement.others:
            device.streams.order(placement.stream, other)
    elif is_simulator(device.name):
        foreign = [array.span() for array in call.arrays.values() if array.place in (HOST, None)]
        device.launch(variant.binary, programs, arguments, foreign)
    else:
        device.launch(variant.binary, programs, arguments)
