"""Carries a reply from a worker in a file in memory, of which only the descriptor goes through the socket.

So a worker never waits for its parent to read, and one that dies leaves no half message.
"""

import os
import pickle
from multiprocessing.reduction import recv_handle, send_handle
from typing import IO, Any

from frit.torch import Tensor
from frit.torch.storage import _spans_storage


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        """Pickling takes a tensor's whole storage along, and a sample is often a row of the whole data set."""
        if type(obj) is Tensor and not _spans_storage(obj) and not obj.requires_grad:
            return obj.clone().__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        return NotImplemented


def pack(reply: object) -> IO[bytes]:
    parcel = os.fdopen(os.memfd_create("batch"), "w+b")
    try:
        _Pickler(parcel, pickle.HIGHEST_PROTOCOL).dump(reply)
        parcel.seek(0)
    except BaseException:
        parcel.close()
        raise
    return parcel


def send(channel: Any, parcel: IO[bytes]) -> None:
    with parcel:
        send_handle(channel, parcel.fileno(), os.getppid())


def receive(channel: Any) -> IO[bytes]:
    return os.fdopen(recv_handle(channel), "rb")


def unpack(parcel: IO[bytes]) -> Any:
    with parcel:
        return pickle.load(parcel)
