"""The loader: it takes keys from a sampler, fetches their samples, and collates those into batches."""

from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import Any, Generic, TypeVar

from frit import torch
from frit.torch.utils.data._utils.batches import count_batches
from frit.torch.utils.data._utils.collate import default_collate, default_convert
from frit.torch.utils.data._utils.fetch import Fetcher, Source
from frit.torch.utils.data._utils.worker import get_worker_info
from frit.torch.utils.data.dataset import Dataset, IterableDataset
from frit.torch.utils.data.sampler import BatchSampler, RandomSampler, Sampler, SequentialSampler

__all__ = ["DataLoader", "Dataset", "Sampler", "default_collate", "default_convert", "get_worker_info"]

_T_co = TypeVar("_T_co", covariant=True)
_FIXED = frozenset({"dataset", "batch_size", "drop_last", "sampler", "batch_sampler", "persistent_workers"})


def _forbid(reason: str, **given: bool) -> None:
    if names := [name for name, is_given in given.items() if is_given]:
        raise ValueError(f"DataLoader: {' and '.join(names)} cannot be given {reason}")


def _context(choice: Any) -> Any:
    import multiprocessing.context

    if isinstance(choice, str):
        return multiprocessing.get_context(choice)
    if not isinstance(choice, multiprocessing.context.BaseContext):
        raise TypeError(f"DataLoader: expected a multiprocessing context or its name, got {choice!r}")
    return choice


class _EndlessSampler(Sampler[None]):
    def __iter__(self) -> Iterator[None]:
        return repeat(None)


class DataLoader(Generic[_T_co]):
    """`pin_memory` and `pin_memory_device` are speed hints, which frit's uploads do not need."""

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[list[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: Any = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        for name, count in ("num_workers", num_workers), ("timeout", timeout), ("prefetch_factor", prefetch_factor):
            if count is not None and count < 0:
                raise ValueError(f"DataLoader: {name} cannot be negative, got {count}")
        has_sampler, has_batches, has_context = (
            x is not None for x in (sampler, batch_sampler, multiprocessing_context)
        )
        if not num_workers:
            ahead = prefetch_factor is not None
            given = {"persistent_workers": persistent_workers, "multiprocessing_context": has_context}
            _forbid("without workers", prefetch_factor=ahead, **given)
        elif prefetch_factor is None:
            prefetch_factor = 2
        if isinstance(dataset, IterableDataset):
            _forbid("for an IterableDataset", shuffle=bool(shuffle), sampler=has_sampler, batch_sampler=has_batches)
            sampler = _EndlessSampler()
        elif sampler is None:
            sampler = RandomSampler(dataset, generator=generator) if shuffle else SequentialSampler(dataset)
        else:
            _forbid("with a sampler", shuffle=bool(shuffle))
        if has_batches:
            given = {"batch_size": batch_size != 1, "shuffle": bool(shuffle), "drop_last": drop_last}
            _forbid("with a batch_sampler", sampler=has_sampler, **given)
            batch_size = None
        elif batch_size is None:
            _forbid("when batch_size is None", drop_last=drop_last)
        else:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        if collate_fn is None:
            collate_fn = default_convert if batch_sampler is None else default_collate

        self.dataset, self.sampler, self.batch_sampler, self.generator = dataset, sampler, batch_sampler, generator
        self.batch_size, self.drop_last, self.collate_fn = batch_size, drop_last, collate_fn
        self.pin_memory, self.pin_memory_device = pin_memory, pin_memory_device
        self.num_workers, self.persistent_workers, self.worker_init_fn = num_workers, persistent_workers, worker_init_fn
        self.timeout, self.prefetch_factor, self.in_order = timeout, prefetch_factor, in_order
        self.multiprocessing_context = _context(multiprocessing_context) if has_context else None
        self._iterator: _Epoch | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED and "_iterator" in vars(self):
            raise ValueError(f"a DataLoader's {name} cannot be changed once it has been made")
        super().__setattr__(name, value)

    @property
    def _keys(self) -> Any:
        return self.sampler if self.batch_sampler is None else self.batch_sampler

    def __len__(self) -> int:
        if not isinstance(self.dataset, IterableDataset):
            return len(self._keys)
        return count_batches(len(self.dataset), self.batch_size or 1, self.drop_last)  # type: ignore[arg-type]

    def __iter__(self) -> "_Epoch":
        if self._iterator is not None and self._iterator.restart():
            return self._iterator
        epoch = _Epoch(self)
        if self.persistent_workers:
            self._iterator = epoch
        return epoch


class _Epoch:
    """It does not refer to its loader, so that workers end as soon as the program lets go of both."""

    def __init__(self, loader: DataLoader[Any]) -> None:
        is_stream = isinstance(loader.dataset, IterableDataset)
        source = Source(
            loader.dataset, loader.collate_fn, is_stream, loader.batch_sampler is not None, loader.drop_last
        )
        self._keys = loader._keys
        keys = iter(self._keys)
        # Drawn with or without workers, so that their number does not change what is drawn next.
        seed = torch.randint(1 << 62, (), generator=loader.generator, device="cpu")
        self._batches: Any
        if loader.num_workers:
            from frit.torch.utils.data._utils.pool import Pool

            self._batches = Pool(loader, source, int(seed))
            self._batches.begin(keys)
        elif loader.timeout:
            raise AssertionError("DataLoader: a timeout needs workers")
        else:
            self._batches = map(Fetcher(source).fetch, keys)

    def restart(self) -> bool:
        """Begins another epoch on the same workers, unless they have failed."""
        if self._batches.is_open:
            self._batches.begin(iter(self._keys))
        return self._batches.is_open

    def __iter__(self) -> "_Epoch":
        return self

    def __next__(self) -> Any:
        return next(self._batches)

    def __len__(self) -> int:
        return len(self._keys)
