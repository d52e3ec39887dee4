"""PyTorch's names and manners, on frit's values."""

import importlib as _importlib
import math as _math
import os as _os
import typing as _typing

from frit.torch import _dtype, _functions, _layout, _registry
from frit.torch._device import device as device
from frit.torch._dtype import dtype as dtype
from frit.torch._tensor import Size as Size
from frit.torch._tensor import Tensor as Tensor
from frit.torch.torch_version import __version__ as __version__

e, inf, nan, pi, newaxis = _math.e, _math.inf, _math.nan, _math.pi, None

_REAL_ONE = "`frit run --redirect triton` leaves the real PyTorch in place"

# Names that are loaded on first use, each with its module.
_ELSEWHERE = {
    **dict.fromkeys(("save", "load"), "serialization"),
    **dict.fromkeys(("autocast", "GradScaler"), "amp"),
    "compile": "compiler",
    "vmap": "func",
    "OutOfMemoryError": "cuda",
    **dict.fromkeys(("is_anomaly_enabled", "is_anomaly_check_nan_enabled"), "autograd.anomaly_mode"),
    **{f"{kind}{rank}d": "nn.functional" for kind in ("conv", "conv_transpose", "max_pool") for rank in (1, 2, 3)},
    **{f"{kind}_pool1d": "nn.functional" for kind in ("avg", "adaptive_avg")},
}


def __getattr__(name: str) -> _typing.Any:
    home = "storage" if name.endswith("Storage") else _ELSEWHERE.get(name)
    if home is not None:
        return globals().setdefault(name, getattr(_importlib.import_module(f"{__name__}.{home}"), name))
    if not name.startswith("__"):
        try:
            return _importlib.import_module(f"{__name__}.{name}")
        except ModuleNotFoundError as error:
            if error.name != f"{__name__}.{name}":
                raise
    raise AttributeError(f"module 'torch' has no attribute {name!r} in frit; {_REAL_ONE}")


if "_FRIT_RANK_STAND_BY" in _os.environ:
    from frit._runtime.collectives import stand_by as _stand_by

    _stand_by.end_job_on_failure()

_registry.import_all(_functions)
globals().update(_dtype.NAMED | _layout.NAMED | _registry.NAMESPACE)  # Last: it hides `sum` and other builtins.
