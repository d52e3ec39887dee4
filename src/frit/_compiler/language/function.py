"""A Python function that is written in the tile language."""

import ast
import functools
import inspect
import linecache
import re
from collections.abc import Callable
from typing import Any


class JitFunction:
    """Kernels may call it, and it is inlined. `constexpr_names` are its parameters that are annotated so."""

    __name__: str

    def __init__(self, fn: Callable[..., Any]) -> None:
        if not inspect.isfunction(fn):
            raise TypeError(f"jit expected a function defined with `def`, got {type(fn).__name__}")
        functools.update_wrapper(self, fn)
        self.fn: Any = fn
        # Read now: the file may be changed or gone by the first launch.
        linecache.checkcache(fn.__code__.co_filename)
        self._file_lines = linecache.getlines(fn.__code__.co_filename, fn.__globals__)
        self.signature = inspect.signature(fn)
        self.arg_names = list(self.signature.parameters)
        self.constexpr_names = frozenset(
            name for name, parameter in self.signature.parameters.items() if is_constexpr(parameter.annotation)
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise RuntimeError(f"{self.__name__} is a jit function: launch it as {self.__name__}[grid](...)")

    @functools.cached_property
    def source_lines(self) -> tuple[list[str], int]:
        """The lines of its definition, from the first decorator on, and the number of the first."""
        first = self.fn.__code__.co_firstlineno
        lines = self._file_lines[first - 1 :]
        if not lines:
            raise ValueError(f"the source of {self.__name__} cannot be read: a jit function must be defined in a file")
        return inspect.getblock(lines), first

    @functools.cached_property
    def definition(self) -> ast.FunctionDef:
        """Its syntax tree, with the lines and columns of its file."""
        lines, first = self.source_lines
        indented = lines[0][0].isspace()
        node = ast.parse("if 1:\n" * indented + "".join(lines)).body[0]
        if isinstance(node, ast.If):
            node = node.body[0]
        if not isinstance(node, ast.FunctionDef):
            raise TypeError("jit expected a function defined with `def`")
        return ast.increment_lineno(node, first - 1 - indented)


def is_constexpr(annotation: Any) -> bool:
    name = annotation if isinstance(annotation, str) else getattr(annotation, "__name__", "")
    return re.search(r"\bconstexpr\b", name) is not None


def constexpr_function(fn: Callable[..., Any]) -> Callable[..., Any]:
    """Marks a function that kernels call on constexprs. frit lets them call any function so, and it stays as it is."""
    return fn
