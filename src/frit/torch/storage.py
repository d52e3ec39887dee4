"""Storages: all the memory behind a tensor. Files and pickles hold these, which is how views stay tied."""

import io
import pickle
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy

from frit import torch
from frit._graph.exchange import borrow, from_host, lend
from frit._graph.value import is_writable, storage_of, stored
from frit._primitives.form import form_of
from frit.torch._device import open_device
from frit.torch._dtype import element_of


def _whole(tensor: Any, dtype: Any) -> Any:
    """All of the tensor's storage as a flat tensor of `dtype`, off the autograd tape."""
    storage, element = storage_of(tensor), element_of(dtype)
    form = form_of(tensor._form.device, element, (storage.nbytes // element.itemsize,))
    return stored(torch.Tensor, form, storage, 0, None, is_writable(tensor))


def _spans_storage(tensor: Any) -> bool:
    return tensor._form.distinct * tensor._form.dtype.itemsize >= storage_of(tensor).nbytes


class _Storage:
    _elements: Any  # a flat tensor of all of it

    @classmethod
    def _behind(cls, tensor: Any, dtype: Any = torch.uint8) -> Self:
        made = object.__new__(cls)
        made._elements = _whole(tensor, dtype)
        return made

    def _fill_in(self, contents: Any, dtype: Any, device: Any) -> None:
        make = torch.empty if isinstance(contents, int) else torch.tensor
        self._elements = make(contents, dtype=dtype, device=device or "cpu")

    @property
    def device(self) -> Any:
        return self._elements.device

    @property
    def is_cuda(self) -> bool:
        return self._elements.is_cuda

    def size(self) -> int:
        return self._elements.numel()

    __len__ = size

    def element_size(self) -> int:
        return self._elements.element_size()

    def nbytes(self) -> int:
        return self._elements._form.nbytes

    def data_ptr(self) -> int:
        return self._elements.data_ptr()

    def tolist(self) -> list[Any]:
        return self._elements.tolist()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __getitem__(self, index: int) -> Any:
        if isinstance(index, slice):
            raise NotImplementedError("frit cannot slice a storage; slice a tensor of it")
        return self._elements[index].item()

    def __setitem__(self, index: int | slice, value: Any) -> None:
        self._elements[index] = value

    def fill_(self, value: Any) -> Self:
        self._elements.fill_(value)
        return self

    def copy_(self, source: "_Storage", non_blocking: bool = False) -> Self:
        if source.nbytes() != self.nbytes():
            raise RuntimeError(f"cannot copy a storage of {source.nbytes()} bytes into one of {self.nbytes()}")
        self.untyped()._elements.copy_(source.untyped()._elements)
        return self

    def clone(self) -> Self:
        return self._behind(self._elements.clone(), self._elements.dtype)

    def untyped(self) -> "UntypedStorage":
        return UntypedStorage._behind(self._elements)

    def to(self, *, device: Any, non_blocking: bool = False) -> Self:
        moved = self._elements.to(device)
        return self if moved is self._elements else self._behind(moved, moved.dtype)

    def cpu(self) -> Self:
        return self.to(device="cpu")

    def cuda(self, device: Any = None, non_blocking: bool = False) -> Self:
        return self.to(device="cuda" if device is None else device)

    def __repr__(self) -> str:
        typed = f"dtype={self._elements.dtype}, " if isinstance(self, TypedStorage) else ""
        summary = f"[torch.storage.{type(self).__name__}({typed}device={self.device}) of size {len(self)}]"
        return "".join(f" {element}\n" for element in self) + summary

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        memory = lend(self.untyped()._elements)
        data = pickle.PickleBuffer(memory.data) if protocol >= 5 else memory.tobytes()
        return _unpickle, (type(self), data, self._elements.dtype, str(self.device))


class UntypedStorage(_Storage):
    """Made from a number of bytes, or a sequence of them."""

    def __init__(self, contents: Any = 0, /, *, device: Any = None) -> None:
        self._fill_in(contents, torch.uint8, device)


class TypedStorage(_Storage):
    def __init__(
        self, contents: Any = 0, /, *, device: Any = None, dtype: Any = None, wrap_storage: UntypedStorage | None = None
    ) -> None:
        dtype = dtype or torch.get_default_dtype()
        if wrap_storage is None:
            self._fill_in(contents, dtype, device)
        elif contents or device:
            raise RuntimeError("TypedStorage: wrap_storage already gives the contents and the device")
        else:
            self._elements = _whole(wrap_storage._elements, dtype)

    @property
    def dtype(self) -> Any:
        return self._elements.dtype


class _OfOneDType:
    """`torch.FloatStorage` and its kin, by which files name a storage's dtype. Calling one gives a TypedStorage."""

    dtype: ClassVar[Any]

    def __new__(cls, contents: Any = 0, /) -> Any:
        return TypedStorage(contents, dtype=cls.dtype)


_PREFIXES = {"bool": "Bool", "uint8": "Byte", "int8": "Char", "int16": "Short", "int32": "Int", "int64": "Long"}
_PREFIXES |= {"float16": "Half", "bfloat16": "BFloat16", "float32": "Float", "float64": "Double"}
_PREFIXES |= {"complex64": "ComplexFloat", "complex128": "ComplexDouble"}
_CLASSES: dict[Any, Any] = {
    dtype: type(f"{prefix}Storage", (_OfOneDType,), {"dtype": dtype, "__module__": torch.__name__})
    for dtype, prefix in ((getattr(torch, name), prefix) for name, prefix in _PREFIXES.items())
}
globals().update({cls.__name__: cls for cls in _CLASSES.values()})
__all__ = ["TypedStorage", "UntypedStorage", *(cls.__name__ for cls in _CLASSES.values())]


def _unpickle(cls: type[_Storage], data: Any, dtype: Any, location: str) -> _Storage:
    memory, device = numpy.frombuffer(data, numpy.uint8), open_device(location)
    is_ours = type(data) is bytearray  # The unpickler made it, and nothing else has it.
    flat = borrow(torch.Tensor, memory, device, own=True) if is_ours else from_host(torch.Tensor, memory, device)
    return cls._behind(flat, dtype)


def _load_from_bytes(data: bytes) -> _Storage:
    """PyTorch's plain pickles call this."""
    return torch.load(io.BytesIO(data))
