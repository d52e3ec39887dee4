"""The C text of the math functions that CPU kernels call.

A call into libm stops a loop from being vectorised. These are scalar functions with no calls, no tables and no control
flow but selections, so the compiler vectorises any loop they are inlined into. There is a `frit_NAME_f32` and a
`frit_NAME_f64` for each name in `ir.MATH` and `ir.APPROXIMATE`, with C's special cases. Compile them with
`-ffp-contract=off`, since they track their own rounding errors, and with `-fno-math-errno -fno-trapping-math`, or the
loops stay scalar.
"""

import re
from collections.abc import Iterable

from frit._compiler.c_math.templates import instantiate

# These are right only where `frit_NAME_TYPE_ok` of the same arguments is true. `frit_NAME_TYPE_any` is right everywhere
# and gives the same bits wherever both are, but does not vectorise.
GUARDED = frozenset({"sin", "cos", "tan", "fmod"})


def definitions(functions: Iterable[str]) -> str:
    """Defines the named C functions and those that they call, each once and before its first use."""
    texts: dict[str, str] = {}

    def define(name: str) -> None:
        if name not in texts:
            text = instantiate(name)
            for callee in re.findall(r"\bfrit_\w+", text):
                if callee != name:
                    define(callee)
            texts[name] = text

    # Sorted, so that a set gives the same source, and so the same cache key, in every process.
    for name in sorted(functions):
        define(name)
    return "".join(texts.values())
