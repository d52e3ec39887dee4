"""Reads the program that this interpreter is about to run, and its local imports, without running any of them."""

import ast
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from typing import NamedTuple

from frit._cli.redirection.doors import DEVICE_LIBRARIES, NOT_OFFERED, TORCH
from frit._cli.redirection.own_code import OwnCode

_IMPORT_ERRORS = ("ModuleNotFoundError", "ImportError", "Exception", "BaseException")


class Need(IntEnum):
    PROBE = 0  # in a `try` that goes on without it
    LATE = 1  # in a function, which may never run, or in a `try` that gives up without it
    BRANCH = 2  # under an `if`
    CERTAIN = 3


class Import(NamedTuple):
    name: str
    need: Need


class Program(NamedTuple):
    script: str  # its file, or "" if it has none
    imports: list[Import]  # all that it may import from outside its own code

    @property
    def device_library(self) -> str | None:
        return next(filter(DEVICE_LIBRARIES.__contains__, (_library(name) for name, _ in self.imports)), None)

    def wants(self, module: str) -> bool:
        """A program that can do without a module has a way that works, and gets the ImportError that it is ready for.

        Where it probes, its other imports of that module may depend on the answer.
        """
        needs = {need for name, need in self.imports if f"{name}.".startswith(f"{module}.")}
        return Need.CERTAIN in needs if Need.PROBE in needs else bool(needs)


def scan_program(own_code: OwnCode) -> Program:
    mode = sys.argv[0]
    operand = sys.orig_argv[-len(sys.argv)].removeprefix(mode)  # what follows -m or -c, with or without a space
    search_path, listed = sys.path.copy(), set(sys.path_importer_cache)
    try:
        if mode == "-c":
            sys.path.insert(0, "")
            return Program("", _foreign_imports(_imports(operand, ""), own_code))
        if mode == "-m":
            sys.path.insert(0, os.getcwd())
            name, script = _main_module(operand)
            found = [Import(name, Need.CERTAIN), *_imports(read_file(script), name.rpartition(".")[0])]
        else:
            script = os.path.join(os.getcwd(), mode)
            if os.path.isdir(script):
                script = os.path.join(script, "__main__.py")
            sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
            found = _imports(read_file(script), "")
        return Program(script, _foreign_imports(found, own_code))
    finally:
        sys.path[:] = search_path
        for folder in set(sys.path_importer_cache) - listed:  # The program may yet write a module into one.
            del sys.path_importer_cache[folder]


def _main_module(name: str) -> tuple[str, str]:
    """The full name and the file of what `python -m name` runs."""
    for candidate in (f"{name}.__main__", name):
        if spec := dict(specs_of(candidate)).get(candidate):
            return candidate, spec.origin or ""
    return name, ""


def _library(name: str) -> str:
    return name.removeprefix("frit.").partition(".")[0]


def _foreign_imports(found: list[Import], own_code: OwnCode) -> list[Import]:
    files_read: dict[str, int] = {}
    seen, foreign = set(), []
    for name, need in found:  # The list grows on the way.
        if (name, need) in seen:
            continue
        seen.add((name, need))
        is_own = False
        for module, spec in () if _library(name) in DEVICE_LIBRARIES else specs_of(name):
            file = spec.origin if spec.has_location else None
            if file and own_code.includes(module, file):
                is_own = True
                if files_read.get(file, -1) < need:
                    files_read[file] = need
                    is_package = spec.submodule_search_locations is not None
                    found += _imports(read_file(file), module if is_package else module.rpartition(".")[0], need)
        if not is_own:
            foreign.append(Import(name, need))
    return foreign


def specs_of(name: str) -> Iterator[tuple[str, ModuleSpec]]:
    """Each module that importing `name` would load, outermost first. `find_spec(name)` would run the packages."""
    module, *parts = name.split(".")
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return
    while spec is not None:
        yield module, spec
        if not parts or spec.submodule_search_locations is None:
            return
        module += f".{parts[0]}"
        spec = PathFinder.find_spec(parts.pop(0), list(spec.submodule_search_locations))


def read_file(file: str) -> bytes:
    if not os.path.isfile(file) or file.endswith((".so", ".pyc")):  # Reading a pipe would leave nothing to run.
        return b""
    try:
        with open(file, "rb") as source:
            return source.read()
    except OSError:
        return b""


def _imports(source: str | bytes, package: str, need: Need = Need.CERTAIN) -> list[Import]:
    """All that the source may import, in any branch, by full name. Python itself will report a broken source."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return []
    found, attributes = [], []
    nodes: list[tuple[ast.AST, Need]] = [(tree, need)]
    for node, here in nodes:  # The list grows on the way.
        optional, at_most = _optional_parts(node)
        nodes += [(child, min(here, at_most) if child in optional else here) for child in ast.iter_child_nodes(node)]
        for name in _names_in(node):
            with suppress(ImportError):
                found.append(Import(resolve_name(name, package), here))
        if isinstance(node, ast.Attribute) and _is_torch(node.value):
            attributes.append(f"{TORCH}.{node.attr}")
    if any(_library(name) == TORCH for name, _ in found):
        # `torch.fft` needs no import of its own. Plain code may ask `torch.jit.is_scripting()`.
        found += [Import(name, min(need, Need.BRANCH)) for name in attributes if name not in NOT_OFFERED]
    return found


def _optional_parts(node: ast.AST) -> tuple[Sequence[ast.AST], Need]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.If(ast.Name("TYPE_CHECKING")):
            return node.body, Need.LATE
        case ast.If(_, body, otherwise):
            return [*body, *otherwise], Need.BRANCH
        case ast.Try(body, handlers) if catching := list(filter(_catches_import_errors, handlers)):
            return [*body, *handlers], Need.LATE if all(map(_gives_up, catching)) else Need.PROBE
    return (), Need.CERTAIN


def _catches_import_errors(handler: ast.ExceptHandler) -> bool:
    caught = ast.walk(handler.type or ast.Name("Exception"))
    return any(isinstance(part, ast.Name) and part.id in _IMPORT_ERRORS for part in caught)


def _gives_up(handler: ast.ExceptHandler) -> bool:
    match handler.body[-1]:
        case ast.Raise() | ast.Expr(ast.Call(ast.Name("exit" | "quit") | ast.Attribute(attr="exit"))):
            return True
    return False


def _is_torch(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == TORCH


def _names_in(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(aliases):
            return [alias.name for alias in aliases]
        case ast.ImportFrom(module, aliases, level):
            prefix = "." * level + (f"{module}." if module else "")
            return [prefix + alias.name for alias in aliases]
        case ast.Call(ast.Name(function) | ast.Attribute(attr=function), [ast.Constant(str(name)), *_]):
            return [name] if function in ("import_module", "__import__") else []
    return []
