"""Has the CPU that stands in for a GPU taken for a card, with the library of fake_nccl.cc and no MPI."""

import ctypes
import os
import sys
import time
from types import SimpleNamespace

from frit._ops.exchange import in_flight
from frit._runtime.collectives import group, nccl, nccl_library
from frit._runtime.devices import get_device, stand_in_device
from frit.torch.distributed import _lifetime

library = ctypes.CDLL(os.environ["FRIT_NCCL_PATH"])
library.fake_stream.restype = ctypes.c_void_p


class Stream:
    driver = SimpleNamespace(enter=lambda: None)

    def __init__(self, device):
        self.handle = library.fake_stream()

    def event(self, owner):
        return SimpleNamespace()

    def follow_main(self):
        """The CPU's own work is always done."""

    def record(self, event):
        event.place = library.fake_issued(ctypes.c_void_p(self.handle))

    def is_reached(self, event):
        return library.fake_done(ctypes.c_void_p(self.handle)) >= event.place

    def hold_main(self, event):
        while not self.is_reached(event):
            time.sleep(0.0005)


sys.modules["mpi4py"] = None
nccl.side_stream = Stream
group.is_in_process = in_flight.is_in_process = lambda device: device is get_device("cpu")
group._kind = lambda device: "cuda"
_lifetime.card_kind = lambda: "cuda"
_lifetime._own_card = lambda *_: stand_in_device()
if os.environ["CHECKS_NCCL"] == "ctypes":
    sys.modules["nccl"] = None
    nccl_library._has_bindings = lambda: False
else:
    assert type(nccl_library.library_for("cuda")) is nccl_library._Bindings
