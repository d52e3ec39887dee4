"""What the doors' events are: marks in a device's work that pending operations cannot drift past."""

from frit._graph.budget import compute_all
from frit._graph.faults import raise_faults
from frit._graph.pending import alive, unconsumed
from frit._runtime.device import Device, lock
from frit._runtime.marks import mark


class Moment:
    def __init__(self, device: Device) -> None:
        """Starts the pending work first, so that the time between two is that of the operations between them."""
        self._device = device
        with lock:
            compute_all(unconsumed(alive()))
            self._mark = mark(device)

    def is_reached(self) -> bool:
        return self._mark.is_reached()

    def wait(self) -> None:
        self._mark.wait()
        with lock:
            raise_faults(self._device)

    def milliseconds_until(self, later: "Moment") -> float:
        self._mark.wait()
        later._mark.wait()
        return 1000 * self._mark.seconds_until(later._mark)
