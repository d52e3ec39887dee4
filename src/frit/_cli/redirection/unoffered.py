"""What a program meets when it asks for a part of PyTorch that frit does not offer."""

import re
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

WAY_OUT = "`frit run --redirect` chooses what is redirected"


class _Lacking(type):
    """Its classes can be imported, named in annotations and derived from, but not called."""

    lacked: str

    def __getattr__(cls, name: str) -> Any:
        return _member(cls.lacked, name)

    def __call__(cls, *args: Any, **keywords: Any) -> NoReturn:
        raise NotImplementedError(f"frit does not offer {cls.lacked} ({WAY_OUT})")


def _member(owner: str, name: str) -> type:
    if name.startswith("_"):  # Tools that inspect objects probe for such names.
        raise AttributeError(f"frit does not offer {owner}.{name}")
    return _Lacking(name, (), {"lacked": f"{owner}.{name}"})


class StandIn:
    """The loader of a module that imports, and fails on use."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(__path__=[], __getattr__=lambda name: _member(module.__name__, name))


def explain_libtorch() -> None:
    """The dynamic linker names only the file that it cannot find, and not the package that needs it."""
    create = ExtensionFileLoader.create_module

    def create_module(self: ExtensionFileLoader, spec: ModuleSpec) -> ModuleType:
        try:
            return create(self, spec)
        except ImportError as error:
            if not re.search(r"\blib(torch|c10)\w*\.so|symbol: _Z\w*?(3c10|2at|5torch)\d", str(error)):
                raise
            message = f"{spec.name.partition('.')[0]} is linked against libtorch, which frit does not offer"
            raise ImportError(f"{message} ({WAY_OUT})", name=spec.name, path=spec.origin) from error

    ExtensionFileLoader.create_module = create_module  # type: ignore[method-assign]
