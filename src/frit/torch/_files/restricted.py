"""The unpickler for `weights_only`. A file can build data and tensors with it, and call nothing that is not listed.

It may change only the containers that it is building, never a class or a tensor's insides, and no instruction may ask
for memory or time out of proportion to its length.
"""

import codecs
import pickle
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, NoReturn

from frit import torch
from frit.torch import _utils, storage
from frit.torch._files.names import path_in_file
from frit.torch.nn.parameter import Parameter

KEY_PARTS = 1000  # Hashing a tuple recurses, and visits a shared part each time that it occurs.
_COLLECTIONS = (list, tuple, set, frozenset, dict, OrderedDict, Counter)


def _refuse(what: str) -> NoReturn:
    raise pickle.UnpicklingError(
        f"torch.load with weights_only=True refuses a file that {what}. If you trust the file, allow what it needs "
        "with torch.serialization.add_safe_globals, or pass weights_only=False, which lets it run any code"
    )


def full_name(obj: Any) -> str:
    return f"{path_in_file(obj, obj.__name__) or obj.__module__}.{obj.__qualname__}"


def _check_keys(keys: Iterable[Any]) -> None:
    for key in keys:
        parts = [key]
        for part in parts:  # The list grows on the way.
            if isinstance(part, tuple):
                parts += part[:KEY_PARTS]
                if len(parts) > KEY_PARTS:
                    _refuse(f"has a key of more than {KEY_PARTS} parts")


def _are_members(items: Any = ()) -> bool:
    if type(items) in _COLLECTIONS:
        _check_keys(items)
    return type(items) in _COLLECTIONS


def _are_pairs(items: Any = ()) -> bool:
    if isinstance(items, dict):
        return True
    is_listed = type(items) in (list, tuple) and all(type(pair) in (list, tuple) and len(pair) == 2 for pair in items)
    return is_listed and _are_members([key for key, _ in items])


def _are(*kinds: type) -> Callable[..., bool]:
    return lambda *arguments: all(type(argument) in kinds for argument in arguments)


@cache
def _callables() -> dict[Any, Callable[..., bool]]:
    """Each with a test of its arguments."""
    return {
        **dict.fromkeys(_utils.REBUILDERS, lambda *arguments: True),  # They check their own.
        **dict.fromkeys((set, frozenset, Counter), _are_members),
        **dict.fromkeys((bytes, bytearray), _are(bytes)),
        OrderedDict: _are_pairs,
        complex: _are(int, float),
        codecs.encode: lambda text, encoding: type(text) is str and encoding in ("latin1", "latin-1"),
        torch.Size: lambda extents=(): type(extents) in (tuple, list) and _are(int)(*extents),
        torch.device: _are(str, int),
        torch.serialization._get_layout: _are(str),
    }


@cache
def known_globals() -> dict[str, Any]:
    classes = [torch.Tensor, Parameter, *(getattr(storage, name) for name in storage.__all__)]
    known = {full_name(obj): obj for obj in (*_callables(), *classes)}
    known |= {name_in_file(obj.__module__, obj.__name__): obj for obj in _utils.REBUILDERS}  # from a pickler in C
    known |= {f"torch.cuda.{cls.__name__}": cls for cls in storage._CLASSES.values()}
    constants = torch.dtype | torch.layout | torch.memory_format
    return known | {f"torch.{name}": obj for name, obj in vars(torch).items() if isinstance(obj, constants)}


def name_in_file(module: str, name: str) -> str:
    return f"{'builtins' if module == '__builtin__' else module.removeprefix('frit.')}.{name}"


class Restricted(pickle._Unpickler):
    stack: list[Any]
    metastack: list[list[Any]]
    read: Callable[[int], bytes]

    def __init__(self, file: Any, allowed: Mapping[str, Any], **options: Any) -> None:
        super().__init__(file, **options)
        self._allowed = allowed
        self._trusted = set(map(id, allowed.values()))

    def load(self) -> Any:
        try:
            return super().load()
        except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, AssertionError) as error:
            reason = f"{type(error).__name__}: {error}"
            raise pickle.UnpicklingError(f"torch.load: this is no checkpoint, or it is damaged ({reason})") from error

    def find_class(self, module: str, name: str) -> Any:
        wanted = name_in_file(module, name)
        found = self._allowed.get(wanted, known_globals().get(wanted))
        if found is None and module == "torch._utils" and name.startswith("_rebuild_"):
            raise NotImplementedError(f"frit cannot load sparse, quantized, nested or meta tensors ({name[:50]})")
        return _refuse(f"uses {wanted[:200]}, which is not allowed") if found is None else found

    def check_call(self) -> None:
        function, arguments = self.stack[-2:]
        if type(arguments) is not tuple or not callable(function):
            _refuse("makes a malformed call")
        accepts = _callables().get(function)
        if id(function) not in self._trusted and not (accepts and accepts(*arguments)):
            _refuse(f"calls {getattr(function, '__name__', 'an object')} in a way that torch.save does not")

    def check_new(self) -> None:
        if id(self.stack[-2]) not in self._trusted or type(self.stack[-1]) is not tuple:
            _refuse("makes an instance of a class that is not allowed")

    def check_build(self) -> None:
        target, state = self.stack[-2:]
        # An attribute that could be called might stand in for a method, such as `append`.
        is_plain = type(target) is OrderedDict and type(state) is dict and not any(map(callable, state.values()))
        if not is_plain and (id(type(target)) not in self._trusted or isinstance(target, torch.Tensor)):
            _refuse(f"sets the state of a {full_name(type(target))}, which is not allowed")

    def check_items(self, target: Any, keys: Iterable[Any] = ()) -> None:
        is_trusted = id(type(target)) in self._trusted and not isinstance(target, torch.Tensor)
        if type(target) not in _COLLECTIONS and not is_trusted:
            _refuse(f"adds items to a {full_name(type(target))}, which is not allowed")
        _check_keys(keys)

    def load_bytearray8(self) -> None:
        """The inherited one sets the memory aside before it knows that the bytes are there."""
        self.stack.append(bytearray(self.read(int.from_bytes(self.read(8), "little"))))


def _checked(opcode: bytes, check: Callable[[Restricted], None]) -> Callable[[Restricted], None]:
    carry_out: Any = pickle._Unpickler.dispatch[opcode[0]]

    def step(unpickler: Restricted) -> None:
        check(unpickler)
        carry_out(unpickler)

    return step


# After a mark, `stack` holds only the items since, and their container is on top of the stack before.
_CHECKS: dict[bytes, Callable[[Restricted], None]] = {
    pickle.REDUCE: Restricted.check_call,
    pickle.NEWOBJ: Restricted.check_new,
    pickle.BUILD: Restricted.check_build,
    pickle.APPEND: lambda self: self.check_items(self.stack[-2]),
    pickle.APPENDS: lambda self: self.check_items(self.metastack[-1][-1]),
    pickle.SETITEM: lambda self: self.check_items(self.stack[-3], [self.stack[-2]]),
    pickle.SETITEMS: lambda self: self.check_items(self.metastack[-1][-1], self.stack[::2]),
    pickle.ADDITEMS: lambda self: self.check_items(self.metastack[-1][-1], self.stack),
    pickle.DICT: lambda self: _check_keys(self.stack[::2]),
    pickle.FROZENSET: lambda self: _check_keys(self.stack),
    **dict.fromkeys(
        (pickle.INST, pickle.OBJ, pickle.NEWOBJ_EX, pickle.EXT1, pickle.EXT2, pickle.EXT4, pickle.READONLY_BUFFER),
        lambda self: _refuse("has an instruction that torch.save does not write"),
    ),
}
_STEPS: dict[int, Any] = {
    **pickle._Unpickler.dispatch,
    **{opcode[0]: _checked(opcode, check) for opcode, check in _CHECKS.items()},
    pickle.BYTEARRAY8[0]: Restricted.load_bytearray8,
}
Restricted.dispatch = _STEPS
