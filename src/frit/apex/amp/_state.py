"""What `initialize` has chosen, and the loss scales."""

from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from frit import _dtypes as dtypes
from frit._ops.elementwise import full
from frit._ops.training import loss_scaling
from frit._primitives.form import form_of
from frit._runtime.device import Device
from frit.torch._tensor import Tensor

FIRST_SCALE, GROWTH_INTERVAL = 2.0**16, 2000
LEAST_SCALE = 2.0**-126  # Below it, the inverse would be infinite, and no step would ever be clean again.


@dataclass
class Properties:
    enabled: bool = False
    opt_level: str | None = None
    cast_model_type: Any = None
    patch_torch_functions: bool = False
    keep_batchnorm_fp32: bool | None = None
    master_weights: bool | None = None
    loss_scale: float | str = 1.0


class LossScaler:
    """The scale and the count of clean steps are numbers until a loss shows their device."""

    def __init__(self, scale: float | str, least: float | None, most: float) -> None:
        self.dynamic = scale == "dynamic"
        self._bounds = float(least or LEAST_SCALE), float(most)
        self._scale: Any = min(FIRST_SCALE, float(most)) if self.dynamic else scale
        self._clean: Any = 0
        self._inverse: tuple[Any, Any] = None, None  # a scale, and its inverse
        self._overflows: list[Tensor] = []  # since the last update

    def loss_scale(self) -> float:
        return float(self._scale)

    @property
    def _loss_scale(self) -> float:
        return self.loss_scale()

    @_loss_scale.setter
    def _loss_scale(self, scale: float) -> None:
        self._scale = float(scale)

    @property
    def _unskipped(self) -> int:
        return int(self._clean)

    @_unskipped.setter
    def _unskipped(self, count: int) -> None:
        self._clean = int(count)

    def _scale_on(self, device: Device) -> Any:
        """A static scale stays a number."""
        if self.dynamic and not isinstance(self._scale, Tensor):
            self._scale = full(Tensor, form_of(device, dtypes.float32, ()), self._scale)
        return self._scale

    def _inverse_of(self, scale: Tensor) -> Tensor:
        if self._inverse[0] is not scale:
            self._inverse = scale, loss_scaling.inverse(scale)
        return self._inverse[1]

    def _update(self) -> None:
        if not self.dynamic:
            self._clean += 1
            return
        if not self._overflows:
            return
        device, flags, self._overflows = self._overflows[0]._form.device, self._overflows, []
        scale = self._scale_on(device)
        if not isinstance(self._clean, Tensor):
            self._clean = full(Tensor, form_of(scale._form.device, dtypes.int32, ()), self._clean)
        history = self._clean, either([each.to(scale.device) for each in flags]), GROWTH_INTERVAL
        self._scale = loss_scaling.bounded(loss_scaling.next_scale(scale, *history, 2.0, 0.5), *self._bounds)
        self._clean = loss_scaling.next_count(*history)
        self._inverse_of(self._scale)  # So that it is computed along with the scale.

    def _tensors(self) -> list[Tensor]:
        return [
            each for each in (self._scale, self._clean, self._inverse[1], *self._overflows) if isinstance(each, Tensor)
        ]


def either(flags: list[Tensor]) -> Tensor:
    return reduce(lambda one, other: one | other.to(one.device), flags)


@dataclass
class AmpState:
    opt_properties: Properties | None = None
    loss_scalers: list[LossScaler] = field(default_factory=list)
    allow_incoming_model_not_fp32: bool = False

    def tensors(self) -> list[Tensor]:
        return [each for scaler in self.loss_scalers for each in scaler._tensors()]


state = AmpState()
