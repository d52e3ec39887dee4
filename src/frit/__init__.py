"""frit: array programs, fused and compiled at run time. The front doors are `frit.numpy` and `frit.cupy`."""

import typing as _typing

__all__ = ["eval", "explain", "synchronize"]


def _values(caller: str, arrays: tuple[object, ...]) -> list[_typing.Any]:
    """The engine's own arrays. NumPy's arrays and numbers, which the doors also return, are computed already."""
    import numpy

    from frit._graph.value import Value

    for array in arrays:
        if not isinstance(array, Value | numpy.ndarray | numpy.generic | int | float | complex):
            raise TypeError(f"frit.{caller}: expected arrays, got {type(array).__name__}")
    return [array for array in arrays if isinstance(array, Value)]


def eval(*arrays: object) -> None:
    """Starts computing the arrays, together, and does not wait for them."""
    from frit._graph.evaluate import evaluate

    evaluate(_values("eval", arrays))


def synchronize() -> None:
    """Computes every array that the program holds and no pending work consumes, and waits for all devices."""
    from frit._graph import evaluate

    evaluate.synchronize()


def explain(*arrays: object) -> str:
    """The kernels that computing the arrays would run: what each fuses, why it ends where it does, and its source."""
    from frit._graph import evaluate

    return evaluate.explain(_values("explain", arrays))
