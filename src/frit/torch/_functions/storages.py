"""The storage behind a tensor."""

from typing import Any

import frit.torch as torch
from frit.torch._registry import function, method
from frit.torch._tensor import Tensor


@method()
def untyped_storage(self: Tensor) -> Any:
    return torch.UntypedStorage._behind(self)


@method()
def storage(self: Tensor) -> Any:
    return torch.TypedStorage._behind(self, self.dtype)


@function()
def is_storage(obj: Any) -> bool:
    return isinstance(obj, torch.UntypedStorage | torch.TypedStorage)
