"""`assert_close`, with which programs check their own results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy

from frit import torch

__all__ = ["assert_close"]

# (relative, absolute). Other dtypes must be equal.
_TOLERANCES = {
    torch.float16: (1e-3, 1e-5),
    torch.bfloat16: (1.6e-2, 1e-5),
    **dict.fromkeys((torch.float32, torch.complex64), (1.3e-6, 1e-5)),
    **dict.fromkeys((torch.float64, torch.complex128), (1e-7, 1e-7)),
}
_NUMBER_DTYPES = {bool: torch.bool, int: torch.int64, float: torch.float64, complex: torch.complex128}


class _Mismatch(Exception):
    pass


def _require_same(what: str, actual: Any, expected: Any, where: str) -> None:
    if actual != expected:
        raise _Mismatch(f"the {what} differ{where}: got {actual}, expected {expected}")


def _pairs(actual: Any, expected: Any, path: str) -> Iterator[tuple[Any, Any, str]]:
    where = path and f" at {path}"
    keys: Any
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        _require_same("keys", set(actual), set(expected), where)
        keys = actual
    elif all(isinstance(side, Sequence) and not isinstance(side, str) for side in (actual, expected)):
        _require_same("lengths", len(actual), len(expected), where)
        keys = range(len(actual))
    else:
        if actual is not None or expected is not None:
            yield actual, expected, where
        return
    for key in keys:
        yield from _pairs(actual[key], expected[key], f"{path}[{key!r}]")


def _tensors(actual: Any, expected: Any, allow_subclasses: bool) -> list[Any]:
    sides = actual, expected
    if all(type(side) in _NUMBER_DTYPES for side in sides) and isinstance(actual, bool) == isinstance(expected, bool):
        return [torch.tensor(side, dtype=_NUMBER_DTYPES[type(side)], device="cpu") for side in sides]
    are_related = isinstance(actual, type(expected)) or isinstance(expected, type(actual))
    if are_related and (allow_subclasses or type(actual) is type(expected)):
        if isinstance(actual, torch.Tensor):
            return [side.detach() for side in sides]
        if isinstance(actual, numpy.ndarray | numpy.generic | float):
            return [torch.from_numpy(numpy.array(side)) for side in sides]
    raise TypeError(f"assert_close cannot compare a {type(actual).__name__} with a {type(expected).__name__}")


def _compare(actual: Any, expected: Any, rtol: float, atol: float, equal_nan: bool, where: str) -> None:
    ours, theirs = (
        side.to("cpu", torch.promote_types(side.dtype, torch.float64)).numpy() for side in (actual, expected)
    )
    if not rtol and not atol and not any(side.dtype in _TOLERANCES for side in (actual, expected)):
        wrong = numpy.asarray(actual.cpu().numpy() != expected.cpu().numpy())  # Large integers are not floats.
    else:
        wrong = ~numpy.asarray(numpy.isclose(ours, theirs, rtol, atol, equal_nan))
    if wrong.any():
        with numpy.errstate(all="ignore"):
            gaps = numpy.where(wrong, abs(ours - theirs), -1)
        worst = tuple(map(int, numpy.unravel_index(gaps.argmax(), gaps.shape)))
        raise _Mismatch(
            f"{wrong.sum()} of {wrong.size} elements{where} are not close (rtol={rtol}, atol={atol}); "
            f"the furthest, at index {worst}, is {ours[worst]} where {theirs[worst]} was expected"
        )


def assert_close(
    actual: Any,
    expected: Any,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Requires `|actual - expected| <= atol + rtol * |expected|` of tensors, arrays, numbers, or containers of them.

    Every tensor is strided, so layouts always agree.
    """
    if (rtol is None) != (atol is None):
        raise ValueError("assert_close: expected both rtol and atol, or neither")
    checks = {"shapes": lambda tensor: tensor.shape}
    checks |= {"devices": lambda tensor: tensor.device} if check_device else {}
    checks |= {"dtypes": lambda tensor: tensor.dtype} if check_dtype else {}
    checks |= {"strides": lambda tensor: tensor.stride()} if check_stride else {}
    try:
        for *pair, where in _pairs(actual, expected, ""):
            ours, theirs = _tensors(pair[0], pair[1], allow_subclasses)
            for what, read in checks.items():
                _require_same(what, read(ours), read(theirs), where)
            relative, absolute = map(max, *(_TOLERANCES.get(side.dtype, (0, 0)) for side in (ours, theirs)))
            _compare(
                ours, theirs, relative if rtol is None else rtol, absolute if atol is None else atol, equal_nan, where
            )
    except _Mismatch as mismatch:
        raise AssertionError(msg(str(mismatch)) if callable(msg) else msg or str(mismatch)) from None
