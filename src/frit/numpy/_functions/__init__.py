"""frit's own versions of NumPy's functions and array methods, for both doors. Importing them registers them."""

from frit.numpy._functions import (  # noqa: F401
    arithmetic,
    creation,
    describing,
    exchange,
    joining,
    methods,
    products,
    ranges,
    reductions,
    selection,
    shapes,
    statistics,
)
