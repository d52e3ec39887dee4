"""The cards: a real one, the simulator, or the CPU when it has been named to stand in."""

from frit.torch._legacy import CUDA_TYPES as _TYPES
from frit.torch._submodules import on_demand as _on_demand
from frit.torch.cuda._cards import (  # noqa: F401
    current_device,
    device,
    device_count,
    get_device_capability,
    get_device_name,
    get_device_properties,
    init,
    is_available,
    is_bf16_supported,
    is_initialized,
    is_tf32_supported,
    set_device,
    synchronize,
)
from frit.torch.cuda._cards import device_of_tensor as device_of  # noqa: F401
from frit.torch.cuda.memory import *  # noqa: F403
from frit.torch.cuda.random import *  # noqa: F403
from frit.torch.cuda.streams import *  # noqa: F403

__getattr__ = _on_demand(__name__)
globals().update(_TYPES)
