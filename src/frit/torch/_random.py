"""`Generator`, and the one that each device uses when a call names none."""

import os
import struct
import zlib
from operator import index
from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._graph.exchange import from_host, peek
from frit._ops.random import Stream
from frit._runtime.device import Device, lock
from frit.torch._device import device as Place
from frit.torch._device import device_of, open_device
from frit.torch._tensor import Tensor

_STATE = struct.Struct("<QQ")  # the seed and the counter
_TWISTER_STATE_BYTES = 5056  # of PyTorch's own generator for the CPU, which checkpoints hold
_UNSEEDED = 67280421310721  # PyTorch's seed for a new generator


def fresh_seed() -> int:
    return int.from_bytes(os.urandom(8))


def _checked_seed(seed: Any) -> int:
    if isinstance(seed, bool) or not hasattr(seed, "__index__"):
        raise RuntimeError(f"manual_seed expected a long, but got {type(seed).__name__}")
    if not -(1 << 63) <= index(seed) < 1 << 64:
        raise ValueError(f"a seed must fit in 64 bits; got {seed}")
    return index(seed) % (1 << 64)


class Generator:
    __module__ = "frit.torch"

    def __init__(self, device: Any = "cpu") -> None:
        self.device = Place(device)
        # With one seed, what the CPU draws must not come again on the GPU.
        self._stream = Stream(_UNSEEDED, salt=self.device.type != "cpu")

    def manual_seed(self, seed: int) -> "Generator":
        self._stream.restart(_checked_seed(seed))
        return self

    def seed(self) -> int:
        return self.manual_seed(fresh_seed()).initial_seed()

    def initial_seed(self) -> int:
        return self._stream.seed

    def get_state(self) -> Tensor:
        state = _STATE.pack(self._stream.seed, self._stream.counter)
        return from_host(Tensor, numpy.frombuffer(state, numpy.uint8), open_device("cpu"))

    def set_state(self, new_state: Tensor) -> "Generator":
        """A state that PyTorch saved gives its seed, and a place in the stream that depends on the rest."""
        if not isinstance(new_state, Tensor) or new_state._form.dtype is not dtypes.uint8 or new_state.is_cuda:
            raise TypeError("RNG state must be a torch.ByteTensor")
        with lock:
            state = peek(new_state).tobytes()
        if len(state) not in (_STATE.size, _TWISTER_STATE_BYTES):
            raise RuntimeError(f"expected an RNG state of {_STATE.size} bytes, got {len(state)}")
        seed, counter = _STATE.unpack_from(state)
        self._stream.restart(seed, counter % (1 << 62) if len(state) == _STATE.size else zlib.crc32(state) << 30)
        return self

    def clone_state(self) -> "Generator":
        return Generator(self.device).set_state(self.get_state())


class _Cards:
    """Their generators are made on first use, so that seeding touches no device."""

    def __init__(self) -> None:
        self.generators: dict[Place, Generator] = {}
        self.seed: int | None = None


default_generator = Generator().manual_seed(fresh_seed())
cards = _Cards()


def generator_for(device: Device) -> Generator:
    place = device_of(device)
    if place.type == "cpu":
        return default_generator
    if place not in cards.generators:
        made = Generator(place).manual_seed(fresh_seed() if cards.seed is None else cards.seed)
        cards.generators.setdefault(place, made)
    return cards.generators[place]


def seed_cards(seed: int) -> None:
    cards.seed = _checked_seed(seed)
    for generator in cards.generators.values():
        generator.manual_seed(seed)


def stream_for(device: Device, generator: Generator | None = None) -> Stream:
    if generator is None:
        return generator_for(device)._stream
    if not isinstance(generator, Generator):
        raise TypeError(f"argument 'generator' must be torch.Generator, not {type(generator).__name__}")
    wanted = device_of(device).type
    if generator.device.type != wanted:
        raise RuntimeError(f"Expected a {wanted!r} device type for generator but found {generator.device.type!r}")
    return generator._stream
