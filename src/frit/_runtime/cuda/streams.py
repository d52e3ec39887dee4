"""Work on other libraries' streams, which are known by their handles. None stands for frit's own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from cuda.bindings import driver

from frit._memo import Memo
from frit._runtime.cuda.context import Context, check
from frit._runtime.device import Buffer


def card_at(address: int) -> int | None:
    """The number of the card whose memory has this address."""
    status, number = driver.cuPointerGetAttribute(
        driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address
    )
    return None if status else int(number)


@contextmanager
def keeping_context() -> Iterator[None]:
    """The thread's context is what other libraries take for their current card, so a visitor puts it back."""
    status, before = driver.cuCtxGetCurrent()
    try:
        yield
    finally:
        if not status and int(before):
            driver.cuCtxSetCurrent(before)


class Streams:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.handle = int(context.stream)  # of frit's own
        self._event = context.create_event(timing=False)
        self._known: Memo[int, Any] = Memo(256)  # The bindings take their own class faster than an integer.

    def of(self, handle: int | None) -> Any:
        if handle is None:
            return self._context.stream
        return self._known[handle] if handle in self._known else self._known.keep(handle, driver.CUstream(handle))

    def order(self, earlier: int | None, later: int | None) -> None:
        """What is issued to `later` from now on waits for what `earlier` has now. The caller holds the lock."""
        self._context.enter()
        check(driver.cuEventRecord(self._event, self.of(earlier)))
        check(driver.cuStreamWaitEvent(self.of(later), self._event, 0))

    def clear(self, buffer: Buffer, stream: int | None) -> None:
        self._context.enter()
        check(driver.cuMemsetD32Async(buffer.address, 0, buffer.nbytes // 4, self.of(stream)))

    def time_each(
        self, stream: int | None, prepare: Callable[[], object], issue: Callable[[], object], count: int
    ) -> list[float]:
        """The seconds that the stream spends on each of `count` calls of `issue`, not counting `prepare` before it."""
        context, queue = self._context, self.of(stream)
        context.enter()
        pairs = [(context.create_event(timing=True), context.create_event(timing=True)) for _ in range(count)]
        try:
            for start, end in pairs:
                prepare()
                check(driver.cuEventRecord(start, queue))
                issue()
                context.enter()
                check(driver.cuEventRecord(end, queue))
            check(driver.cuStreamSynchronize(queue))
            return [check(driver.cuEventElapsedTime(start, end)) / 1000 for start, end in pairs]
        finally:
            for pair in pairs:
                for event in pair:
                    driver.cuEventDestroy(event)
