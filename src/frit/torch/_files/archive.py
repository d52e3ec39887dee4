"""The zip format: one folder that holds `data.pkl`, and each storage as `data/KEY`, uncompressed and aligned."""

import mmap
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy

from frit.torch._files.reading import CHUNK_BYTES, bytes_left, damaged, fill

MAGIC = b"PK\x03\x04"
ALIGNMENT = 64
EXPANSION, ALLOWANCE = 100, 1 << 24  # Someone may have compressed the archive, but weights never shrink this much.
_HEADER = struct.Struct("<4s22xHH")  # a record's mark, and the lengths of its name and its extra fields
_PADDING = struct.Struct("<2sH")
_ZIP64_FIELD_BYTES, _ZIP64_FROM = 20, 1 << 30


class _Counting:
    """Positions count from where the archive starts. With no `seek` to go back by, zipfile can write to anything."""

    def __init__(self, file: Any) -> None:
        self._file, self._position = file, 0

    def write(self, data: Any) -> int:
        self._file.write(data)
        self._position += len(data)
        return len(data)

    def tell(self) -> int:
        return self._position

    def flush(self) -> None:
        self._file.flush()


def write_archive(file: Any, records: Iterable[tuple[str, Any]]) -> None:
    output: Any = _Counting(file)
    with zipfile.ZipFile(output, "w") as archive:
        for name, data in records:
            entry, contents = zipfile.ZipInfo(f"archive/{name}"), memoryview(data)
            is_large = len(contents) >= _ZIP64_FROM
            header = _HEADER.size + len(entry.filename) + _PADDING.size + is_large * _ZIP64_FIELD_BYTES
            gap = -(output.tell() + header) % ALIGNMENT
            entry.extra = _PADDING.pack(b"FB", gap) + bytes(gap)
            with archive.open(entry, "w", force_zip64=is_large) as record:
                for start in range(0, len(contents), CHUNK_BYTES):
                    record.write(contents[start : start + CHUNK_BYTES])


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, NotImplementedError) as error:
        raise damaged(error) from error


class Archive:
    """Once it is open, the sizes of its records are known to be in proportion to the file's."""

    def __init__(self, file: Any, is_mapped: bool = False) -> None:
        self._file, start, size = file, file.tell(), bytes_left(file)
        self._end = start + size
        with _as_damage():
            self._zip = zipfile.ZipFile(file)
        entries = self._zip.infolist()
        self._entries = {entry.filename.partition("/")[2]: entry for entry in entries}
        for entry in entries:
            is_stored = entry.compress_type == zipfile.ZIP_STORED
            if entry.flag_bits & 1 or not (is_stored or entry.compress_type == zipfile.ZIP_DEFLATED):
                raise damaged(f"{entry.filename} is encrypted, or compressed in a way that PyTorch does not read")
            is_inside = 0 <= entry.header_offset <= self._end - _HEADER.size - entry.compress_size
            if not is_inside or (is_stored and entry.file_size != entry.compress_size):
                raise damaged(f"{entry.filename} claims {entry.file_size} bytes that it does not have")
        if sum(entry.compress_size for entry in entries) > size:
            raise damaged("its records overlap")
        if (expanded := sum(entry.file_size for entry in entries)) > EXPANSION * size + ALLOWANCE:
            raise damaged(f"its {size} bytes would expand to {expanded}; if you trust it, zip it again uncompressed")
        self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) if is_mapped else None

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def size(self, name: str) -> int:
        if name not in self._entries:
            raise damaged(f"it has no record {name[:100]}")
        return self._entries[name].file_size

    def _start(self, entry: zipfile.ZipInfo) -> int:
        self._file.seek(entry.header_offset)
        mark, *lengths = _HEADER.unpack(self._file.read(_HEADER.size))
        start = entry.header_offset + _HEADER.size + sum(lengths)
        if mark != MAGIC or start + entry.compress_size > self._end:
            raise damaged(f"{entry.filename} is not where its directory says")
        return start

    def read_into(self, name: str, memory: Any) -> None:
        entry = self._entries[name]
        if entry.compress_type != zipfile.ZIP_STORED:
            with _as_damage(), self._zip.open(entry) as record:
                return fill(record, memory)
        self._file.seek(self._start(entry))
        fill(self._file, memory)
        if entry.CRC and zlib.crc32(memory) != entry.CRC:  # PyTorch can be told to leave checksums out.
            raise damaged(f"{entry.filename} does not match its checksum")

    def read(self, name: str) -> bytearray:
        memory = bytearray(self.size(name))
        self.read_into(name, memory)
        return memory

    def mapped(self, name: str) -> Any:
        """The record as a private mapping of the file, or None if it has to be read."""
        entry = self._entries[name]
        if self._map is None or entry.compress_type != zipfile.ZIP_STORED or (start := self._start(entry)) % ALIGNMENT:
            return None
        return numpy.frombuffer(self._map, numpy.uint8, entry.file_size, start)
