"""The disk cache: a file for each binary, ending in a checksum. No failure here reaches the caller."""

import os
import sys
from contextlib import suppress

_DIGEST_BYTES = 20


def _digest(data: bytes) -> bytes:
    from hashlib import blake2b

    return blake2b(data, digest_size=_DIGEST_BYTES).digest()


def folder() -> str:
    if chosen := os.environ.get("FRIT_CACHE_DIR"):
        return os.path.expanduser(chosen)
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual), "frit")


def key(*parts: str) -> str:
    return _digest("\0".join(parts).encode(errors="backslashreplace")).hex()


def _checksum(name: str, binary: bytes) -> bytes:
    # The name is covered too, so that a sound entry under the wrong name is refused.
    return _digest(name.encode() + binary)


def read(name: str) -> bytes | None:
    try:
        with open(os.path.join(folder(), name), "rb") as file:
            entry = file.read()
    except OSError:
        return None
    binary, checksum = entry[:-_DIGEST_BYTES], entry[-_DIGEST_BYTES:]
    return binary if checksum == _checksum(name, binary) else None


def write(name: str, binary: bytes) -> None:
    path = os.path.join(folder(), name)
    draft = f"{path}.{os.urandom(8).hex()}.draft"
    try:
        os.makedirs(folder(), mode=0o700, exist_ok=True)
        with open(draft, "xb") as file:
            file.write(binary + _checksum(name, binary))
        os.replace(draft, path)
    except OSError:
        with suppress(OSError):
            os.unlink(draft)
