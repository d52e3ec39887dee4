"""Reads the program that this interpreter is about to run, and its local imports, without running any of them."""

import ast
import os
import sys
import warnings
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name

from frit._cli.doors import DEVICE_LIBRARIES
from frit._cli.own_code import OwnCode


def scan_program(own_code: OwnCode) -> tuple[str, str | None]:
    """The program's file, or "" if it has none, and a device library that it uses, if there is one."""
    mode = sys.argv[0]
    operand = sys.orig_argv[-len(sys.argv)].removeprefix(mode)  # what follows -m or -c, with or without a space
    search_path, listed = sys.path.copy(), set(sys.path_importer_cache)
    try:
        if mode == "-c":
            sys.path.insert(0, "")
            return "", _device_library(_imports(operand, ""), own_code)
        if mode == "-m":
            sys.path.insert(0, os.getcwd())
            name, script = _main_module(operand)
            names = [name, *_imports(_read(script), name.rpartition(".")[0])]
        else:
            script = os.path.join(os.getcwd(), mode)
            if os.path.isdir(script):
                script = os.path.join(script, "__main__.py")
            sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
            names = _imports(_read(script), "")
        return script, _device_library(names, own_code)
    finally:
        sys.path[:] = search_path
        for folder in set(sys.path_importer_cache) - listed:  # The program may yet write a module into one.
            del sys.path_importer_cache[folder]


def _main_module(name: str) -> tuple[str, str]:
    """The full name and the file of what `python -m name` runs."""
    for candidate in (f"{name}.__main__", name):
        if spec := dict(_specs(candidate)).get(candidate):
            return candidate, spec.origin or ""
    return name, ""


def _device_library(names: list[str], own_code: OwnCode) -> str | None:
    files_read = set()
    while names:
        name = names.pop()
        library = name.removeprefix("frit.").partition(".")[0]
        if library in DEVICE_LIBRARIES:
            return library
        for module, spec in _specs(name):
            file = spec.origin if spec.has_location else None
            if file and file not in files_read and own_code.includes(module, file):
                files_read.add(file)
                is_package = spec.submodule_search_locations is not None
                names += _imports(_read(file), module if is_package else module.rpartition(".")[0])
    return None


def _specs(name: str) -> Iterator[tuple[str, ModuleSpec]]:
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


def _read(file: str) -> bytes:
    if not os.path.isfile(file) or file.endswith((".so", ".pyc")):  # Reading a pipe would leave nothing to run.
        return b""
    try:
        with open(file, "rb") as source:
            return source.read()
    except OSError:
        return b""


def _imports(source: str | bytes, package: str) -> list[str]:
    """The full name of all that the source may import, in any branch. Python itself will report a broken source."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return []
    names = []
    for name in (name for node in ast.walk(tree) for name in _names_in(node)):
        try:
            names.append(resolve_name(name, package))
        except ImportError:
            continue
    return names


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
