"""Choosing among the implementations of `scaled_dot_product_attention`."""

from collections.abc import Iterator as _Iterator
from contextlib import contextmanager as _contextmanager

from frit.torch._attention_backends import SDPBackend
from frit.torch._attention_backends import allowing_only as _allowing_only

__all__ = ["SDPBackend", "sdpa_kernel"]


@_contextmanager
def sdpa_kernel(backends: list[SDPBackend] | SDPBackend, set_priority: bool = False) -> _Iterator[dict[str, bool]]:
    """Allows only these while it lasts. `set_priority` is a hint for speed, and frit makes that choice itself."""
    chosen = backends if isinstance(backends, list) else [backends]
    if not all(isinstance(backend, SDPBackend) for backend in chosen):
        raise AssertionError(f"sdpa_kernel expected an SDPBackend or a list of them, got {backends!r}")
    with _allowing_only({backend.name for backend in chosen}) as context:
        yield context
