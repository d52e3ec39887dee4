"""Batches of sequences whose lengths differ."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy

from frit import torch
from frit.torch._tensor import Tensor


def pad_sequence(
    sequences: Iterable[Tensor], batch_first: bool = False, padding_value: float = 0.0, padding_side: str = "right"
) -> Tensor:
    sequences = list(sequences)
    if not sequences:
        raise RuntimeError("pad_sequence: expected at least one sequence")
    if padding_side not in ("left", "right"):
        raise RuntimeError(f"pad_sequence: expected 'left' or 'right' as the padding_side, got {padding_side!r}")
    count, longest = len(sequences), max(map(len, sequences))
    outer = (count, longest) if batch_first else (longest, count)
    padded = sequences[0].new_full((*outer, *sequences[0].shape[1:]), padding_value)
    for position, sequence in enumerate(sequences):
        start = longest - len(sequence) if padding_side == "left" else 0
        padded.select(0 if batch_first else 1, position).narrow(0, start, len(sequence)).copy_(sequence)
    return padded


def unpad_sequence(padded_sequences: Tensor, lengths: Tensor, batch_first: bool = False) -> list[Tensor]:
    if not batch_first:
        padded_sequences.transpose_(0, 1)  # As in PyTorch, the argument stays so.
    return [sequence[: int(length)].clone() for sequence, length in zip(padded_sequences, lengths)]


class PackedSequence(NamedTuple):
    """Each time step in turn, of the sequences that reach it, the longest first. `batch_sizes` stays on the CPU."""

    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None = None
    unsorted_indices: Tensor | None = None

    def to(self, *args: Any, **keywords: Any) -> "PackedSequence":
        data = self.data.to(*args, **keywords)
        orders = [None if order is None else order.to(data.device) for order in self[2:]]
        return self if data is self.data else PackedSequence(data, self.batch_sizes, *orders)

    def cuda(self) -> "PackedSequence":
        return self.to("cuda")

    def cpu(self) -> "PackedSequence":
        return self.to("cpu")


def _places(batch_sizes: Any, device: Any) -> tuple[Tensor, Tensor]:
    """The time step of each packed row, and the rank of its sequence."""
    steps, ranks = numpy.nonzero(numpy.arange(batch_sizes[0]) < batch_sizes[:, None])
    return torch.tensor(steps, device=device), torch.tensor(ranks, device=device)


def pack_padded_sequence(
    input: Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    if isinstance(lengths, Tensor) and lengths.is_cuda:
        raise RuntimeError(f"pack_padded_sequence: expected the lengths on the CPU, got them on {lengths.device}")
    lengths = numpy.array(torch.as_tensor(lengths, device="cpu").tolist(), "int64")
    padded, device = input.transpose(0, 1) if batch_first else input, input.device
    if (
        lengths.shape != padded.shape[1:2]
        or not padded.numel()
        or not 0 < lengths.min() <= lengths.max() <= len(padded)
    ):
        raise RuntimeError(f"expected {padded.shape[1]} lengths from 1 to {len(padded)}, got {lengths.tolist()}")
    order = numpy.argsort(-lengths, kind="stable")
    if enforce_sorted and (lengths[order] != lengths).any():
        raise RuntimeError("the lengths must be in decreasing order, unless enforce_sorted=False")
    sizes = (lengths > numpy.arange(lengths.max())[:, None]).sum(1)
    (steps, ranks), batch_sizes = _places(sizes, device), torch.tensor(sizes, device="cpu")
    if enforce_sorted:
        return PackedSequence(padded[steps, ranks], batch_sizes)
    sorting, unsorting = torch.tensor(order, device=device), torch.tensor(order.argsort(), device=device)
    return PackedSequence(padded[steps, sorting[ranks]], batch_sizes, sorting, unsorting)


def pad_packed_sequence(
    sequence: PackedSequence, batch_first: bool = False, padding_value: float = 0.0, total_length: int | None = None
) -> tuple[Tensor, Tensor]:
    data, sizes = sequence.data, numpy.array(sequence.batch_sizes.tolist())
    if total_length is not None and total_length < len(sizes):
        raise ValueError(f"expected a total_length of at least {len(sizes)}, got {total_length}")
    padded = data.new_full((total_length or len(sizes), int(sizes[0]), *data.shape[1:]), padding_value)
    padded[_places(sizes, data.device)] = data
    lengths = torch.tensor((sizes > numpy.arange(sizes[0])[:, None]).sum(1), device="cpu")
    padded = padded.transpose(0, 1) if batch_first else padded
    if (unsorting := sequence.unsorted_indices) is None:
        return padded, lengths
    return padded.index_select(0 if batch_first else 1, unsorting), lengths[unsorting.cpu()]


def pack_sequence(sequences: list[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    return pack_padded_sequence(pad_sequence(sequences), list(map(len, sequences)), enforce_sorted=enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    return unpad_sequence(*pad_packed_sequence(packed_sequences, batch_first=True), batch_first=True)
