"""Python's multiprocessing. A tensor that is sent to another process is copied, so a shared one cannot be sent."""

from multiprocessing import *  # noqa: F403
from multiprocessing.reduction import ForkingPickler as _ForkingPickler
from typing import Any as _Any

from frit.torch._tensor import Tensor as _Tensor
from frit.torch.nn.parameter import Parameter as _Parameter


def _reduce(tensor: _Any) -> _Any:
    if not tensor.is_cuda and tensor.is_shared():
        raise NotImplementedError("frit shares a tensor's memory only with processes that are forked afterwards")
    return tensor.__reduce_ex__(4)


for _class in (_Tensor, _Parameter):
    _ForkingPickler.register(_class, _reduce)


def set_sharing_strategy(new_strategy: str) -> None:
    """A hint about resources: no tensor takes a file or a descriptor here."""
    if new_strategy not in ("file_descriptor", "file_system"):
        raise AssertionError(f"expected 'file_descriptor' or 'file_system', got {new_strategy!r}")


def __getattr__(name: str) -> _Any:
    raise AttributeError(f"module 'torch.multiprocessing' has no attribute {name!r} in frit")
