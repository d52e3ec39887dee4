"""Saves and loads dictionaries of tensors, and models, in the safetensors format."""

from collections import defaultdict
from typing import Any

import safetensors

from frit import torch
from frit._graph.evaluate import evaluate
from frit._graph.exchange import lend
from frit._graph.value import locate, storage_of
from frit.safetensors._reader import elements, safe_open, tensor_of
from frit.torch._files.atomic import replacing

__all__ = ["load", "load_file", "load_model", "safe_open", "save", "save_file", "save_model"]


def _span(tensor: Any) -> tuple[int, int]:
    """Its first byte in its storage, and the one after its last."""
    form, offset = tensor._form, locate(tensor)[1]
    return (offset + form.low) * form.dtype.itemsize, (offset + form.high) * form.dtype.itemsize


def _tied(tensors: dict[str, Any]) -> list[list[str]]:
    """The groups of names whose tensors overlap in memory."""
    by_storage = defaultdict(list)
    for name, tensor in tensors.items():
        if tensor.numel():
            by_storage[storage_of(tensor)].append((*_span(tensor), name))
    groups: list[list[str]] = []
    for spans in by_storage.values():
        reach = 0
        for start, end, name in sorted(spans):
            if start >= reach:
                groups.append([])
            groups[-1].append(name)
            reach = max(reach, end)
    return [sorted(group) for group in groups if len(group) > 1]


def _stand_ins(tensors: dict[str, Any], preferred: Any = ()) -> dict[str, str]:
    """For each tied name that a file can do without, the name of the tensor that covers it."""
    found: dict[str, str] = {}
    for group in _tied(tensors):
        starts, ends = zip(*(_span(tensors[name]) for name in group))
        forms = {name: tensors[name]._form for name in group}
        whole = [name for name, form in forms.items() if form.nbytes == max(ends) - min(starts) and not form.overlaps]
        if not whole:
            raise RuntimeError(f"{group} overlap in memory, and none of them covers the others; clone them first")
        kept = next((name for name in whole if name in preferred), whole[0])
        found |= {name: kept for name in group if name != kept}
    return found


def _memories(tensors: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(tensors, dict):
        raise ValueError(f"expected a dict of tensors, got {type(tensors).__name__}")
    for name, tensor in tensors.items():
        if not isinstance(tensor, torch.Tensor):
            raise ValueError(f"expected a tensor for {name!r}, got {type(tensor).__name__}")
        if not tensor.is_contiguous():
            raise ValueError(f"{name!r} is not contiguous, and the format has no strides; call .contiguous() on it")
    if tied := _tied(tensors):
        raise RuntimeError(f"{tied} share memory, which the format cannot say; use save_model, or clone them")
    evaluate(tensors.values())
    return {name: lend(tensor.detach().reshape(-1).view(torch.uint8)) for name, tensor in tensors.items()}


def _specs(tensors: dict[str, Any], memories: dict[str, Any]) -> dict[str, Any]:
    """They hold only addresses, so the caller keeps `memories` until they have been written."""
    return {
        name: safetensors.TensorSpec(
            dtype=tensors[name]._form.dtype.name,
            shape=list(tensors[name].shape),
            data_ptr=memory.ctypes.data,
            data_len=memory.nbytes,
        )
        for name, memory in memories.items()
    }


def save(tensors: dict[str, Any], metadata: dict[str, str] | None = None) -> bytes:
    memories = _memories(tensors)
    return bytes(safetensors.serialize(_specs(tensors, memories), metadata=metadata))


def save_file(tensors: dict[str, Any], filename: Any, metadata: dict[str, str] | None = None) -> None:
    memories = _memories(tensors)
    with replacing(filename) as draft:
        safetensors.serialize_file(_specs(tensors, memories), draft, metadata=metadata)


def save_model(
    model: Any, filename: Any, metadata: dict[str, str] | None = None, force_contiguous: bool = True
) -> None:
    """Saves tied weights once. The metadata says which name stands for each that is left out."""
    tensors = model.state_dict()
    left_out = _stand_ins(tensors)
    kept = {name: tensor for name, tensor in tensors.items() if name not in left_out}
    if force_contiguous:
        kept = {name: tensor.contiguous() for name, tensor in kept.items()}
    save_file(kept, filename, left_out | (metadata or {}) or metadata)


def load(data: bytes) -> dict[str, Any]:
    return {
        name: tensor_of(elements(entry["data"], entry["dtype"], entry["shape"]), entry["dtype"], "cpu")
        for name, entry in safetensors.deserialize(data)
    }


def load_file(filename: Any, device: Any = "cpu", *, backend: str = "mmap") -> dict[str, Any]:
    with safe_open(filename, "pt", device, backend=backend) as file:
        return file.get_tensors()


def load_model(
    model: Any, filename: Any, strict: bool = True, device: Any = "cpu", *, backend: str = "mmap"
) -> tuple[set[str], list[str]]:
    """Gives the missing names and the unexpected ones. A weight that is tied to a loaded one is not missing."""
    tensors = load_file(filename, device, backend=backend)
    tied = _stand_ins(model.state_dict(), preferred=tensors)
    absent, unexpected = model.load_state_dict(tensors, strict=False)
    missing, unexpected = set(absent) - set(tied), [*unexpected, *(name for name in tied if name not in absent)]
    if strict and (missing or unexpected):
        problems = f"missing keys {sorted(missing)}, unexpected keys {sorted(unexpected)}"
        raise RuntimeError(f"the file does not fit this {type(model).__name__}: {problems}")
    return missing, unexpected
