"""What frit offers of CuPy's extensions, on the arrays of `frit.cupy`."""

from frit.cupyx import profiler, scipy
from frit.cupyx._functions import (
    empty_like_pinned,
    empty_pinned,
    rsqrt,
    scatter_add,
    scatter_max,
    scatter_min,
    zeros_like_pinned,
    zeros_pinned,
)

__all__ = [
    "empty_like_pinned", "empty_pinned", "profiler", "rsqrt", "scatter_add", "scatter_max", "scatter_min", "scipy",
    "zeros_like_pinned", "zeros_pinned",
]  # fmt: skip
