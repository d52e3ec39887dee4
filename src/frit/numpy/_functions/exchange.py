"""Arrays of other libraries' memory."""

from typing import Any

from frit._graph.value import Value
from frit._ops.exchange.dlpack import CPU, imported, placed
from frit._runtime.choosing import default_device
from frit.numpy._door import Door, Foreign
from frit.numpy._registry import native
from frit.numpy._tracking import off_tape


@native(always=True)
def from_dlpack(door: Door, x: Any, /, *, device: Any = None, copy: bool | None = None) -> Any:
    door.require_device(device)
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"{type(x).__name__!r} object has no attribute '__dlpack__'")
    if isinstance(x, Value):
        if getattr(x, "requires_grad", False):
            raise BufferError("Can't export tensors that require gradient, use tensor.detach()")
        off_tape(x)
    elif door.is_numpy and not default_device().is_host and x.__dlpack_device__()[0] == CPU:
        raise Foreign("only an array of NumPy's own can share host memory")
    return placed(imported(door.cls, x, copy), default_device(), copy)
