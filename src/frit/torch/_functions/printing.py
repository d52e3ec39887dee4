"""`repr`, `format`, and the options that they follow."""

import math
from typing import Any

from frit.torch._printing import Options, described, options
from frit.torch._registry import function, method
from frit.torch._tensor import Tensor

_PROFILES = {"default": Options(), "short": Options(precision=2, edgeitems=2), "full": Options(threshold=math.inf)}


@function()
def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    if profile in _PROFILES:
        vars(options).update(vars(_PROFILES[profile]))
    given = {"precision": precision, "threshold": threshold, "edgeitems": edgeitems, "linewidth": linewidth}
    vars(options).update({name: value for name, value in given.items() if value is not None}, sci_mode=sci_mode)


@method()
def __repr__(self: Tensor) -> str:
    from frit.torch.nn.parameter import Parameter

    is_plain = type(self) is Tensor or isinstance(self, Parameter)
    return described(self, "tensor" if is_plain else type(self).__name__)


@method()
def __format__(self: Tensor, format_spec: str) -> Any:
    if type(self) is Tensor and not self._form.shape:
        return format(self.item(), format_spec)
    return object.__format__(self, format_spec)
