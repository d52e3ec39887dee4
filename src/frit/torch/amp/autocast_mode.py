"""`autocast`, and the decorators that carry it into an `autograd.Function`."""

import warnings
from collections.abc import Callable
from copy import copy
from functools import partial, wraps
from typing import Any, Self

from frit import _dtypes as dtypes
from frit._ops.elementwise import cast
from frit._ops.nests import mapped
from frit.torch._device import device
from frit.torch._dtype import dtype, element_of
from frit.torch._functions import autocasting
from frit.torch._tensor import Tensor
from frit.torch.cuda._cards import accepts_requests

__all__ = ["autocast", "custom_bwd", "custom_fwd", "is_autocast_available"]


def _require_name(device_type: Any) -> str:
    if not isinstance(device_type, str):
        raise ValueError(f"Expected `device_type` of type `str`, got: `{type(device_type)}`")
    return device(device_type).type


def is_autocast_available(device_type: str) -> bool:
    return device(device_type).type in ("cpu", "cuda")


class autocast:
    def __init__(
        self, device_type: str, dtype: dtype | None = None, enabled: bool = True, cache_enabled: bool | None = None
    ) -> None:
        self.device = kind = _require_name(device_type)
        if kind == "meta":
            raise RuntimeError(f"User specified an unsupported autocast device_type {device_type!r}")
        self.fast_dtype = autocasting.get_autocast_dtype(kind) if dtype is None else dtype
        element = element_of(self.fast_dtype)
        if enabled and kind != "cpu" and not (kind == "cuda" and accepts_requests()):
            warnings.warn(f"There is no {kind!r} device for autocast to act on. Disabling autocast.", stacklevel=2)
            enabled = False
        if enabled and kind == "cpu" and element not in (dtypes.bfloat16, dtypes.float16):
            warnings.warn(f"CPU autocast works in bfloat16 or float16, not {dtype}. Disabling autocast.", stacklevel=2)
            enabled = False
        self._enabled = enabled
        self._cache_enabled = autocasting.is_autocast_cache_enabled() if cache_enabled is None else cache_enabled
        self._before: tuple[autocasting.Snapshot, ...] = ()

    def __enter__(self) -> Self:
        self._before += (autocasting.snapshot(),)
        autocasting.set_autocast_enabled(self.device, self._enabled)
        autocasting.set_autocast_dtype(self.device, self.fast_dtype)
        autocasting.set_autocast_cache_enabled(self._cache_enabled)
        return self

    def __exit__(self, *error: object) -> None:
        autocasting.restore(self._before[-1])
        self._before = self._before[:-1]

    def __call__(self, func: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(func)
        def call(*args: Any, **keywords: Any) -> Any:
            with copy(self):  # Another thread may be inside the same function.
                return func(*args, **keywords)

        return call


def custom_fwd(fwd: Any = None, *, device_type: str, cast_inputs: dtype | None = None) -> Any:
    """With `cast_inputs`, a call under autocast gets its floats in that dtype, and runs with autocast off."""
    kind = _require_name(device_type)
    if fwd is None:
        return partial(custom_fwd, device_type=kind, cast_inputs=cast_inputs)

    def converted(each: Any) -> Any:
        if isinstance(each, Tensor) and each.device.type == kind and each._form.dtype.working is dtypes.float32:
            return cast(each, element_of(cast_inputs))
        return each

    @wraps(fwd)
    def forward(ctx: Any, *args: Any, **keywords: Any) -> Any:
        is_on = autocasting.is_autocast_enabled(kind)
        ctx._dtype, ctx._fwd_used_autocast = autocasting.get_autocast_dtype(kind), is_on and cast_inputs is None
        if not is_on or cast_inputs is None:
            return fwd(ctx, *args, **keywords)
        with autocast(kind, enabled=False):
            return fwd(ctx, *mapped(converted, args), **mapped(converted, keywords))

    return forward


def custom_bwd(bwd: Any = None, *, device_type: str) -> Any:
    """`backward` runs under the autocast that `forward` ran under."""
    kind = _require_name(device_type)
    if bwd is None:
        return partial(custom_bwd, device_type=kind)

    @wraps(bwd)
    def backward(ctx: Any, *args: Any, **keywords: Any) -> Any:
        with autocast(kind, ctx._dtype, ctx._fwd_used_autocast):
            return bwd(ctx, *args, **keywords)

    return backward
