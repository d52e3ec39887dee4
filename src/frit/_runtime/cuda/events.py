"""Marks in a card's stream."""

from typing import Any

from cuda.bindings import driver

from frit._runtime.cuda.context import Context, check
from frit._runtime.marks import Mark


class CardMark(Mark):
    def __init__(self, context: Context) -> None:
        context.enter()
        self._context, self._event = context, context.create_event(timing=True)
        context.destroy_with(self, driver.cuEventDestroy, self._event)
        check(driver.cuEventRecord(self._event, context.stream))

    def is_reached(self) -> bool:
        self._context.enter()
        result = driver.cuEventQuery(self._event)
        if result[0] == driver.CUresult.CUDA_ERROR_NOT_READY:
            return False
        check(result)
        return True

    def wait(self) -> None:
        self._context.enter()
        check(driver.cuEventSynchronize(self._event))

    def seconds_until(self, later: Any) -> float:
        self._context.enter()
        return check(driver.cuEventElapsedTime(self._event, later._event)) / 1000
