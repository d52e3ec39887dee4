"""The cards' generators."""

from typing import Any

from frit.torch import _random
from frit.torch._tensor import Tensor
from frit.torch.cuda._cards import accepts_requests, card, device_count

__all__ = [
    "get_rng_state",
    "get_rng_state_all",
    "initial_seed",
    "manual_seed",
    "manual_seed_all",
    "seed",
    "seed_all",
    "set_rng_state",
    "set_rng_state_all",
]


def _generator(device: Any = None) -> _random.Generator:
    return _random.generator_for(card(device))


def manual_seed(seed: int) -> None:
    """With one card or none, it opens no device."""
    if device_count() > 1:
        _generator().manual_seed(int(seed))
    else:
        manual_seed_all(seed)


def manual_seed_all(seed: int) -> None:
    _random.seed_cards(int(seed))


def seed() -> None:
    manual_seed(_random.fresh_seed())


def seed_all() -> None:
    manual_seed_all(_random.fresh_seed())


def initial_seed() -> int:
    return _generator().initial_seed()


def get_rng_state(device: Any = "cuda") -> Tensor:
    return _generator(device).get_state()


def set_rng_state(new_state: Tensor, device: Any = "cuda") -> None:
    if accepts_requests():
        _generator(device).set_state(new_state)


def get_rng_state_all() -> list[Tensor]:
    return [get_rng_state(number) for number in range(max(device_count(), accepts_requests()))]


def set_rng_state_all(new_states: Any) -> None:
    for number, state in enumerate(new_states):
        set_rng_state(state, number)
