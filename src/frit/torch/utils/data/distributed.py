"""The sampler that gives each process its own share of a data set."""

from collections.abc import Iterator, Sized
from itertools import cycle, islice
from typing import TypeVar

from frit import torch
from frit.torch import distributed
from frit.torch.utils.data._utils.batches import count_batches
from frit.torch.utils.data.sampler import Sampler, _permutation

_T_co = TypeVar("_T_co", covariant=True)


class DistributedSampler(Sampler[_T_co]):
    """All ranks deal from one order, which depends on `seed` and the epoch. Shares are evened out by repeating it."""

    def __init__(
        self,
        dataset: Sized,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        self.num_replicas = distributed.get_world_size() if num_replicas is None else num_replicas
        self.rank = distributed.get_rank() if rank is None else rank
        if not 0 <= self.rank < self.num_replicas:
            raise ValueError(f"expected a rank from 0 to {self.num_replicas - 1}, got {self.rank}")
        self.dataset, self.shuffle, self.seed, self.drop_last, self.epoch = dataset, shuffle, seed, drop_last, 0
        self.num_samples = count_batches(len(dataset), self.num_replicas, drop_last)
        self.total_size = self.num_samples * self.num_replicas

    def __iter__(self) -> Iterator:
        length = len(self.dataset)
        generator = torch.Generator().manual_seed(self.seed + self.epoch)
        order = _permutation(length, generator) if self.shuffle else range(length)
        return islice(cycle(order), self.rank, self.total_size, self.num_replicas)

    def __len__(self) -> int:
        return self.num_samples

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch
