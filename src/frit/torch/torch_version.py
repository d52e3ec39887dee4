"""A version that compares by its numbers, so that "2.13.0" comes after "2.2"."""

import operator as _operator
import re as _re
from collections.abc import Callable as _Callable
from typing import Any as _Any


def _rank(version: _Any) -> tuple[list[int], bool] | None:
    """Its numbers without trailing zeros, and whether it is a final release."""
    text = ".".join(map(str, version)) if isinstance(version, tuple | list) else str(version)
    if (found := _re.fullmatch(r"v?(\d+(?:\.\d+)*)(\.?(?:a|b|rc|dev)\d*)?(\+.*)?", text)) is None:
        return None
    return [int(number) for number in _re.sub(r"(\.0+)+$", "", found[1]).split(".")], not found[2]


def _comparison(compare: _Callable[[_Any, _Any], bool]) -> _Any:
    def method(self: str, other: _Any) -> bool:
        ranks = _rank(self), _rank(other)
        return compare(str(self), other) if None in ranks else compare(*ranks)

    return method


class TorchVersion(str):
    __slots__ = ()
    __hash__ = str.__hash__
    __eq__, __ne__ = _comparison(_operator.eq), _comparison(_operator.ne)
    __lt__, __le__ = _comparison(_operator.lt), _comparison(_operator.le)
    __gt__, __ge__ = _comparison(_operator.gt), _comparison(_operator.ge)


__version__ = TorchVersion("2.13.0")
