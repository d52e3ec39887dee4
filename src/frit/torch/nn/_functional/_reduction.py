"""How a loss is reduced."""

import warnings


def reduction_of(reduction: str, size_average: bool | None = None, reduce: bool | None = None) -> str:
    """The two old arguments, if either is given, take the place of `reduction`."""
    if size_average is not None or reduce is not None:
        reduction = "none" if reduce is not None and not reduce else "mean" if size_average in (None, True) else "sum"
        warnings.warn(f"size_average and reduce are deprecated; pass reduction={reduction!r}", stacklevel=3)
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"reduction must be 'none', 'mean' or 'sum', got {reduction!r}")
    return reduction
