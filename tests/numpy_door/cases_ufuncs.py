"""A line for each name of each elementwise ufunc."""

import numpy
from numpy_door.oracle import DTYPES

from frit.cupy._catalogue import SHARED
from frit.numpy._elementwise import PRIMITIVES

_NAMES = [name for name, real in vars(numpy).items() if isinstance(real, numpy.ufunc) and real.__name__ in PRIMITIVES]
# For an integer 0, NumPy's reciprocal casts an infinity, with no defined result.
_SPECIAL = {"ldexp": ["a, i", "z, 2"], "reciprocal": ["np.where(a == 0, True, a)"]}


def _line(name):
    real = getattr(numpy, name)
    operands = ["a", "n.real.T[::-2]", "e"]
    if real.nin == 2:
        operands = ["a, abs(b.real)", "a, 2", "z, abs(z.real)", "n.real.T[::-2], abs(n.real.T[::2])", "e, e"]
    if real.nout == 1:
        operands.append(f"{', '.join(['abs(v)', 'abs(w)'][: real.nin])}, out=q.T")
    operands = _SPECIAL.get(name, operands)
    return ", ".join(f"np.{name}({given})" for given in operands[: None if name == real.__name__ else 1]) + "\n"


WITHIN = {
    4: "".join(_line(name) for name in sorted(_NAMES) if "pow" not in name),
    8: "".join(_line(name) for name in sorted(_NAMES) if "pow" in name),
}
SKIPPED = {r"\((n\.|e\b)|out=": [dtype for dtype in DTYPES if dtype not in ("int8", "float64")]}
NUMPY_ONLY = rf"np\.({'|'.join(set(_NAMES) - set(SHARED['']))})\("
