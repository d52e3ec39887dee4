"""Writes an object and the storages in it, in either format."""

import io
import pickle
from collections.abc import Iterator
from typing import Any

from frit import torch
from frit._graph.evaluate import evaluate
from frit._graph.exchange import lend
from frit._graph.value import Storage, storage_of
from frit.torch._files import legacy
from frit.torch._files.archive import write_archive
from frit.torch._files.names import Renaming
from frit.torch.storage import _CLASSES, TypedStorage, UntypedStorage, _Storage


class _Referring(Renaming):
    """Mixed into a pickler: in place of each storage it writes a key, which is its place among those found."""

    found: dict[Storage, tuple[str, type, _Storage]]
    ending: tuple[None, ...]  # The old format has one more field, which is no longer used.

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, torch.layout):
            return torch.serialization._get_layout, (str(obj),)
        return super().reducer_override(obj)

    def persistent_id(self, obj: object) -> tuple[Any, ...] | None:
        if not isinstance(obj, _Storage):
            return None
        if not isinstance(obj, TypedStorage) or obj.dtype not in _CLASSES:
            obj = obj.untyped()
        cls = _CLASSES[obj.dtype] if isinstance(obj, TypedStorage) else UntypedStorage
        key, first, _ = self.found.setdefault(storage_of(obj._elements), (str(len(self.found)), cls, obj))
        if first is not cls:
            raise RuntimeError("torch.save: cannot save views of the same memory as different dtypes; clone one")
        return ("storage", cls, key, str(obj.device), len(obj), *self.ending)


def _take_apart(obj: object, pickle_module: Any, protocol: int, is_zip: bool) -> tuple[bytes, dict[str, _Storage]]:
    base = pickle._Pickler if pickle_module.Pickler is pickle.Pickler else pickle_module.Pickler
    pickler = type("Pickler", (_Referring, base), {})(written := io.BytesIO(), protocol=protocol)
    pickler.found, pickler.ending = {}, () if is_zip else (None,)
    pickler.dump(obj)
    return written.getvalue(), {key: storage for key, _, storage in pickler.found.values()}


def _memory(storage: _Storage) -> memoryview:
    return lend(storage.untyped()._elements)[: storage.nbytes()].data


def _records(pickled: bytes, storages: dict[str, _Storage], notes_byte_order: bool) -> Iterator[tuple[str, Any]]:
    yield "data.pkl", pickled
    if notes_byte_order:
        yield "byteorder", b"little"
    for key, storage in storages.items():  # One at a time, since a GPU's are copied to the host.
        yield f"data/{key}", _memory(storage)
    yield "version", b"3\n"


def write(obj: object, file: Any, pickle_module: Any, protocol: int, is_zip: bool, notes_byte_order: bool) -> None:
    pickled, storages = _take_apart(obj, pickle_module, protocol, is_zip)
    evaluate(storage._elements for storage in storages.values())
    if is_zip:
        write_archive(file, _records(pickled, storages, notes_byte_order))
        return
    for part in (
        *(pickle.dumps(part, protocol) for part in legacy.PREAMBLE),
        pickled,
        pickle.dumps([*storages], protocol),
    ):
        file.write(part)
    for storage in storages.values():
        file.write(legacy.LENGTH.pack(len(storage)))
        file.write(_memory(storage))
    file.flush()
