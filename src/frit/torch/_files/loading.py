"""Reads an object and its storages from a file of either format."""

import io
from collections.abc import Callable, Mapping
from typing import Any

from frit import torch
from frit._graph.exchange import borrow, poke
from frit.torch._device import open_device
from frit.torch._files import archive, legacy
from frit.torch._files.reading import Bounded, damaged, fill
from frit.torch.storage import _CLASSES, TypedStorage, UntypedStorage, _Storage

Unpickle = Callable[[Any, Callable[[Any], _Storage]], Any]  # takes a file, and what makes a storage of a reference


def place(storage: _Storage, location: str, map_location: Any = None) -> _Storage:
    """Moves a storage from the CPU to where the file says that it was, or to where `map_location` says instead."""
    if callable(map_location):
        if (placed := map_location(storage, location)) is not None:
            return placed
    elif isinstance(map_location, Mapping):
        location = map_location.get(location, location)
    elif map_location is not None:
        location = map_location
    try:
        open_device(location)
    except RuntimeError as error:
        raise RuntimeError(f"torch.load cannot use {location}, but map_location='cpu' would do: {error}") from None
    return storage.to(device=location)


def _blank(nbytes: int) -> Any:
    return torch.empty(nbytes, dtype=torch.uint8, device="cpu")


class _Storages:
    """Makes each storage once. `contents` gives a flat tensor on the CPU, for a key and a number of bytes."""

    def __init__(self, contents: Callable[[str, int], Any], map_location: Any) -> None:
        self._contents, self._map_location = contents, map_location
        self.made: dict[str, _Storage] = {}

    def __call__(self, reference: Any) -> Any:
        match reference:
            case ("module", type() as cls, *_):  # The old format put a module's source beside its class.
                return cls
            case ("storage", type() as cls, str(key), str(location), int(length), *rest) if rest in ([], [None]):
                if 0 <= length < 1 << 62 and (cls is UntypedStorage or cls in _CLASSES.values()):
                    return self._storage(cls, key, location, length)
        raise damaged("it refers to a storage in an unknown way")

    def _storage(self, cls: Any, key: str, location: str, length: int) -> _Storage:
        dtype = getattr(cls, "dtype", torch.uint8)
        if key not in self.made:
            flat = self._contents(key, length * dtype.itemsize)
            self.made[key] = place(TypedStorage._behind(flat, dtype), location, self._map_location)
        storage = self.made[key]
        return storage.untyped() if cls is UntypedStorage else TypedStorage._behind(storage._elements, dtype)


def _read_zip(file: Any, unpickle: Unpickle, map_location: Any, is_mapped: bool) -> Any:
    records = archive.Archive(file, is_mapped)
    if "constants.pkl" in records:
        raise NotImplementedError("torch.load: this is a TorchScript archive, and frit has no TorchScript")
    if "byteorder" in records and records.read("byteorder") != b"little":
        raise NotImplementedError("torch.load: frit reads only files that were written on little-endian machines")

    def contents(key: str, nbytes: int) -> Any:
        name = f"data/{key}"
        if records.size(name) != nbytes:
            raise damaged(f"a storage of {nbytes} bytes has a record of {records.size(name)}")
        if (memory := records.mapped(name)) is not None:
            return borrow(torch.Tensor, memory, open_device("cpu"), own=True)
        poke(flat := _blank(nbytes), lambda memory: records.read_into(name, memory))
        return flat

    return unpickle(Bounded(io.BytesIO(records.read("data.pkl"))), _Storages(contents, map_location))


def _read_legacy(file: Any, unpickle: Unpickle, map_location: Any) -> Any:
    """The storages' bytes follow the pickle, so its tensors are made first and filled afterwards."""
    pickles = Bounded(file)
    unclaimed = pickles.size

    def contents(key: str, nbytes: int) -> Any:
        nonlocal unclaimed
        if (unclaimed := unclaimed - nbytes) < 0:
            raise damaged("its storages are larger than the whole file")
        return _blank(nbytes)

    storages = _Storages(contents, map_location)
    if not all(type(found := unpickle(pickles, storages)) is int and found == mark for mark in legacy.PREAMBLE[:2]):
        raise RuntimeError("torch.load: this is a pickle, but torch.save did not write it")
    _, obj, keys = (unpickle(pickles, storages) for _ in range(3))
    if type(keys) is not list or any(type(key) is not str for key in keys) or sorted(keys) != sorted(storages.made):
        raise damaged("it lists other storages than it uses")
    for key in keys:
        storage = storages.made[key]
        fill(file, length := bytearray(legacy.LENGTH.size))
        if length != legacy.LENGTH.pack(len(storage)):
            raise damaged(f"a storage of {len(storage)} elements has a record of another length")
        poke(flat := _blank(storage.nbytes()), lambda memory: fill(file, memory))
        storage.copy_(UntypedStorage._behind(flat))
    return obj


def read(file: Any, unpickle: Unpickle, map_location: Any, is_mapped: bool) -> Any:
    start = file.tell()
    mark = file.read(len(archive.MAGIC))
    file.seek(start)
    if not mark:
        raise EOFError("torch.load: the file is empty, or has been read to its end")
    if mark == archive.MAGIC:
        return _read_zip(file, unpickle, map_location, is_mapped)
    if is_mapped:
        raise RuntimeError("torch.load: mmap=True needs a file in the zip format")
    return _read_legacy(file, unpickle, map_location)
