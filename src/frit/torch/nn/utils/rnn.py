"""Batches of sequences whose lengths differ."""

from collections.abc import Iterable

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
