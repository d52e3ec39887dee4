"""Samplers choose the order in which a data set's keys are visited."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, Generic, TypeVar

from frit import torch
from frit.torch.utils.data._utils.batches import batched, count_batches

_T_co = TypeVar("_T_co", covariant=True)


def _require_count(name: str, value: object) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value <= 0:
        raise ValueError(f"expected a positive integer for {name}, got {value!r}")


def _require_bool(name: str, value: object, error: type[Exception] = ValueError) -> None:
    if not isinstance(value, bool):
        raise error(f"expected True or False for {name}, got {value!r}")


def _permutation(length: int, generator: Any) -> list[int]:
    return torch.randperm(length, generator=generator, device="cpu").tolist()


class Sampler(Generic[_T_co]):
    def __iter__(self) -> Iterator[_T_co]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__")


class SequentialSampler(Sampler[int]):
    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """Without replacement, `num_samples` beyond the data set's length go on into further permutations."""

    _DRAWN_AT_ONCE = 4096  # Programs ask for 10**10 samples to get an endless stream.

    def __init__(
        self, data_source: Sized, replacement: bool = False, num_samples: int | None = None, generator: Any = None
    ) -> None:
        self.data_source, self.replacement, self.generator = data_source, replacement, generator
        self._num_samples = num_samples
        _require_bool("replacement", replacement, TypeError)
        _require_count("num_samples, which is the data set's length unless given", self.num_samples)

    @property
    def num_samples(self) -> int:
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        length, count, generator = len(self.data_source), self.num_samples, self.generator
        if generator is None:  # One of its own, so that the order does not depend on what the model draws meanwhile.
            generator = torch.Generator().manual_seed(int(torch.randint(1 << 62, (), device="cpu")))
        step = self._DRAWN_AT_ONCE if self.replacement else length
        for done in range(0, count, step):
            if self.replacement:
                yield from torch.randint(length, (min(step, count - done),), generator=generator, device="cpu").tolist()
            else:
                yield from _permutation(length, generator)[: count - done]

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(Sampler[int]):
    def __init__(self, indices: Sequence[int], generator: Any = None) -> None:
        self.indices, self.generator = indices, generator

    def __iter__(self) -> Iterator[int]:
        for position in _permutation(len(self.indices), self.generator):
            yield self.indices[position]

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    """Draws each index with a chance in proportion to its weight."""

    def __init__(
        self, weights: Sequence[float], num_samples: int, replacement: bool = True, generator: Any = None
    ) -> None:
        _require_count("num_samples", num_samples)
        _require_bool("replacement", replacement)
        self.weights = torch.as_tensor(weights, dtype=torch.float64, device="cpu")
        if self.weights.dim() != 1:
            raise ValueError(f"expected one weight for each sample, got weights of shape {tuple(self.weights.shape)}")
        self.num_samples, self.replacement, self.generator = num_samples, replacement, generator

    def __iter__(self) -> Iterator[int]:
        yield from torch.multinomial(self.weights, len(self), self.replacement, generator=self.generator).tolist()

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(Sampler[list[int]]):
    """Groups another sampler's keys into lists."""

    def __init__(self, sampler: Iterable[Any], batch_size: int, drop_last: bool) -> None:
        _require_count("batch_size", batch_size)
        _require_bool("drop_last", drop_last)
        self.sampler: Any = sampler
        self.batch_size, self.drop_last = batch_size, drop_last

    def __iter__(self) -> Iterator[list[int]]:
        return batched(self.sampler, self.batch_size, self.drop_last)

    def __len__(self) -> int:
        return count_batches(len(self.sampler), self.batch_size, self.drop_last)
