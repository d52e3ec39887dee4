"""What a jit function shares with the decorators that wrap one."""

from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

from frit._launch.handle import CompiledKernel
from frit._launch.placement import Placement
from frit._launch.stand_ins import MockTensor
from frit._launch.variant import Variant

T = TypeVar("T")


class KernelInterface(Generic[T]):
    arg_names: list[str]
    fn: Any

    def __getitem__(self, grid: Any) -> Callable[..., CompiledKernel]:
        return partial(self.run, grid=grid, warmup=False)

    def run(self, *args: Any, grid: Any, warmup: bool = False, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define run")

    def warmup(self, *args: Any, grid: Any, **kwargs: Any) -> Any:
        """Compiles for these arguments, and launches nothing. One of PyTorch's dtypes stands for a tensor."""
        return self.run(*map(MockTensor.wrap_dtype, args), grid=grid, warmup=True, **kwargs)

    def _prepare(self, grid: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Variant, Placement]:
        """The variant for this call, which may still need its native compiler, and where it would run."""
        raise NotImplementedError(f"frit cannot autotune a {type(self).__name__}")
