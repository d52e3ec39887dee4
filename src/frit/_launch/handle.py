"""What a launch returns: Triton's view of a compiled kernel."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from frit._launch.grid import grid_of
from frit._launch.variant import Variant, load_all

if TYPE_CHECKING:
    from frit._launch.jit import JITFunction


class CompiledKernel:
    def __init__(self, function: "JITFunction[Any]", variant: Variant) -> None:
        self.name, self._function, self._variant = variant.name, function, variant

    @property
    def asm(self) -> dict[str, str]:
        """The text that frit emitted, under "cuda", "hip" or "c"."""
        return {self._variant.device.target.language: self._variant.source.text}

    @property
    def metadata(self) -> SimpleNamespace:
        """`shared`, like `n_regs`, is at least 1, since formulas for occupancy divide by it."""
        variant = self._variant
        return SimpleNamespace(name=self.name, shared=max(variant.source.shared_bytes, 1), **variant.options._asdict())

    @property
    def n_regs(self) -> int:
        return max(self._attribute("NUM_REGS"), 1)

    @property
    def n_spills(self) -> int:
        return self._attribute("LOCAL_SIZE_BYTES") // 4

    def _attribute(self, name: str) -> int:
        self._init_handles()
        return 0 if self._variant.device.card is None else self._variant.binary.attribute(name)

    def _init_handles(self) -> None:
        load_all([self._variant])

    def __getitem__(self, grid: Any) -> Callable[..., "CompiledKernel"]:
        function, variant = self._function, self._variant
        extents: tuple[int, ...] = grid_of(grid)[:3]
        if all(extent == 1 for extent in extents[variant.rank :]):
            extents = extents[: variant.rank]
        options = {name: value for name, value in variant.options._asdict().items() if name not in function.arg_names}
        return lambda *args: function[extents](*args, **options)
