"""A writer that can go back and put statements in front of a loop or a branch that it is already inside."""

from collections.abc import Iterator
from contextlib import contextmanager

from frit._compiler.c_syntax import Writer


class HoistingWriter(Writer):
    def __init__(self) -> None:
        super().__init__()
        self._starts: list[int] = []  # for each open scope, its first line
        self._last_start = 0  # Nothing may come between an `if` and its `else`.
        self._outer: list[tuple[dict[tuple[str, str], str], int]] = []  # the names and the indent in front of it

    @property
    def level(self) -> int:
        return len(self._starts)

    @contextmanager
    def scope(self, header: str) -> Iterator[None]:
        self._starts.append(self._last_start if header == "else" else len(self.lines))
        self._outer.append((self._named, self._depth))
        with self.block(header):
            yield
        self._outer.pop()
        self._last_start = self._starts.pop()

    @contextmanager
    def at(self, level: int) -> Iterator[None]:
        """Writes in front of the scope that lies within `level` others."""
        if level == self.level:
            yield
            return
        lines, inner = self.lines, (self._named, self._depth)
        self.lines, (self._named, self._depth) = [], self._outer[level]
        yield
        lines[self._starts[level] : self._starts[level]] = self.lines
        self._starts[level:] = [start + len(self.lines) for start in self._starts[level:]]
        self.lines, (self._named, self._depth) = lines, inner
