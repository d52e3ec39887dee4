"""Modules that hold other modules or parameters, as a sequence or a mapping."""

import operator
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, Self

from frit.torch._tensor import Tensor
from frit.torch.nn.modules._collections import ModuleMapping, ModuleSequence, position_of
from frit.torch.nn.modules._printing import nested_repr
from frit.torch.nn.modules.module import Module
from frit.torch.nn.parameter import Parameter


def _as_parameter(value: Any) -> Any:
    return Parameter(value) if isinstance(value, Tensor) and not isinstance(value, Parameter) else value


def _described(value: Any, kind: Callable[[Tensor], Any]) -> str:
    if not isinstance(value, Tensor):
        return f"Object of type: {type(value).__name__}"
    place = "" if value.device.type == "cpu" else f" ({value.device})"
    return f"Parameter containing: [{kind(value)} of size {'x'.join(map(str, value.shape))}{place}]"


class Sequential(ModuleSequence):
    def __init__(self, *args: Any) -> None:
        super().__init__()
        named = len(args) == 1 and isinstance(args[0], OrderedDict)
        for name, module in args[0].items() if named else enumerate(args):
            self.add_module(str(name), module)

    def _slice(self, span: slice) -> Any:
        return type(self)(OrderedDict(list(self._modules.items())[span]))

    def __add__(self, other: "Sequential") -> "Sequential":
        if not isinstance(other, Sequential):
            raise ValueError(f"only a Sequential can be added to a Sequential, got {type(other).__name__}")
        return Sequential(*self, *other)

    def __mul__(self, other: int) -> "Sequential":
        if operator.index(other) <= 0:
            raise ValueError(f"a Sequential can be repeated a positive number of times, got {other}")
        return Sequential(*list(self) * other)

    __rmul__ = __mul__

    def __imul__(self, other: int) -> Self:
        return self.extend(list(self * other)[len(self) :])

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input


class ModuleList(ModuleSequence):
    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.extend(modules)

    def _key(self, index: Any) -> str:
        return str(position_of(index, len(self._modules)))

    def __add__(self, other: Iterable[Module]) -> "ModuleList":
        return ModuleList([*self, *other])

    def __repr__(self) -> str:
        runs, first = [], 0
        for text, run in groupby(map(repr, self)):
            count = len(list(run))
            runs.append((str(first), text) if count == 1 else (f"{first}-{first + count - 1}", f"{count} x {text}"))
            first += count
        return nested_repr(self._get_name(), "", runs)


class ModuleDict(ModuleMapping):
    def __init__(self, modules: Any = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)

    def keys(self) -> Any:
        return self._modules.keys()

    def __getitem__(self, key: str) -> Any:
        return self._modules[key]

    def __setitem__(self, key: str, module: Module) -> None:
        self.add_module(key, module)

    def __delitem__(self, key: str) -> None:
        del self._modules[key]


class ParameterDict(ModuleMapping):
    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self._keys: dict[str, None] = {}
        if parameters is not None:
            self.update(parameters)

    def update(self, parameters: Any) -> None:
        unordered = isinstance(parameters, Mapping) and not isinstance(parameters, OrderedDict)
        super().update(sorted(parameters.items(), key=operator.itemgetter(0)) if unordered else parameters)

    def keys(self) -> Any:
        return self._keys.keys()

    def __getitem__(self, key: str) -> Any:
        return getattr(self, key)

    def __setitem__(self, key: str, value: Any) -> None:
        setattr(self, key, _as_parameter(value))
        self._keys[key] = None

    def __delitem__(self, key: str) -> None:
        del self._keys[key]
        delattr(self, key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def setdefault(self, key: str, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def copy(self) -> "ParameterDict":
        return ParameterDict(self)

    def extra_repr(self) -> str:
        return "\n".join(
            f"  ({key}): {_described(value, operator.methodcaller('type'))}" for key, value in self.items()
        )


class ParameterList(Module):
    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__()
        self._size = 0
        if values is not None:
            self.extend(values)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Any]:
        return (self[position] for position in range(self._size))

    def __getitem__(self, idx: int | slice) -> Any:
        if isinstance(idx, slice):
            return type(self)(list(self)[idx])
        return getattr(self, str(position_of(idx, self._size)))

    def __setitem__(self, idx: int, param: Any) -> None:
        setattr(self, str(position_of(idx, self._size)), _as_parameter(param))

    def __iadd__(self, parameters: Iterable[Any]) -> Self:
        return self.extend(parameters)

    def append(self, value: Any) -> Self:
        self._size += 1
        self[-1] = value
        return self

    def extend(self, values: Iterable[Any]) -> Self:
        if isinstance(values, Tensor):
            raise TypeError("ParameterList.extend: expected an iterable of tensors, got one Tensor")
        for value in list(values):
            self.append(value)
        return self

    def extra_repr(self) -> str:
        texts = (_described(value, operator.attrgetter("dtype")) for value in self)
        return "\n".join(f"  ({position}): {text}" for position, text in enumerate(texts))
