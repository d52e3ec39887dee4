"""Seeds and states of the default generators."""

import contextlib as _contextlib
import typing as _typing

from frit.torch import _random
from frit.torch._device import open_device as _open_device
from frit.torch._random import Generator, default_generator
from frit.torch._tensor import Tensor

__all__ = ["fork_rng", "get_rng_state", "initial_seed", "manual_seed", "seed", "set_rng_state"]


def manual_seed(seed: _typing.Any) -> Generator:
    """Seeds every device."""
    _random.seed_cards(int(seed))
    return default_generator.manual_seed(int(seed))


def seed() -> int:
    return manual_seed(_random.fresh_seed()).initial_seed()


def initial_seed() -> int:
    return default_generator.initial_seed()


def get_rng_state() -> Tensor:
    return default_generator.get_state()


def set_rng_state(new_state: Tensor) -> None:
    default_generator.set_state(new_state)


@_contextlib.contextmanager
def fork_rng(
    devices: _typing.Iterable[_typing.Any] | None = None, enabled: bool = True, *, device_type: str | None = "cuda"
) -> _typing.Iterator[None]:
    """Puts back, on leaving, the state of the CPU and of those cards. None names every card."""
    if not enabled:
        yield
        return
    if device_type not in (None, "cpu", "cuda"):
        raise RuntimeError(f"frit has no {device_type!r} device")
    cards = _random.cards
    named = cards.generators.values() if devices is None else map(_random.generator_for, map(_open_device, devices))
    states = {each: (each._stream.seed, each._stream.counter) for each in (default_generator, *named)}
    card_seed = cards.seed
    try:
        yield
    finally:
        for generator, state in states.items():
            generator._stream.restart(*state)
        if devices is None:
            cards.seed = card_seed
            cards.generators = {place: each for place, each in cards.generators.items() if each in states}
