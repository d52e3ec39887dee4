"""The names that a jit function takes from outside itself."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Read(NamedTuple):
    """A kernel is current while `namespace.get(name) is value` for each of its reads, or the two are equal."""

    namespace: Mapping[str, Any]
    name: str
    value: Any

    def is_current(self) -> bool:
        return self.namespace.get(self.name) is self.value
