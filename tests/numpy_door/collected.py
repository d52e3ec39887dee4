"""Gathers the lines of `tables.py` and of every `cases_<topic>.py`. Such a module may define any of:

EXACT, SUMS, ROUNDED   text, with a line for each test, as in `tables.py`
WITHIN                 {ulps: text}, for lines with a bound of their own
SKIPPED                {regular expression: dtype names}, where NumPy is no oracle or the cases add nothing
NUMPY_ONLY             a regular expression for the cases that use what CuPy does not have
NOT_SMOOTH             a regular expression for the cases that have no derivative
REFUSED                a regular expression for the cases for which `frit.grad` may raise that it has none
"""

import re
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from numpy_door.oracle import DOORS, DTYPES, cases, lines

SUM_ULPS, ROUNDED_ULPS = 8, 16
# NumPy does not know that bfloat16 is a float, and these functions of its show it. Releases of ml_dtypes
# disagree on the last three, which mix it with Python's numbers.
SKIPPED = {r"np\.nan[a-z_]|clip|norm|a\.conj|2 \*\* 70|2\*\*70|\*\* ?0\.5|dot\(a, 2\)": ["bfloat16"]}


class Line(NamedTuple):
    topic: ModuleType
    text: str
    ulps: int
    is_sum: bool

    def __str__(self):
        return f"{self.topic.__name__.rpartition('.')[2]}: {self.text}"

    @property
    def cases(self):
        return cases(self.text)

    def dtypes_for(self, case):
        rules = [*SKIPPED.items(), *getattr(self.topic, "SKIPPED", {}).items()]
        skipped = {dtype for pattern, dtypes in rules if re.search(pattern, case) for dtype in dtypes}
        return [dtype for dtype in DTYPES if dtype not in skipped]

    def doors_for(self, case):
        return [DOORS["numpy"]] if self.is_marked("NUMPY_ONLY", case) else list(DOORS.values())

    def is_marked(self, mark, case):
        """Whether the topic's regular expression of that name matches the case."""
        return hasattr(self.topic, mark) and re.search(getattr(self.topic, mark), case) is not None


def _lines_of(topic):
    tables = [(0, "EXACT"), (SUM_ULPS, "SUMS"), (ROUNDED_ULPS, "ROUNDED")]
    found = [(ulps, getattr(topic, name, ""), name == "SUMS") for ulps, name in tables]
    found += [(ulps, text, False) for ulps, text in getattr(topic, "WITHIN", {}).items()]
    return [Line(topic, line, ulps, is_sum) for ulps, text, is_sum in found for line in lines(text)]


_TOPICS = ["tables", *sorted(path.stem for path in Path(__file__).parent.glob("cases_*.py"))]
LINES = [line for name in _TOPICS for line in _lines_of(import_module(f"numpy_door.{name}"))]
