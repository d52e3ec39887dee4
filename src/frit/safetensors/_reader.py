"""Reads tensors from a safetensors file, one at a time."""

import json
import os
from typing import Any, Self

import numpy

from frit import torch
from frit._graph.exchange import from_host
from frit._graph.value import view
from frit._primitives.form import form_of
from frit.torch._device import open_device
from frit.torch._dtype import element_of

FRAMEWORKS = ("pt", "torch", "pytorch")
_DTYPES = {"BOOL": "bool", "BF16": "bfloat16", "C64": "complex64"}
_DTYPES |= {f"F{bits}": f"float{bits}" for bits in (16, 32, 64)}
_DTYPES |= {
    f"{sign}{bits}": f"{kind}{bits}" for sign, kind in (("I", "int"), ("U", "uint")) for bits in (8, 16, 32, 64)
}


def _element(code: str) -> Any:
    if code not in _DTYPES:
        raise NotImplementedError(f"frit has no dtype for safetensors' {code}")
    return element_of(getattr(torch, _DTYPES[code]))


def elements(data: Any, code: str, shape: list[int]) -> Any:
    """An array of the right shape and element size. NumPy need not know the dtype, and has no bfloat16 of its own."""
    return numpy.frombuffer(data, f"u{_element(code).itemsize}").reshape(shape)


def tensor_of(array: Any, code: str, device: Any) -> Any:
    """A copy of what `elements` gave, or of a part of it."""
    copy = from_host(torch.Tensor, numpy.asarray(array, order="C"), open_device(device))
    return view(copy, form_of(copy._form.device, _element(code), array.shape)).detach()


class _Slice:
    """Indexing it reads only the elements asked for."""

    def __init__(self, data: Any, entry: dict[str, Any], device: Any) -> None:
        self._data, self._code, self._shape, self._device = data, entry["dtype"], entry["shape"], device

    def get_shape(self) -> list[int]:
        return list(self._shape)

    def get_dtype(self) -> str:
        return self._code

    def __getitem__(self, index: Any) -> Any:
        return tensor_of(elements(self._data, self._code, self._shape)[index], self._code, self._device)


class safe_open:
    """`backend` is a speed hint."""

    def __init__(self, filename: Any, framework: str, device: Any = "cpu", *, backend: str = "mmap") -> None:
        from safetensors import safe_open as checked

        if framework not in FRAMEWORKS:
            raise ValueError(f"frit's safe_open makes only tensors, for the framework 'pt'; got {framework!r}")
        self._file, self._device = checked(filename, "numpy", backend=backend), "cpu" if device is None else device
        memory = numpy.memmap(os.fspath(filename), mode="r")
        start = 8 + int.from_bytes(memory[:8], "little")
        self._entries, self._data = json.loads(bytes(memory[8:start])), memory[start:]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._file.__exit__(*error)
        self._data = self._data[:0].copy()

    def keys(self) -> list[str]:
        return self._file.keys()

    def offset_keys(self) -> list[str]:
        return self._file.offset_keys()

    def metadata(self) -> dict[str, str] | None:
        return self._file.metadata()

    def get_slice(self, name: str) -> _Slice:
        self._file.get_slice(name)  # It raises if the name is missing or the file closed.
        entry = self._entries[name]
        return _Slice(self._data[slice(*entry["data_offsets"])], entry, self._device)

    def get_tensor(self, name: str) -> Any:
        return self.get_slice(name)[...]

    def get_tensors(self) -> dict[str, Any]:
        return {name: self.get_tensor(name) for name in self.offset_keys()}
