"""Gets batches out of a data set, in whichever process holds it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple


def batched(items: Iterable[Any], size: int, drop_last: bool) -> Iterator[list[Any]]:
    rest = iter(items)
    while len(batch := list(islice(rest, size))) == size:
        yield batch
    if batch and not drop_last:
        yield batch


def count_batches(length: int, size: int, drop_last: bool) -> int:
    return length // size if drop_last else -(-length // size)


def samples_at(dataset: Any, keys: Any) -> list[Any]:
    at_once = getattr(dataset, "__getitems__", None)
    return at_once(keys) if at_once else [dataset[key] for key in keys]


class Source(NamedTuple):
    dataset: Any
    collate: Callable[[Any], Any]
    is_stream: bool
    is_batched: bool
    drop_last: bool


class Fetcher:
    """Serves one epoch. At the end of a stream, `fetch` raises StopIteration; an error leaves the rest fetchable."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._stream = iter(source.dataset) if source.is_stream else None

    def fetch(self, key: Any) -> Any:
        """The key of a batch is a list of its samples' keys. Of those, a stream needs only the number."""
        dataset, collate, _, is_batched, drop_last = self._source
        if self._stream is None:
            return collate(samples_at(dataset, key) if is_batched else dataset[key])
        if not is_batched:
            return collate(next(self._stream))
        samples = list(islice(self._stream, len(key)))
        if len(samples) < len(key):
            self._stream = iter(())  # Some iterators start again when asked after their end.
            if drop_last or not samples:
                raise StopIteration
        return collate(samples)
