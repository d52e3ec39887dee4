"""What the containers share with lists and dicts."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

from frit.torch.nn.modules.module import Module


def position_of(index: Any, length: int) -> int:
    index = operator.index(index)
    if not -length <= index < length:
        raise IndexError(f"index {index} is out of range for {length} entries")
    return index % length


class ModuleSequence(Module):
    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._modules.values())

    def _key(self, index: Any) -> str:
        return list(self._modules)[position_of(index, len(self))]

    def _renumber(self, modules: list[Any]) -> None:
        self._modules = {str(position): module for position, module in enumerate(modules)}

    def __setitem__(self, idx: int, module: Module) -> None:
        setattr(self, self._key(idx), module)

    def __delitem__(self, idx: int | slice) -> None:
        modules = list(self)
        del modules[idx]
        self._renumber(modules)

    def __iadd__(self, modules: Iterable[Module]) -> Self:
        return self.extend(modules)

    def append(self, module: Module) -> Self:
        self.add_module(str(len(self)), module)
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        for module in list(modules):
            self.append(module)
        return self

    def insert(self, index: int, module: Module) -> Self:
        self._require_kind(str(index), module, "_modules", Module, "Module")
        modules = list(self)
        modules.insert(index, module)
        self._renumber(modules)
        return self

    def pop(self, key: int | slice) -> Any:
        taken = self[key]
        del self[key]
        return taken

    def __getitem__(self, idx: int | slice) -> Any:
        return self._slice(idx) if isinstance(idx, slice) else self._modules[self._key(idx)]

    def _slice(self, span: slice) -> Any:
        return type(self)(list(self)[span])


class ModuleMapping(Module):
    """Subclasses define `keys` and item access."""

    keys: Callable[..., Any]
    __getitem__: Callable[..., Any]
    __setitem__: Callable[..., None]
    __delitem__: Callable[..., None]

    def __len__(self) -> int:
        return len(self.keys())

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, key: str) -> bool:
        return key in self.keys()

    def items(self) -> Any:
        return {key: self[key] for key in self}.items()

    def values(self) -> Any:
        return {key: self[key] for key in self}.values()

    def clear(self) -> None:
        for key in list(self):
            del self[key]

    def pop(self, key: str) -> Any:
        taken = self[key]
        del self[key]
        return taken

    def update(self, entries: Any) -> None:
        for key, value in entries.items() if isinstance(entries, Mapping | ModuleMapping) else entries:
            self[key] = value
