"""`autotune`: launches a kernel with the configuration that was fastest for the same key."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from frit._compiler.language.function import JitFunction
from frit._config import settings
from frit._launch.config import Config
from frit._launch.errors import AutotunerError
from frit._launch.interface import KernelInterface
from frit._launch.tuning.search import Search
from frit._memo import Memo

Named = dict[str, Any]
Hook = Callable[..., object]

_WARMUP_MS, _REP_MS = 5, 25
_CHOICES_KEPT = 4096
_PRUNING = ("early_config_prune", "perf_model", "top_k")
_name_of = lru_cache(64)(str)  # NumPy is slow to name a dtype.


class Autotuner(KernelInterface[Any]):
    """`use_cuda_graph` is a hint on how to time."""

    def __init__(
        self,
        fn: KernelInterface[Any],
        arg_names: list[str],
        configs: Sequence[Config],
        key: Sequence[str],
        reset_to_zero: Sequence[str] | None = None,
        restore_value: Sequence[str] | None = None,
        pre_hook: Hook | None = None,
        post_hook: Hook | None = None,
        prune_configs_by: Named | None = None,
        warmup: float | None = None,
        rep: float | None = None,
        use_cuda_graph: bool = False,
        do_bench: Callable[..., Any] | None = None,
        cache_results: bool = True,
    ) -> None:
        self.fn, self.arg_names, self.keys = fn, arg_names, key
        self.configs = list(configs) or [Config({})]
        self.reset_to_zero, self.restore_value = list(reset_to_zero or ()), list(restore_value or ())
        self.pre_hook, self.post_hook = pre_hook, post_hook
        self.user_defined_pre_hook, self.user_defined_post_hook = pre_hook is not None, post_hook is not None
        self.cache_results, self.use_cuda_graph = cache_results, use_cuda_graph
        self.cache: Memo[tuple[Any, ...], Config] = Memo(_CHOICES_KEPT)
        self.configs_timings: dict[Config, float] = {}  # in milliseconds, from the last tuning
        self.early_config_prune, self.perf_model, self.configs_top_k = map((prune_configs_by or {}).get, _PRUNING)
        self._do_bench = do_bench
        self._durations = (_WARMUP_MS if warmup is None else warmup, _REP_MS if rep is None else rep)
        self._function: Any = fn
        while not isinstance(self._function, JitFunction):
            self._function = self._function.fn
        self.base_fn = self._function.fn
        if unknown := {*self.reset_to_zero, *self.restore_value} - set(arg_names):
            raise ValueError(f"autotune expected names of the parameters of {self.base_fn.__name__}; got {unknown}")
        if unknown := set(prune_configs_by or ()) - set(_PRUNING):
            raise ValueError(f"expected the keys of prune_configs_by to be among {_PRUNING}; got {unknown}")

    def run(self, *args: Any, grid: Any, warmup: bool = False, **kwargs: Any) -> Any:
        named = dict(zip(self.arg_names, args)) | kwargs
        if warmup:
            configs = self._pruned(args, kwargs)
            return [
                self.fn.run(*args, grid=grid, warmup=True, **self._keywords(each, named, kwargs)) for each in configs
            ]
        config = self.configs[0]
        if len(self.configs) > 1:
            key = self._key(named)
            config = self.cache.get(key) or self._choose(key, grid, args, kwargs)
        self.best_config = config
        return self.fn.run(*args, grid=grid, warmup=False, **self._keywords(config, named, kwargs))

    def _key(self, named: Named) -> tuple[Any, ...]:
        """For tensors on a card it is Triton's, which subclasses rely on. For other arrays it also tells the device."""
        arrays = [value for value in named.values() if hasattr(value, "dtype")]
        key = (*[named[name] for name in self.keys if name in named], *[_name_of(array.dtype) for array in arrays])
        return key if not arrays or getattr(arrays[0], "is_cuda", False) else (*key, type(arrays[0]), settings.device)

    def _choose(self, key: tuple[Any, ...], grid: Any, args: tuple[Any, ...], kwargs: Named) -> Config:
        return self.cache.keep(key, Search(self, grid, args, kwargs).best(key, self._pruned(args, kwargs)))

    def _keywords(self, config: Config, named: Named, kwargs: Named) -> Named:
        """For a launch with this configuration, after its hook has run."""
        chosen = config.all_kwargs()
        if not named.keys().isdisjoint(config.kwargs):
            both = ", ".join(sorted(named.keys() & config.kwargs.keys()))
            raise ValueError(f"autotuning chooses {both} for {self.base_fn.__name__}, so the call may not give it")
        if config.pre_hook is not None:
            config.pre_hook(named | chosen)
        return chosen | kwargs

    def _pruned(self, args: tuple[Any, ...], kwargs: Named) -> list[Config]:
        configs, positional = self.configs, dict(zip(self.arg_names, args))
        prune, model, top = self.early_config_prune, self.perf_model, self.configs_top_k
        if prune is not None:
            configs = list(prune(configs, positional, **kwargs))
            if not configs:
                raise AutotunerError(f"early_config_prune left no configuration of {self.base_fn.__name__}")
        if model is not None and top is not None:
            if not isinstance(top, int) and not (isinstance(top, float) and top <= 1):
                raise TypeError(f"expected top_k to be a count, or a fraction of at most 1.0; got {top!r}")
            count = top if isinstance(top, int) else int(top * len(self.configs))
            configs = sorted(configs, key=lambda each: model(**positional | each.all_kwargs() | kwargs))[
                : max(count, 1)
            ]
        return configs


def autotune(
    configs: Sequence[Config],
    key: Sequence[str],
    prune_configs_by: Named | None = None,
    reset_to_zero: Sequence[str] | None = None,
    restore_value: Sequence[str] | None = None,
    pre_hook: Hook | None = None,
    post_hook: Hook | None = None,
    warmup: float | None = None,
    rep: float | None = None,
    use_cuda_graph: bool = False,
    do_bench: Callable[..., Any] | None = None,
    cache_results: bool = True,
) -> Callable[[KernelInterface[Any]], Autotuner]:
    """Times `configs` whenever the arguments named in `key` take new values, and launches the fastest."""
    hooks = (reset_to_zero, restore_value, pre_hook, post_hook)
    timing = (warmup, rep, use_cuda_graph, do_bench)
    return lambda fn: Autotuner(fn, fn.arg_names, configs, key, *hooks, prune_configs_by, *timing, cache_results)
