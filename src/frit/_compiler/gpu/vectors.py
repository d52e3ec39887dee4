"""Neighbouring elements that one instruction loads or stores."""

import re
from collections.abc import Sequence

from frit._compiler import c_syntax, ir

_PACKERS = {1: "frit_pack_bytes", 2: "frit_pack_halves", 4: "frit_bits_f32"}


def word_of(names: Sequence[str], itemsize: int) -> str:
    """Packs elements into 32 bits. Those that came out of a word are that word, and halves are rounded in pairs."""
    found = re.search(r"\w+\.at\[\d+\]", names[0])
    if found and all(name.endswith(f"({found[0]} >> {8 * itemsize * n}))") for n, name in enumerate(names)):
        return found[0]
    rounded = [re.fullmatch(r"frit_f32_to_(b?f16)(\(.*\))", name) for name in names]
    if itemsize == 2 and rounded[0] and rounded[1]:
        return f"frit_pair_of_{rounded[0][1]}({rounded[0][2]}, {rounded[1][2]})"
    return "0u" if set(names) == {"0"} else f"{_PACKERS[itemsize]}({', '.join(names)})"


class Vector:
    """Narrow elements travel as words: the C++ compiler is slow to take a struct of them apart and rebuild it."""

    def __init__(self, type: ir.Type, width: int) -> None:
        self._type, self._width, self._element = type, width, c_syntax.memory_type(type)
        self._itemsize = 8 if isinstance(type, ir.Pointer) else type.itemsize
        self._per_word = 4 // self._itemsize if self._itemsize < 4 <= self._itemsize * width else 1
        part = self._element if self._per_word == 1 else "unsigned"
        self.type = f"Vector<{part}, {width // self._per_word}>" if width > 1 else part

    def packed(self, names: Sequence[str]) -> str:
        if self._per_word == 1:
            parts = [f"({self._element}){name}" for name in names]
        else:
            starts = range(0, self._width, self._per_word)
            parts = [word_of(names[start : start + self._per_word], self._itemsize) for start in starts]
        return f"{self.type}{{{{{', '.join(parts)}}}}}" if self._width > 1 else parts[0]

    def elements(self, variable: str) -> list[str]:
        if self._per_word == 1:
            parts = [f"{variable}.at[{n}]" for n in range(self._width)] if self._width > 1 else [variable]
        else:
            places = (divmod(n, self._per_word) for n in range(self._width))
            parts = [f"({self._element})({variable}.at[{word}] >> {8 * self._itemsize * n})" for word, n in places]
        return [f"({c_syntax.from_memory(self._type, part)})" for part in parts]
