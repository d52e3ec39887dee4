"""The table that `frit run --profile` prints."""

import linecache
import os
import sys

from rich import box
from rich.console import Console
from rich.table import Table

from frit._records import Timing, counts, profile

_ROWS = 25
_WIDTH_IN_A_FILE = 240


def _source(line: str) -> tuple[str, str]:
    """A short form of "file:line", and the text there."""
    file, _, number = line.rpartition(":")
    text = linecache.getline(file, int(number)).strip() if number.isdecimal() else ""
    return os.path.basename(line), text


def _figures(timing: Timing, total_seconds: float) -> list[str]:
    share = timing.seconds / total_seconds if total_seconds else 0
    speed = timing.bytes / timing.seconds / 1e9 if timing.seconds else 0
    return [f"{timing.seconds * 1e3:.3f}", f"{share:.0%}", str(timing.calls), f"{speed:.1f}"]


def _kernel_table(total_seconds: float) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("ms", "share", "calls", "GB/s"):
        table.add_column(heading, justify="right", no_wrap=True)
    for heading in ("kernel", "line", "source"):
        table.add_column(heading, overflow="fold")
    ranked = sorted(profile.timings.items(), key=lambda entry: entry[1].seconds, reverse=True)
    for (name, line), timing in ranked[:_ROWS]:
        table.add_row(*_figures(timing, total_seconds), name, *_source(line))
    if rest := [timing for _, timing in ranked[_ROWS:]]:
        together = Timing(sum(t.calls for t in rest), sum(t.seconds for t in rest), sum(t.bytes for t in rest))
        table.add_row(*_figures(together, total_seconds), f"{len(rest)} more")
    return table


def print_report() -> None:
    # Source lines are full of brackets and colons, which rich would otherwise read as styles and emoji.
    console = Console(file=sys.__stderr__, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_FILE
    calls = sum(timing.calls for timing in profile.timings.values())
    seconds = sum(timing.seconds for timing in profile.timings.values())
    fallbacks = ", ".join(f"{name} ({count})" for name, count in counts.fallbacks.most_common())

    console.print("\nfrit profile", style="bold")
    if calls:
        console.print(_kernel_table(seconds))
    console.print(f"kernel calls: {calls}, in {seconds * 1e3:.3f} ms")
    console.print(f"compiles: {counts.compiles}, in {counts.compile_seconds:.2f} s")
    console.print(f"fallbacks to NumPy: {fallbacks or 'none'}")
