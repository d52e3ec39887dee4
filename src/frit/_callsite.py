"""Finds the user's line behind a call into frit."""

import os
import sys
from types import FrameType

_PACKAGE = os.path.dirname(__file__) + os.sep


def is_frit(filename: str) -> bool:
    return filename.startswith(_PACKAGE)


def user_frame() -> FrameType:
    frame = sys._getframe(1)
    while frame.f_back is not None and is_frit(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def user_line() -> str:
    frame = user_frame()
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def user_stack() -> tuple[tuple[int, int], ...]:
    """Equal at the same point of each turn of a loop, and different elsewhere."""
    places = []
    frame: FrameType | None = user_frame()
    while frame is not None:
        places.append((id(frame.f_code), frame.f_lasti))
        frame = frame.f_back
    return tuple(places)
