"""The terms of a collective: what each rank takes it to be, in words such as "all_reduce of 4 float32 by add".

The engines move bytes and check nothing, so ranks that differ would get nonsense or wait for ever.
"""

from collections.abc import Sequence

TERMS_BYTES = 96


class MismatchError(RuntimeError):
    """The ranks' calls do not belong together."""


def encoded(terms: str) -> bytes:
    return terms.encode().ljust(TERMS_BYTES)


def require_agreement(of_all: bytes | bytearray, ranks: Sequence[int]) -> None:
    """`of_all` has the encoded terms of each of those ranks in turn. All raise the same error."""
    if of_all == of_all[:TERMS_BYTES] * len(ranks):
        return
    terms = [
        of_all[at : at + TERMS_BYTES].decode(errors="replace").rstrip() for at in range(0, len(of_all), TERMS_BYTES)
    ]
    rank, odd = next(pair for pair in zip(ranks, terms) if pair[1] != terms[0])
    raise MismatchError(f"the ranks' calls differ: rank {ranks[0]} has {terms[0]}, and rank {rank} has {odd}")
