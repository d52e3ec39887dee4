"""`torch.save` and `torch.load`. The files are PyTorch's own, and either library reads what the other wrote."""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from frit import torch
from frit.torch._files import loading, saving
from frit.torch._files.atomic import replacing
from frit.torch._files.names import path_in_frit
from frit.torch._files.restricted import Restricted, full_name

__all__ = ["add_safe_globals", "clear_safe_globals", "get_safe_globals", "load", "safe_globals", "save"]

_safe_globals: list[Any] = []
# For PyTorch's classes that frit has no need of. Its functions and methods are saved as attributes of the first two.
_STAND_INS = {
    "torch._C._VariableFunctionsClass": torch,
    "torch._C.TensorBase": torch.Tensor,
    "torch.torch_version.TorchVersion": str,
}


def _is_path(f: object) -> bool:
    return isinstance(f, str | os.PathLike)


def save(
    obj: object,
    f: Any,
    pickle_module: Any = pickle,
    pickle_protocol: int = 2,
    _use_new_zipfile_serialization: bool = True,
    _disable_byteorder_record: bool = False,
) -> None:
    """Writes to a binary file, or to a path. A file already at the path is replaced only once the new one is whole."""
    options = pickle_module, pickle_protocol, _use_new_zipfile_serialization, not _disable_byteorder_record
    if not _is_path(f):
        if not hasattr(f, "write"):
            raise AttributeError(f"torch.save: expected a path or a file to write to, got {type(f).__name__}")
        return saving.write(obj, f, *options)
    if not os.path.isdir(folder := os.path.dirname(f) or os.curdir):
        raise RuntimeError(f"torch.save: the folder {folder!s} does not exist")
    with replacing(f) as draft, open(draft, "wb") as file:
        saving.write(obj, file, *options)


def _unrestricted(base: Any) -> Any:
    class Unpickler(base):
        def find_class(self, module: str, name: str) -> Any:
            return _STAND_INS.get(f"{module}.{name}") or super().find_class(path_in_frit(module, name), name)

    return Unpickler


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "y", "yes", "true")


def load(
    f: Any,
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    **pickle_load_args: Any,
) -> Any:
    """Reads what `save` wrote. No code from the file is run unless `weights_only` is False or a module is given.

    `map_location` is a device, a dict from saved devices to new ones, or a function of a storage and its saved device.
    """
    if weights_only is None:
        weights_only = pickle_module is None and not _is_set("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD")
    weights_only = weights_only or _is_set("TORCH_FORCE_WEIGHTS_ONLY_LOAD")
    if weights_only and pickle_module is not None:
        raise RuntimeError("torch.load: weights_only=True has an unpickler of its own, and cannot take a pickle_module")
    options: dict[str, Any] = {"encoding": "utf-8"} | pickle_load_args
    if weights_only:
        options["allowed"] = dict(map(_named, _safe_globals))
    cls = Restricted if weights_only else _unrestricted((pickle_module or pickle).Unpickler)

    def unpickle(file: Any, persistent_load: Callable[[Any], Any]) -> Any:
        unpickler: Any = cls(file, **options)
        unpickler.persistent_load = persistent_load
        return unpickler.load()

    if _is_path(f):
        with open(f, "rb") as file:
            return loading.read(file, unpickle, map_location, bool(mmap))
    if not hasattr(f, "read") or not hasattr(f, "seek"):
        raise AttributeError(f"torch.load: expected a path or a file that can seek, got {type(f).__name__}")
    if mmap:
        raise ValueError("torch.load: mmap=True needs a path, not an open file")
    return loading.read(f, unpickle, map_location, False)


def _named(entry: Any) -> tuple[str, Any]:
    return (entry[1], entry[0]) if isinstance(entry, tuple) else (full_name(entry), entry)


def add_safe_globals(safe_globals: Iterable[Any]) -> None:
    """Lets files use these classes and functions under `weights_only`. Each may be paired with its name in the file."""
    _safe_globals.extend(entry for entry in safe_globals if entry not in _safe_globals)


def get_safe_globals() -> list[Any]:
    return _safe_globals.copy()


def clear_safe_globals() -> None:
    _safe_globals.clear()


@contextmanager
def safe_globals(safe_globals: Iterable[Any]) -> Iterator[None]:
    """`add_safe_globals`, for the length of a `with` block."""
    added = [entry for entry in safe_globals if entry not in _safe_globals]
    add_safe_globals(added)
    try:
        yield
    finally:
        _safe_globals[:] = [entry for entry in _safe_globals if entry not in added]


def default_restore_location(storage: Any, location: str) -> Any:
    return loading.place(storage, location)


def _get_layout(name: str) -> Any:
    if name != "torch.strided":
        raise NotImplementedError(f"frit has only strided tensors, not {name[:50]}")
    return torch.strided
