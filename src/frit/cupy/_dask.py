"""Tells Dask that the door's arrays can be chunks, in whichever order the two are imported. It never imports Dask."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import numpy

Step = Callable[[Any], object]


class Unmistakable(type):
    """Dask imports CuPy for any array that has "cupy" in its class's `str`, which is right only if that is the door."""

    def __str__(cls) -> str:
        is_redirected = sys.modules.get("cupy") is sys.modules["frit.cupy"]
        return repr(cls) if is_redirected else repr(cls).replace("frit.cupy.", "frit.")


class _AfterImport:
    """A finder for `sys.meta_path` that takes a step with each of some modules, once it has run."""

    def __init__(self, steps: dict[str, Step]) -> None:
        self._steps = steps

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in self._steps else None
        if spec is not None:
            run = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                run(module)
                if module.__name__ == name:  # An archive has one loader for all its modules.
                    self._steps[name](module)

            spec.loader.exec_module = exec_module
        return spec


def introduce(cls: type[Any]) -> None:
    import frit.cupy as cupy

    def add_functions(dispatch: Any) -> None:
        def count(chunk: Any, **options: Any) -> Any:
            counts = dispatch.numel_lookup.dispatch(numpy.ndarray)(chunk, **options)
            return cupy.full(counts.shape, counts.flat[0] if counts.size else 0, counts.dtype)

        def percentile(*args: Any, **options: Any) -> Any:
            return dispatch.percentile_lookup.dispatch(numpy.ndarray)(*args, **options)

        dispatch.empty_lookup.register(cls, lambda *args, **options: cupy.empty(*args, **options))
        dispatch.numel_lookup.register(cls, count)
        dispatch.percentile_lookup.register(cls, percentile)
        dispatch.to_numpy_dispatch.register(cls, cls.get)

    steps: dict[str, Step] = {
        "dask.array.chunk_types": lambda module: module.register_chunk_type(cls),
        "dask.array.dispatch": add_functions,
        "dask.sizeof": lambda module: module.sizeof.register(cls, lambda chunk: chunk.nbytes),
    }
    for name in steps.keys() & sys.modules.keys():
        steps.pop(name)(import_module(name))  # This waits for another thread that is still importing it.
    sys.meta_path.insert(0, _AfterImport(steps))
