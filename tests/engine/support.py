"""What the engine's tests share: exact comparison, counting what the engine does, and child processes."""

import subprocess
import sys
from contextlib import contextmanager
from textwrap import dedent
from types import SimpleNamespace

import numpy as np
from engines import environment

from frit._records import counts
from frit._runtime.choosing import default_device

INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float16", "float32", "float64")
COMPLEX = ("complex64", "complex128")
_COUNTED = ("compiles", "lowerings", "plans", "launches", "replays", "interpreted")


def host(array):
    """A copy, which unlike an export leaves the array as lazy as it was."""
    return np.array(array, copy=True)


def differences(actual, expected):
    """Where the bits differ. All NaNs count as one."""
    if expected.dtype.kind == "c":
        return differences(actual.real, expected.real) | differences(actual.imag, expected.imag)
    if expected.dtype.kind in "biu":
        return actual != expected
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    return ((actual != expected) | (np.signbit(actual) != np.signbit(expected))) & ~(
        np.isnan(actual) & np.isnan(expected)
    )


def _require_none(wrong, actual, expected, label, inputs):
    if np.any(wrong):
        places = [tuple(map(int, place)) for place in np.argwhere(wrong)[:4]]
        shown = "".join(
            f"\n  at {at}: {actual[at]!r}, not {expected[at]!r}" + "".join(f"; from {x[at]!r}" for x in inputs)
            for at in places
        )
        raise AssertionError(f"{label}: {np.count_nonzero(wrong)} of {expected.size} elements are wrong{shown}")


def assert_same(actual, expected, label="result", inputs=()):
    """The same shape, dtype and bits. `inputs` have that shape too, and are shown beside a wrong element."""
    actual, expected = host(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), f"{label}: {actual!r}, not {expected!r}"
    with np.errstate(all="ignore"):
        _require_none(differences(actual, expected), actual, expected, label, inputs)


def assert_within_ulps(actual, exact, ulps, label="result", inputs=()):
    """`exact` has a wider type. Where it rounds to an infinity or is a zero or a NaN, the result must be that."""
    actual = host(actual)
    assert actual.shape == exact.shape, label
    with np.errstate(all="ignore"):
        rounded = exact.astype(actual.dtype)
        size = np.abs(rounded)
        ulp = (size - np.nextafter(size, np.zeros_like(size))).astype(exact.dtype)
        ulp = np.fmax(ulp, np.nextafter(np.zeros((), actual.dtype), np.ones((), actual.dtype)).astype(exact.dtype))
        close = (np.abs(actual.astype(exact.dtype) - exact) <= ulps * ulp) & np.isfinite(rounded) & (exact != 0)
        _require_none(differences(actual, rounded) & ~close, actual, exact, label, inputs)


def whole_numbers(shape, dtype="float32", seed=0, most=4):
    """Small enough that a sum of them is exact in any order."""
    least = 0 if np.dtype(dtype).kind in "bu" else -most
    return np.random.default_rng(seed).integers(least, most, shape, endpoint=True).astype(dtype)


@contextmanager
def counting():
    """Afterwards it has how far each count rose, and in `peak_bytes` the most memory used beyond that at the start."""
    pool, spent = default_device().pool, SimpleNamespace()
    before, used = {name: getattr(counts, name) for name in _COUNTED}, pool.used_bytes
    pool.reset_peak()
    yield spent
    vars(spent).update({name: getattr(counts, name) - before[name] for name in _COUNTED})
    spent.peak_bytes = pool.peak_bytes - used


def start_python(code, engine, **variables):
    command = [sys.executable, "-c", dedent(code)]
    env = {**environment(engine), **{name: str(value) for name, value in variables.items()}}
    return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def output_of(process):
    try:
        output, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return output.strip()


def run_python(code, engine, **variables):
    return output_of(start_python(code, engine, **variables))
