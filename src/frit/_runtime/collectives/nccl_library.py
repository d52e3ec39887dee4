"""NCCL's C interface, which RCCL shares: through nccl4py where that is installed, else through ctypes."""

import ctypes
from ctypes import POINTER, c_int, c_size_t, c_void_p
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from frit._toolchain.libraries import find_library
from frit._toolchain.vendor import open_library

IN_PROGRESS = 7


class _UniqueId(ctypes.Structure):
    _fields_ = [("internal", ctypes.c_ubyte * 128)]


_PAIR, _QUEUE = (c_void_p, c_void_p, c_size_t, c_int), (c_void_p, c_void_p)  # The second: communicator and stream.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "get_unique_id": (POINTER(_UniqueId),),
    "comm_init_rank": (POINTER(c_void_p), c_int, _UniqueId, c_int),
    "comm_get_async_error": (c_void_p, POINTER(c_int)),
    "comm_destroy": (c_void_p,),
    "comm_abort": (c_void_p,),
    "all_reduce": (*_PAIR, c_int, *_QUEUE),
    "reduce": (*_PAIR, c_int, c_int, *_QUEUE),
    "reduce_scatter": (*_PAIR, c_int, *_QUEUE),
    "broadcast": (*_PAIR, c_int, *_QUEUE),
    "all_gather": (*_PAIR, *_QUEUE),
    "send": (c_void_p, c_size_t, c_int, c_int, *_QUEUE),
    "recv": (c_void_p, c_size_t, c_int, c_int, *_QUEUE),
    "group_start": (),
    "group_end": (),
}


class Library:
    """Functions go by nccl4py's names."""

    def __init__(self, title: str, library: ctypes.CDLL) -> None:
        self.title = title
        self._describe = library.ncclGetErrorString
        self._describe.restype = ctypes.c_char_p
        self._functions = {name: library[f"nccl{name.title().replace('_', '')}"] for name in _SIGNATURES}
        for name, function in self._functions.items():
            function.argtypes = _SIGNATURES[name]

    def error(self, status: int) -> RuntimeError:
        return RuntimeError(f"{self.title} reported: {self._describe(int(status)).decode()}")

    def call(self, name: str, *arguments: Any) -> Any:
        if status := self._functions[name](*arguments):
            raise self.error(status)

    def unique_id(self) -> bytes:
        self.call("get_unique_id", identity := _UniqueId())
        return bytes(identity)

    def connect(self, size: int, identity: bytes, rank: int) -> Any:
        self.call("comm_init_rank", handle := c_void_p(), size, _UniqueId.from_buffer_copy(identity), rank)
        return handle

    def status(self, handle: Any) -> int:
        self.call("comm_get_async_error", handle, status := c_int())
        return status.value


class _Bindings(Library):
    def __init__(self, library: ctypes.CDLL) -> None:
        super().__init__("NCCL", library)
        self._bindings = import_module("nccl.bindings.nccl")

    def call(self, name: str, *arguments: Any) -> Any:
        try:
            return getattr(self._bindings, name)(*arguments)
        except self._bindings.NCCLError as error:
            raise self.error(error.status) from None

    def unique_id(self) -> bytes:
        return bytes(self.call("get_unique_id"))

    def connect(self, size: int, identity: bytes, rank: int) -> Any:
        return self.call("comm_init_rank", size, bytearray(identity), rank)

    def status(self, handle: Any) -> int:
        return int(self.call("comm_get_async_error", handle))


def _has_bindings() -> bool:
    """Older ones have other signatures."""
    try:
        return find_spec("nccl") is not None and hasattr(import_module("nccl.bindings.nccl"), "Comm")
    except ImportError:
        return False


def _name(kind: str) -> str:
    return "rccl" if kind == "hip" else "nccl"


@cache
def is_installed(kind: str) -> bool:
    """For cards of that kind, `cuda` or `hip`. It loads nothing."""
    return find_library(_name(kind)).found is not None


@cache
def library_for(kind: str) -> Library:
    try:
        library = open_library(_name(kind))
    except OSError as error:
        advice = "ROCm's RCCL" if kind == "hip" else "the `nccl` extra (pip install 'frit[nccl]')"
        raise RuntimeError(f"collectives between GPUs need {advice}: {error}") from None
    return _Bindings(library) if kind == "cuda" and _has_bindings() else Library(_name(kind).upper(), library)
