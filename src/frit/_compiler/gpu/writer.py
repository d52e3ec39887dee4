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
        starts, outer, inner = self._starts[level:], self._outer[level:], (self._named, self._depth)
        inside = self.lines[starts[0] :]
        del self.lines[starts[0] :], self._starts[level:], self._outer[level:]
        self._named, self._depth = outer[0]
        yield
        self._starts += [start + len(self.lines) - starts[0] for start in starts]
        self._outer += outer
        self.lines += inside
        self._named, self._depth = inner
