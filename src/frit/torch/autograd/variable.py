"""`Variable`, which older programs wrap their tensors in."""

import warnings
from typing import Any

from frit.torch._tensor import Tensor


class _AnyTensor(type):
    def __instancecheck__(cls, other: Any) -> bool:
        return isinstance(other, Tensor)


class Variable(metaclass=_AnyTensor):
    def __new__(cls, data: Tensor, requires_grad: bool = False, volatile: bool = False) -> Any:
        if not isinstance(data, Tensor):
            raise TypeError(f"Variable data has to be a tensor, but got {type(data).__name__}")
        if volatile:
            warnings.warn("volatile has no effect; use `with torch.no_grad():` instead", stacklevel=2)
        return data.detach().requires_grad_(requires_grad)
