"""Errors that point at a line of the user's kernel."""

import linecache
from typing import NamedTuple


class Place(NamedTuple):
    file: str
    line: int
    column: int  # in bytes of UTF-8, as in Python's syntax trees
    function: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.line).rstrip()

    def excerpt(self) -> str:
        before = self.text.encode()[: self.column].decode(errors="ignore").lstrip()
        return f"{self}: in {self.function}\n    {self.text.lstrip()}\n    {' ' * len(before)}^"


class TritonError(Exception):
    pass


class CompilationError(TritonError):
    """`places` go from the kernel to the innermost call."""

    def __init__(self, message: str, places: tuple[Place, ...] = ()) -> None:
        super().__init__(message, places)
        self.error_message, self.places = message, places

    def __str__(self) -> str:
        return "\n".join(["", *(place.excerpt() for place in self.places), self.error_message])


class CompileTimeAssertionFailure(CompilationError):
    pass
