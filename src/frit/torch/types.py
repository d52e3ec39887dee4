"""Names for annotations."""

from frit.torch._device import device as _device
from frit.torch._tensor import Size as Size
from frit.torch._tensor import Tensor as Tensor

Number = int | float | bool
Device = _device | str | int | None
