"""CuPy's own part of `cupy.testing`: arrays to test with, and decorators that run one test body many ways."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from inspect import signature
from math import prod
from typing import Any
from unittest import SkipTest

import numpy

import frit.cupy as cp

Test = Callable[..., Any]
Decorator = Callable[[Test], Test]


def assert_array_list_equal(xlist: Any, ylist: Any, err_msg: str = "", verbose: bool = True) -> None:
    if type(xlist) is not type(ylist) or not isinstance(xlist, list | tuple) or len(xlist) != len(ylist):
        raise AssertionError(f"expected two lists, or two tuples, of one length; got {xlist!r} and {ylist!r}")
    for x, y in zip(xlist, ylist):
        numpy.testing.assert_array_equal(cp.asnumpy(x), cp.asnumpy(y), err_msg, verbose)


def _shaped(numbers: Any, shape: Any, xp: Any, dtype: Any, order: str = "C") -> Any:
    kind = numpy.dtype(dtype).kind
    numbers = numbers % 2 == 0 if kind == "b" else numbers * (1 + 1j) if kind == "c" else numbers
    return xp.array(numbers.astype(dtype).reshape(shape), order=order)


def shaped_arange(shape: Sequence[int], xp: Any = cp, dtype: Any = numpy.float32, order: str = "C") -> Any:
    """It counts from 1. Booleans are true at the even numbers, and complex numbers have two equal parts."""
    return _shaped(numpy.arange(1, prod(shape) + 1), shape, xp, dtype, order)


def shaped_reverse_arange(shape: Sequence[int], xp: Any = cp, dtype: Any = numpy.float32) -> Any:
    return _shaped(numpy.arange(prod(shape), 0, -1), shape, xp, dtype)


def shaped_linspace(start: Any, stop: Any, shape: Sequence[int], xp: Any = cp, dtype: Any = numpy.float32) -> Any:
    kind = numpy.dtype(dtype).kind
    start, stop = (max(start, 0), max(stop, 0)) if kind in "bu" else (start, stop)
    start, stop = (min(start, 1), min(stop, 1)) if kind == "b" else (start, stop)
    return xp.array(numpy.linspace(start, stop, prod(shape)).astype(dtype).reshape(shape))


def shaped_random(
    shape: Sequence[int], xp: Any = cp, dtype: Any = numpy.float32, scale: float = 10, seed: int = 0, order: str = "C"
) -> Any:
    """From NumPy's stream, so that both libraries get the same numbers."""
    state, kind = numpy.random.RandomState(seed), numpy.dtype(dtype).kind
    drawn: Any = state.randint(2, size=shape) if kind == "b" else state.rand(*shape) * scale
    if kind == "c":
        drawn = drawn + 1j * scale * state.rand(*shape)
    return xp.asarray(numpy.asarray(drawn).astype(dtype), order=order)


def _supplying(test: Test, name: str, wrapper: Test) -> Test:
    """Hides the parameter that the wrapper fills, which pytest would take for a fixture."""
    stated = signature(test)
    kept = [parameter for parameter in stated.parameters.values() if parameter.name != name]
    vars(wraps(test)(wrapper))["__signature__"] = stated.replace(parameters=kept)
    return wrapper


def _for_each(values: Iterable[Any], name: str) -> Decorator:
    values = list(values)

    def decorate(test: Test) -> Test:
        def run(*args: Any, **kwargs: Any) -> None:
            for value in values:
                try:
                    test(*args, **kwargs, **{name: value})
                except SkipTest:
                    continue
                except Exception as error:
                    error.add_note(f"{name} is {value!r}")
                    raise

        return _supplying(test, name, run)

    return decorate


def for_dtypes(dtypes: Iterable[Any], name: str = "dtype") -> Decorator:
    return _for_each((numpy.dtype(dtype).type for dtype in dtypes), name)


def for_all_dtypes(
    name: str = "dtype", no_float16: bool = False, no_bool: bool = False, no_complex: bool = False
) -> Decorator:
    return for_dtypes("dfbhilqBHILQ" + "e" * (not no_float16) + "?" * (not no_bool) + "FD" * (not no_complex), name)


def for_float_dtypes(name: str = "dtype", no_float16: bool = False) -> Decorator:
    return for_dtypes("df" if no_float16 else "dfe", name)


def for_int_dtypes(name: str = "dtype", no_bool: bool = False) -> Decorator:
    return for_dtypes("bhilqBHILQ" + "?" * (not no_bool), name)


def for_signed_dtypes(name: str = "dtype") -> Decorator:
    return for_dtypes("bhilq", name)


def for_unsigned_dtypes(name: str = "dtype") -> Decorator:
    return for_dtypes("BHILQ", name)


def for_complex_dtypes(name: str = "dtype") -> Decorator:
    return for_dtypes("FD", name)


def for_orders(orders: Iterable[Any], name: str = "order") -> Decorator:
    return _for_each(orders, name)


def for_CF_orders(name: str = "order") -> Decorator:
    return for_orders([None, "C", "F", "c", "f"], name)


def _require(holds: bool, what: str, found: Any, wanted: Any) -> None:
    if not holds:
        raise AssertionError(f"the {what} differ: CuPy gives {found!r}, and NumPy {wanted!r}")


def _on_both(compare: Callable[[Any, Any], None], name: str, accept_error: Any) -> Decorator:
    accepted = Exception if accept_error is True else accept_error or ()

    def decorate(test: Test) -> Test:
        def outcome(xp: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
            try:
                return test(*args, **kwargs, **{name: xp}), None
            except accepted as error:
                return None, error

        def run(*args: Any, **kwargs: Any) -> None:
            (found, ours), (wanted, theirs) = outcome(cp, args, kwargs), outcome(numpy, args, kwargs)
            if ours is None and theirs is None:
                compare(found, wanted)
            else:
                _require(isinstance(ours, type(theirs)) or isinstance(theirs, type(ours)), "errors", ours, theirs)

        return _supplying(test, name, run)

    return decorate


def _on_arrays(
    check: Callable[[Any, Any], object],
    name: str = "xp",
    type_check: bool = True,
    accept_error: Any = False,
    strides_check: bool = False,
    contiguous_check: bool = False,
) -> Decorator:
    def compare(found: Any, wanted: Any) -> None:
        if isinstance(wanted, list | tuple):
            _require(len(found) == len(wanted), "numbers of results", len(found), len(wanted))
            for pair in zip(found, wanted):
                compare(*pair)
            return
        found, wanted = cp.asarray(found), numpy.asarray(wanted)
        for what, is_checked in (("shape", True), ("dtype", type_check), ("strides", strides_check)):
            ours, theirs = getattr(found, what), getattr(wanted, what)
            _require(ours == theirs or not is_checked, f"{what} attributes", ours, theirs)
        for flag in ("C_CONTIGUOUS", "F_CONTIGUOUS") * contiguous_check:
            _require(found.flags[flag] or not wanted.flags[flag], f"{flag} flags", False, True)
        check(found.get(), wanted)

    return _on_both(compare, name, accept_error)


def numpy_cupy_allclose(
    rtol: Any = 1e-7, atol: Any = 0, err_msg: str = "", verbose: bool = True, *args: Any, **options: Any
) -> Decorator:
    """A tolerance may be a dictionary, by scalar type or "default"."""

    def check(found: Any, wanted: Any) -> None:
        key = found.dtype.type
        relative, absolute = (t[key if key in t else "default"] if isinstance(t, dict) else t for t in (rtol, atol))
        numpy.testing.assert_allclose(found, wanted, relative, absolute, err_msg=err_msg, verbose=verbose)

    options.setdefault("contiguous_check", True)
    return _on_arrays(check, *args, **options)


def numpy_cupy_array_almost_equal(
    decimal: int = 6, err_msg: str = "", verbose: bool = True, *args: Any, **options: Any
) -> Decorator:
    check = numpy.testing.assert_array_almost_equal
    return _on_arrays(lambda x, y: check(x, y, decimal, err_msg, verbose), *args, **options)


def numpy_cupy_array_max_ulp(maxulp: int = 1, dtype: Any = None, *args: Any, **options: Any) -> Decorator:
    return _on_arrays(lambda x, y: numpy.testing.assert_array_max_ulp(x, y, maxulp, dtype), *args, **options)


def numpy_cupy_array_equal(err_msg: str = "", verbose: bool = True, *args: Any, **options: Any) -> Decorator:
    return _on_arrays(lambda x, y: numpy.testing.assert_array_equal(x, y, err_msg, verbose), *args, **options)


def numpy_cupy_array_less(err_msg: str = "", verbose: bool = True, *args: Any, **options: Any) -> Decorator:
    return _on_arrays(lambda x, y: numpy.testing.assert_array_less(x, y, err_msg, verbose), *args, **options)


def numpy_cupy_equal(name: str = "xp") -> Decorator:
    return _on_both(lambda found, wanted: _require(found == wanted, "results", found, wanted), name, False)
