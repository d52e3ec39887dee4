"""frit's own public functions, which say when work is done and show what it will be."""

import numpy

from frit._graph import evaluate
from frit._graph.value import Value

_COMPUTED = (numpy.ndarray, numpy.generic, int, float, complex)  # The doors return these too.


def _values(caller: str, arrays: tuple[object, ...]) -> list[Value]:
    values = []
    for array in arrays:
        if isinstance(array, Value):
            values.append(array)
        elif not isinstance(array, _COMPUTED):
            raise TypeError(f"frit.{caller}: expected arrays, got {type(array).__name__}")
    return values


def eval(*arrays: object) -> None:
    """Starts computing the arrays, together, and does not wait for them."""
    evaluate.evaluate(_values("eval", arrays))


def synchronize() -> None:
    """Computes every array that the program holds and no pending work consumes, and waits for all devices."""
    evaluate.synchronize()


def explain(*arrays: object) -> str:
    """The kernels that computing the arrays would run: what each fuses, why it ends where it does, and its source."""
    return evaluate.explain(_values("explain", arrays))
