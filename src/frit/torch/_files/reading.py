"""Reads from a file whose own claims about lengths cannot be trusted."""

import os
from typing import Any

CHUNK_BYTES = 1 << 24


def damaged(reason: object) -> RuntimeError:
    return RuntimeError(f"torch.load: the file is truncated or damaged: {reason}")


def fill(file: Any, memory: Any) -> None:
    """Reads exactly as many bytes as `memory` holds."""
    rest = memoryview(memory)
    while rest:
        if hasattr(file, "readinto"):
            count = file.readinto(rest[:CHUNK_BYTES])
        else:
            chunk = file.read(min(len(rest), CHUNK_BYTES))
            count = len(chunk)
            rest[:count] = chunk
        if not count:
            raise damaged(f"it ends {len(rest)} bytes too soon")
        rest = rest[count:]


def bytes_left(file: Any) -> int:
    start = file.tell()
    file.seek(0, os.SEEK_END)
    end = file.tell()
    file.seek(start)
    return end - start


class Bounded:
    """A file for an unpickler to read, which sets aside no more memory for a read than the file could fill."""

    def __init__(self, file: Any) -> None:
        self._file, self.size, self.readline = file, bytes_left(file), file.readline

    def read(self, count: int) -> bytes:
        data = self._file.read(count) if count <= self.size else b""
        if len(data) < count:
            raise damaged("its pickle ends too soon")
        return data
