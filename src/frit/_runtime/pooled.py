"""What all devices share: a pool, and the checks on copies."""

from frit._runtime.device import Buffer, Device
from frit._runtime.pool import Memory, Pool

FAULT_WORDS = 4


class PooledDevice(Device):
    is_usable = True  # False for a GPU that this process inherited through a fork

    def __init__(self, name: str, memory: Memory) -> None:
        self.name = name
        self.pool = Pool(name, memory)

    def __repr__(self) -> str:
        return f"<frit device {self.name}>"

    def allocate(self, nbytes: int) -> Buffer:
        return self.pool.allocate(nbytes)


def address_of(buffer: Buffer, start: int, nbytes: int) -> int:
    """The address of byte `start`, once it is certain that `nbytes` from there lie within `buffer`."""
    if not 0 <= start <= start + nbytes <= buffer.nbytes:
        raise ValueError(f"expected bytes within a buffer of {buffer.nbytes}, got {nbytes} from byte {start}")
    return buffer.address + start
