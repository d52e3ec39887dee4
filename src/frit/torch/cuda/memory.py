"""The figures of a card's memory pool. A tensor takes no memory while it is pending."""

from typing import Any

from frit._runtime import facts
from frit._runtime.pool import OutOfMemoryError, Pool
from frit.torch.cuda._cards import accepts_requests, card, opened_cards

__all__ = [
    "OutOfMemoryError",
    "empty_cache",
    "max_memory_allocated",
    "max_memory_reserved",
    "mem_get_info",
    "memory_allocated",
    "memory_reserved",
    "memory_stats",
    "memory_summary",
    "reset_max_memory_allocated",
    "reset_peak_memory_stats",
    "set_per_process_memory_fraction",
]


def _figures(pool: Pool) -> dict[str, int]:
    return {
        "allocated_bytes.all.current": pool.used_bytes,
        "allocated_bytes.all.peak": pool.peak_bytes,
        "reserved_bytes.all.current": pool.held_bytes,
        "reserved_bytes.all.peak": pool.peak_held_bytes,
    }


def memory_stats(device: Any = None) -> dict[str, int]:
    return _figures(card(device).pool) if accepts_requests() else {}


def memory_allocated(device: Any = None) -> int:
    return memory_stats(device).get("allocated_bytes.all.current", 0)


def max_memory_allocated(device: Any = None) -> int:
    return memory_stats(device).get("allocated_bytes.all.peak", 0)


def memory_reserved(device: Any = None) -> int:
    return memory_stats(device).get("reserved_bytes.all.current", 0)


def max_memory_reserved(device: Any = None) -> int:
    return memory_stats(device).get("reserved_bytes.all.peak", 0)


def memory_summary(device: Any = None, abbreviated: bool = False) -> str:
    return "".join(f"{name:<28}{nbytes:>18,}\n" for name, nbytes in memory_stats(device).items())


def reset_peak_memory_stats(device: Any = None) -> None:
    card(device).pool.reset_peak()


reset_max_memory_allocated = reset_peak_memory_stats


def empty_cache() -> None:
    for each in opened_cards():
        each.pool.release()


def mem_get_info(device: Any = None) -> tuple[int, int]:
    return facts.free_and_total_bytes(card(device))


def set_per_process_memory_fraction(fraction: float, device: Any = None) -> None:
    if not isinstance(fraction, float):
        raise TypeError(f"expected a float for the fraction, got {type(fraction).__name__}")
    if not 0 <= fraction <= 1:
        raise ValueError(f"expected a fraction from 0 to 1, got {fraction}")
    card(device).pool.limit = None if fraction == 1 else int(fraction * mem_get_info(device)[1])
