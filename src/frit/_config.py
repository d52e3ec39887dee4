"""Settings, read from the environment once, on first use."""

import os
from functools import cached_property


def _choice(variable: str, *choices: str) -> str:
    value = os.environ.get(variable) or choices[0]
    if value not in choices:
        raise ValueError(f"{variable} must be one of {', '.join(choices)}; got {value!r}")
    return value


class Settings:
    ordered_sums = False  # whether a program has ruled out floating-point atomics, which add in any order

    @cached_property
    def device(self) -> str | None:
        return os.environ.get("FRIT_DEVICE") or None

    @cached_property
    def jit(self) -> str:
        return _choice("FRIT_JIT", "auto", "always", "never")

    @cached_property
    def fallback(self) -> str:
        return _choice("FRIT_FALLBACK", "warn", "error")

    @cached_property
    def cudnn(self) -> bool:
        return _choice("FRIT_CUDNN", "1", "0") == "1"

    @cached_property
    def check(self) -> bool:
        return _choice("FRIT_CHECK", "0", "1") == "1" or os.environ.get("TRITON_DEBUG") == "1"


settings = Settings()
