"""`triton.testing.assert_close`, for any library's arrays."""

from typing import Any

import numpy


def _on_host(array: Any) -> Any:
    if hasattr(array, "detach"):
        array = array.detach().cpu()
        return (array.double() if array.is_floating_point() else array).numpy()
    array = numpy.asarray(array.get() if hasattr(array, "get") else array)
    return array.astype(numpy.float64) if "float" in array.dtype.name else array


def assert_close(x: Any, y: Any, atol: Any = None, rtol: Any = None, err_msg: str = "") -> None:
    """A tolerance may be a function of the dtype of `x`. By default `atol` is 0.01 and `rtol` is 0."""
    atol, rtol = (given(getattr(x, "dtype", None)) if callable(given) else given for given in (atol, rtol))
    numpy.testing.assert_allclose(
        _on_host(x), _on_host(y), rtol=rtol or 0, atol=1e-2 if atol is None else atol, err_msg=err_msg
    )
