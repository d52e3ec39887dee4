"""Buckets: runs of tensors that one collective carries. All ranks must come to the same ones."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, is_dataclass
from itertools import accumulate
from typing import Any
from zlib import crc32

from frit import torch
from frit._graph.evaluate import evaluate
from frit._ops.autograd.tape import switched
from frit._ops.exchange.flattening import end_to_end, flat, shaped, taken_out
from frit._ops.update import overwrite
from frit._primitives.form import Form
from frit.torch import distributed
from frit.torch._tensor import Tensor

MEGABYTE = 1 << 20
ALIGNED = 8  # So many elements of any float type make whole 16-byte vectors.
BROADCAST_BYTES = 128 * MEGABYTE

IsFull = Callable[[int, Tensor, int], bool]  # given how many buckets are full, a bucket's latest member, and its size


def capped(*caps: float) -> IsFull:
    """Buckets are full at those numbers of bytes in turn, and then at the last."""
    return lambda number, last, size: size * last._form.dtype.itemsize >= caps[min(number, len(caps) - 1)]


class Bucket:
    """Members of one dtype and device. Those of odd sizes go last, so that the rest are aligned with no padding."""

    def __init__(self, members: Iterable[Tensor]) -> None:
        self.members = sorted(members, key=lambda member: member._form.size % ALIGNED != 0)
        self.forms = [member._form for member in self.members]
        *self.starts, self.size = accumulate((form.size for form in self.forms), initial=0)

    def packed(self, tensors: Iterable[Tensor]) -> Tensor:
        """One tensor for each member, of its shape."""
        return end_to_end(list(map(flat, tensors, self.forms)))

    def unpacked(self, vector: Tensor) -> list[Tensor]:
        return [taken_out(vector, start, form) for start, form in zip(self.starts, self.forms)]


def buckets_of(tensors: Iterable[Tensor], is_full: IsFull) -> list[Bucket]:
    """In the order of their last members."""
    filling: dict[Any, tuple[list[Tensor], int]] = {}
    full: list[Bucket] = []
    for tensor in tensors:
        kind = tensor._form.device, tensor._form.dtype
        members, size = filling.pop(kind, ([], 0))
        members.append(tensor)
        size += tensor._form.size
        if is_full(len(full), tensor, size):
            full.append(Bucket(members))
        else:
            filling[kind] = members, size
    return full + [Bucket(members) for members, _ in filling.values()]


class GradBucket:
    """What a communication hook is given: this rank's gradients of some parameters, end to end."""

    def __init__(self, index: int, is_last: bool, bucket: Bucket, buffer: Tensor) -> None:
        self._index, self._is_last, self._bucket, self._buffer = index, is_last, bucket, buffer

    def index(self) -> int:
        return self._index

    def is_last(self) -> bool:
        return self._is_last

    def buffer(self) -> Tensor:
        return self._buffer

    def set_buffer(self, buffer: Tensor) -> None:
        self._buffer = buffer

    def parameters(self) -> list[Tensor]:
        return list(self._bucket.members)

    def gradients(self) -> list[Tensor]:
        return [shaped(self._buffer, start, form) for start, form in zip(self._bucket.starts, self._bucket.forms)]


def tensors_in(nest: Any) -> list[Tensor]:
    """It makes no containers, which a model's own output classes may forbid."""
    if isinstance(nest, Tensor):
        return [nest]
    if is_dataclass(nest) and not isinstance(nest, type):
        nest = [getattr(nest, field.name, None) for field in fields(nest)]
    parts = nest.values() if isinstance(nest, dict) else nest if isinstance(nest, list | tuple) else ()
    return [tensor for part in parts for tensor in tensors_in(part)]


def broadcast_all(tensors: Iterable[Tensor], group: Any, source: int = 0) -> None:
    """From that rank of the group. What the tape has saved of the tensors stays valid, with the old elements."""
    with switched(False):
        for bucket in buckets_of(tensors, capped(BROADCAST_BYTES)):
            vector = bucket.packed(bucket.members)
            distributed.broadcast(vector, group=group, group_src=source)
            if distributed.get_rank(group) != source:
                for member, received in zip(bucket.members, bucket.unpacked(vector)):
                    overwrite(member, received)
                del vector, received
                evaluate(bucket.members)


def numbers_of_all(numbers: list[int], group: Any, device: Any) -> list[list[int]]:
    """Each rank gives a list of the same length, and gets all the lists."""
    ranks = distributed.get_world_size(group)
    found = torch.empty(ranks * len(numbers), dtype=torch.int64, device=device)
    distributed.all_gather_into_tensor(found, torch.tensor(numbers, dtype=torch.int64, device=device), group)
    lists: list[list[int]] = found.view(ranks, len(numbers)).tolist()
    return lists


def _digest(form: Form) -> int:
    return crc32(f"{form} {[axis for axis in form.memory_order() if form.shape[axis] > 1]}".encode())


def require_alike(named: Sequence[tuple[str, Tensor]], group: Any) -> None:
    """Every rank raises if any has other tensors than the first."""
    device = named[0][1].device
    counts = [count for (count,) in numbers_of_all([len(named)], group, device)]
    if len(set(counts)) > 1:
        raise RuntimeError(f"expected the same model on all ranks, but they have {counts} parameters and buffers")
    digests = numbers_of_all([_digest(tensor._form) * 2 + tensor.requires_grad for _, tensor in named], group, device)
    for (name, tensor), (first, *others) in zip(named, zip(*digests)):
        if odd := [rank for rank, other in enumerate(others, 1) if other != first]:
            raise RuntimeError(
                f"expected the same model on all ranks, but {name} has another shape, dtype, memory format or "
                f"requires_grad on rank {odd[0]} than on rank 0. On this rank it is {tensor._form}"
            )
