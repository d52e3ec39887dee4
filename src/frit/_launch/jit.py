"""`jit`, and the general path of a launch: bind, specialise, place, compile if need be, and issue."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from types import MethodType
from typing import Any

from frit._compiler.language.function import JitFunction
from frit._config import settings
from frit._launch.generated import Keywords, Values, binder
from frit._launch.grid import grid_of
from frit._launch.handle import CompiledKernel
from frit._launch.interface import KernelInterface, T
from frit._launch.issuing import issue
from frit._launch.options import Options, options_of
from frit._launch.placement import Placement, placed
from frit._launch.shortcut import KERNELS_KEPT, shortcut
from frit._launch.specialise import Call, KernelParam, params_of
from frit._launch.variant import Variant
from frit._memo import Memo
from frit._runtime.device import Device, lock

_SHORTCUTS_KEPT = 64


class JITFunction(JitFunction, KernelInterface[T]):
    """`version`, `repr` and `launch_metadata` are labels for Triton's profiler, and `noinline` is a hint."""

    def __init__(
        self,
        fn: Callable[..., Any],
        version: Any = None,
        do_not_specialize: Iterable[int | str] | None = None,
        do_not_specialize_on_alignment: Iterable[int | str] | None = None,
        debug: bool | None = None,
        noinline: bool | None = None,
        repr: Callable[..., str] | None = None,
        launch_metadata: Callable[..., Any] | None = None,
    ) -> None:
        super().__init__(fn)
        self.do_not_specialize = list(do_not_specialize or ())
        self.do_not_specialize_on_alignment = list(do_not_specialize_on_alignment or ())
        self.debug, self.noinline = debug, noinline
        self.version, self.repr, self.launch_metadata = version, repr, launch_metadata
        self._kernels: Memo[Any, CompiledKernel] = Memo(KERNELS_KEPT)
        self._shortcuts: Memo[tuple[type, ...], Callable[..., CompiledKernel] | None] = Memo(_SHORTCUTS_KEPT)
        self._entry: Callable[..., CompiledKernel] = self._bind_and_dispatch  # or the shortcut that was last used

    def __repr__(self) -> str:
        return f"JITFunction({self.fn.__module__}:{self.fn.__qualname__})"

    @cached_property
    def params(self) -> list[KernelParam]:
        return params_of(self, self.do_not_specialize, self.do_not_specialize_on_alignment)

    @property
    def constexprs(self) -> list[int]:
        return [param.num for param in self.params if param.is_constexpr]

    @property
    def src(self) -> str:
        return "".join(self.source_lines[0])

    @cached_property
    def _bind(self) -> Callable[..., tuple[Values, Keywords]]:
        return binder(self)

    def __getitem__(self, grid: Any) -> Callable[..., CompiledKernel]:
        # A bound method is the cheapest way to supply a first argument, but it cannot be None.
        return partial(self._entry, None) if grid is None else MethodType(self._entry, grid)

    def run(self, *args: Any, grid: Any, warmup: bool = False, **kwargs: Any) -> CompiledKernel:
        if not warmup:
            return self._entry(grid, *args, **kwargs)
        kernel = self._general(grid or (1,), *self._bind(*args, **kwargs), is_issued=False)[0]
        kernel._init_handles()
        return kernel

    def _prepare(self, grid: Any, args: Values, kwargs: dict[str, Any]) -> tuple[Variant, Placement]:
        kernel, placement = self._general(grid, *self._bind(*args, **kwargs), is_issued=False)
        return kernel._variant, placement

    def _bind_and_dispatch(self, grid: Any, /, *args: Any, **kwargs: Any) -> CompiledKernel:
        return self._dispatch(grid, *self._bind(*args, **kwargs))

    def _dispatch(self, grid: Any, values: Values, keywords: Keywords) -> CompiledKernel:
        classes = tuple(map(type, values))
        if classes not in self._shortcuts:
            self._shortcuts.keep(classes, shortcut(self, self.params, values, self._general, self._dispatch))
        entry = self._shortcuts.get(classes)
        self._entry = entry or self._bind_and_dispatch
        if entry is None:
            return self._general(grid, values, keywords)[0]
        return entry(grid, **dict(zip(self.arg_names, values)), **keywords)

    def _general(
        self, grid: Any, values: Values, keywords: Keywords, is_issued: bool = True
    ) -> tuple[CompiledKernel, Placement]:
        grid = grid_of(grid(dict(zip(self.arg_names, values))) if callable(grid) else grid)
        options = self._options(values, keywords)
        with lock:
            call = Call(self.__name__, self.params, values)
            with placed(call) as placement:
                kernel = self._kernel(call, options, grid.rank, placement.device)
                if is_issued:
                    issue(kernel._variant, call, grid, placement)
        return kernel, placement

    def _options(self, values: Values, keywords: Keywords) -> Options:
        """A constexpr with the name of an option is that option too."""
        named = self.constexpr_names & {"num_warps", "num_stages"}
        options = options_of(self.__name__, {name: values[self.arg_names.index(name)] for name in named} | keywords)
        return options._replace(debug=True) if settings.check or self.debug else options

    def _kernel(self, call: Call, options: Options, rank: int, device: Device) -> CompiledKernel:
        key = (call.arguments, options, rank, device)
        kernel = self._kernels.get(key)
        if kernel is None or not kernel._variant.is_current():
            kernel = self._kernels.keep(key, CompiledKernel(self, Variant(self, *key)))
        return kernel


def jit(
    fn: Callable[..., Any] | None = None,
    *,
    version: Any = None,
    repr: Callable[..., str] | None = None,
    launch_metadata: Callable[..., Any] | None = None,
    do_not_specialize: Iterable[int | str] | None = None,
    do_not_specialize_on_alignment: Iterable[int | str] | None = None,
    debug: bool | None = None,
    noinline: bool | None = None,
) -> Any:
    """Makes a function in the tile language a kernel, which is launched as `kernel[grid](...)`."""

    def decorate(fn: Callable[..., Any]) -> JITFunction[Any]:
        return JITFunction(
            fn, version, do_not_specialize, do_not_specialize_on_alignment, debug, noinline, repr, launch_metadata
        )

    return decorate if fn is None else decorate(fn)
