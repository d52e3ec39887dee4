"""Fourier transforms through cuFFT."""

from math import prod

from nvmath.bindings import cufft

from frit._memo import Memo
from frit._runtime.algebra import Transform
from frit._runtime.cuda.context import Context
from frit._runtime.device import Buffer, Routine
from frit._runtime.pooled import PooledDevice

_PLANS_KEPT = 64
_SINGLE = {"forward": "C2C", "inverse": "C2C", "from_real": "R2C", "to_real": "C2R"}
_DOUBLE = {"forward": "Z2Z", "inverse": "Z2Z", "from_real": "D2Z", "to_real": "Z2D"}
_DIRECTIONS = {"forward": (-1,), "inverse": (1,)}


class Fourier:
    def __init__(self, context: Context, device: PooledDevice) -> None:
        self._context, self._device = context, device
        self._plans: Memo[Transform, _Plan] = Memo(_PLANS_KEPT)
        cufft.get_version()  # It raises if the library is missing.

    def plan(self, transform: Transform) -> Routine:
        """A function of the source's and the result's addresses."""
        if transform not in self._plans:
            try:
                plan = _Plan(self._context, self._device, transform)
            except (
                cufft.cuFFTError
            ):  # A plan's tables need some of the card's memory, which the pool may be sitting on.
                self._plans.clear()
                self._device.pool.release()
                plan = _Plan(self._context, self._device, transform)
            self._plans.keep(transform, plan)
        return self._plans[transform]


class _Plan:
    def __init__(self, context: Context, device: PooledDevice, transform: Transform) -> None:
        self._context, self._device, self._transform = context, device, transform
        kind, dtype, lengths, batch, interleaved = transform
        name = (_SINGLE if dtype.itemsize == 8 else _DOUBLE)[kind]
        self._execute, self._direction = getattr(cufft, f"exec_{name.lower()}"), _DIRECTIONS.get(kind, ())
        whole, halved = list(lengths), [*lengths[:-1], lengths[-1] // 2 + 1]
        source, result = halved if kind == "to_real" else whole, halved if kind == "from_real" else whole
        self._source_bytes = batch * prod(source) * (dtype.real if kind == "from_real" else dtype).itemsize

        def layout(extents: list[int]) -> tuple[list[int] | int, int, int]:
            """The extents in memory, or a null pointer if they are the plain ones; then the two strides."""
            return (extents, batch, 1) if interleaved else (0, 1, prod(extents))

        context.enter()
        self._handle = cufft.create()
        context.destroy_with(self, cufft.destroy, self._handle)
        cufft.set_auto_allocation(self._handle, 0)
        self._workspace_bytes = cufft.make_plan_many64(
            self._handle, len(whole), whole, *layout(source), *layout(result), cufft.Type[name], batch
        )
        cufft.set_stream(self._handle, int(context.stream))

    def __call__(self, source: int, result: int) -> None:
        self._context.enter()
        # A transform to real numbers destroys its source, and one from them reads them in aligned pairs.
        if self._transform.kind == "to_real" or source % self._transform.dtype.itemsize:
            spare = self._device.allocate(self._source_bytes)
            self._device.copy(spare, Buffer(source, self._source_bytes))
            source = spare.address
        if self._workspace_bytes:
            workspace = self._device.allocate(self._workspace_bytes)
            cufft.set_work_area(self._handle, workspace.address)
        self._execute(self._handle, source, result, *self._direction)
