"""Gets batches out of a data set, in whichever process holds it."""

from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from frit import torch
from frit.torch.utils.data._utils.batches import samples_at
from frit.torch.utils.data._utils.collate import collate_tensor_fn, default_collate, default_collate_fn_map
from frit.torch.utils.data.dataset import Subset, TensorDataset


def _gathered(dataset: Any, keys: Any) -> list[Any] | None:
    """What `default_collate` makes of rows of a TensorDataset, by one gather for each tensor. None for other data."""
    if type(keys) is not list:
        return None
    while type(dataset) is Subset:
        dataset, keys = dataset.dataset, [dataset.indices[key] for key in keys]
    if type(dataset) is not TensorDataset or default_collate_fn_map.get(torch.Tensor) is not collate_tensor_fn:
        return None
    if {type(tensor) for tensor in dataset.tensors} != {torch.Tensor} or set(map(type, keys)) != {int}:
        return None
    if min(keys) < 0 or max(keys) >= len(dataset):
        return None
    rows = torch.tensor(keys, device="cpu")
    return [tensor.index_select(0, rows.to(tensor.device)).contiguous() for tensor in dataset.tensors]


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
            if is_batched and collate is default_collate and (batch := _gathered(dataset, key)):
                return batch
            return collate(samples_at(dataset, key) if is_batched else dataset[key])
        if not is_batched:
            return collate(next(self._stream))
        samples = list(islice(self._stream, len(key)))
        if len(samples) < len(key):
            self._stream = iter(())  # Some iterators start again when asked after their end.
            if drop_last or not samples:
                raise StopIteration
        return collate(samples)
