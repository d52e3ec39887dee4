"""Work that is issued again and again with the very same arguments, library calls included, as one CUDA graph."""

from collections.abc import Callable
from typing import Any

from cuda.bindings import driver

from frit._records import counts
from frit._runtime.cuda.context import Context, check
from frit._runtime.pooled import PooledDevice

_RELAXED = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED  # Other threads may go on using the driver.


class Capture:
    """Nothing is run while it is made. Raises RuntimeError if `issue` does what a graph cannot."""

    def __init__(self, context: Context, device: PooledDevice, issue: Callable[[], None]) -> None:
        self._context, self._device, pool, launched = context, device, device.pool, device.launched
        self._scratch: dict[int, int] = {}  # the bytes that the work takes from the pool in passing, by address
        context.enter()
        check(driver.cuStreamBeginCapture(context.stream, _RELAXED))
        try:
            pool.taken, context.is_capturing = self._scratch, True
            issue()
        finally:
            pool.taken, device.launched = None, launched
            context.enter()
            status, graph = driver.cuStreamEndCapture(context.stream)
            context.is_capturing = False
            if not status:
                context.destroy_with(self, driver.cuGraphDestroy, graph)
        check((status,))
        self._executable: Any = check(driver.cuGraphInstantiate(graph, 0))
        context.destroy_with(self, driver.cuGraphExecDestroy, self._executable)

    def is_ready(self) -> bool:
        """Whether the scratch memory that it was made with is free."""
        buffers = list(map(self._device.allocate, self._scratch.values()))
        return [buffer.address for buffer in buffers] == list(self._scratch)

    def launch(self) -> None:
        self._context.enter()
        self._device.launched += 1
        check(driver.cuGraphLaunch(self._executable, self._context.stream))
        counts.replays += 1
