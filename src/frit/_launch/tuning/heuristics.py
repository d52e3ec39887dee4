"""Arguments that are worked out from the others at each launch."""

from collections.abc import Callable, Mapping
from typing import Any

from frit._launch.interface import KernelInterface
from frit._launch.placement import Placement
from frit._launch.variant import Variant

Rules = Mapping[str, Callable[[dict[str, Any]], Any]]


class Heuristics(KernelInterface[Any]):
    def __init__(self, fn: KernelInterface[Any], arg_names: list[str], values: Rules) -> None:
        self.fn, self.arg_names, self.values = fn, arg_names, values

    def _completed(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        positional, kwargs = dict(zip(self.arg_names, args)), kwargs.copy()
        for name, rule in self.values.items():
            kwargs[name] = rule(positional | kwargs)
        return kwargs

    def run(self, *args: Any, grid: Any, warmup: bool = False, **kwargs: Any) -> Any:
        return self.fn.run(*args, grid=grid, warmup=warmup, **self._completed(args, kwargs))

    def _prepare(self, grid: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Variant, Placement]:
        return self.fn._prepare(grid, args, self._completed(args, kwargs))


def heuristics(values: Rules) -> Callable[[KernelInterface[Any]], Heuristics]:
    """Each rule is given the arguments by name, with the results of the rules before it."""
    return lambda fn: Heuristics(fn, fn.arg_names, values)
