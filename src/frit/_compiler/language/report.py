"""What a kernel tells the host: printed values, failed assertions and accesses out of bounds."""

from frit._runtime.device import Bytes


class Report:
    nbytes: int

    def deliver(self, data: Bytes, grid: tuple[int, ...]) -> None:
        """Prints what the kernel printed, and raises what it found. `data` is the buffer after the launch."""
        raise NotImplementedError("reports are not written")
