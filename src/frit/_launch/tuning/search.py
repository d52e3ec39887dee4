"""Finds the fastest configuration for one call, by timing them all, and keeps the choice on disk."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from frit._compiler.language.errors import CompileTimeAssertionFailure
from frit._launch.config import Config
from frit._launch.errors import OutOfResources
from frit._launch.placement import Placement
from frit._launch.stand_ins import TensorWrapper
from frit._launch.tuning.timing import measure
from frit._launch.variant import Variant, load_all
from frit._toolchain import cache, recording

if TYPE_CHECKING:
    from frit._launch.tuning.autotune import Autotuner

_MISFITS = (OutOfResources, CompileTimeAssertionFailure)


class Search:
    def __init__(self, tuner: "Autotuner", grid: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._tuner, self._grid, self._args, self._kwargs = tuner, grid, args, kwargs
        self._named = dict(zip(tuner.arg_names, args)) | kwargs

    def best(self, key: tuple[Any, ...], configs: list[Config]) -> Config:
        tuner = self._tuner
        variants, failures, entry, best = {}, [], None, None
        # The first that compiles says which device this is, and so where an earlier process left its choice.
        for config in configs:
            try:
                variants[config], placement = self._prepare(config)
            except _MISFITS as error:
                failures.append(error)
                continue
            if entry is None and tuner.cache_results and not recording.is_on():  # A recording needs them all.
                source = "".join(tuner._function.source_lines[0])
                entry = cache.key("autotune", source, repr(key), repr(configs), repr(placement.device.target))
                if best := self._recalled(entry, configs):
                    break
        if not variants:
            raise failures[0]
        if best is None:
            load_all(variants.values())
            timings = {config: self._time(config, placement) for config in variants}
            tuner.configs_timings = {config: timings.get(config, math.inf) for config in configs}
            best = min(timings, key=timings.__getitem__)
            if entry is not None:
                cache.write(entry, str(best).encode())
        self._zero()
        if tuner.pre_hook is not None:
            tuner.pre_hook(self._named | best.all_kwargs(), reset_only=True)
        return best

    def _keywords(self, config: Config) -> dict[str, Any]:
        return self._tuner._keywords(config, self._named, self._kwargs)

    def _prepare(self, config: Config) -> tuple[Variant, Placement]:
        return self._tuner.fn._prepare(self._grid, self._args, self._keywords(config))

    def _recalled(self, entry: str, configs: list[Config]) -> Config | None:
        """The choice on disk, unless the kernel or the compiler has changed so that it no longer fits."""
        kept = cache.read(entry)
        config = next((config for config in configs if str(config).encode() == kept), None)
        if config is not None:
            try:
                self._prepare(config)
            except _MISFITS:
                return None
        return config

    def _arrays(self, names: Iterable[str]) -> list[Any]:
        """In a form that can be assigned to, whatever their library."""
        arrays = [self._named[name] for name in names if self._named.get(name) is not None]
        arrays = [array.base if isinstance(array, TensorWrapper) else array for array in arrays]
        return [array.detach() if hasattr(array, "detach") else array for array in arrays]

    def _zero(self) -> None:
        for array in self._arrays(self._tuner.reset_to_zero):
            array[...] = 0

    def _trial(self, config: Config) -> None:
        tuner, keywords = self._tuner, self._keywords(config)
        self._zero()
        if tuner.pre_hook is not None:
            tuner.pre_hook(self._named | keywords)
        restored = self._arrays(tuner.restore_value)
        originals = [array.clone() if hasattr(array, "clone") else array.copy() for array in restored]
        failure = None
        try:
            tuner.fn.run(*self._args, grid=self._grid, warmup=False, **keywords)
        except Exception as error:
            failure = error
            raise
        finally:
            for array, original in zip(restored, originals):
                array[...] = original
            if tuner.post_hook is not None:
                tuner.post_hook(self._named | keywords, exception=failure)

    def _time(self, config: Config, placement: Placement) -> float:
        tuner, trial = self._tuner, partial(self._trial, config)
        if tuner._do_bench is not None:
            result = tuner._do_bench(trial, quantiles=(0.5, 0.2, 0.8))
            return result[0] if isinstance(result, Sequence) else result
        times = sorted(measure(trial, placement, *tuner._durations))
        return times[len(times) // 2]
