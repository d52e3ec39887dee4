"""A user's module without a card. Its kernels run in the simulator, on the memory of `sim` or the CPU."""

import ctypes
import re
import struct
from collections.abc import Sequence
from math import prod
from typing import Any

from frit._runtime.device import Source
from frit._runtime.devices import get_device
from frit._runtime.modules.host import host_binary, is_gcc
from frit._runtime.modules.module import SHARED_BYTES_BY_DEFAULT, Extents, Function, Module, header, missing
from frit._runtime.sim.device import SimDevice, SimKernel, text_of
from frit._toolchain.loader import NativeFunction

_DYNAMIC_SHARED = re.compile(
    r"\b(?:extern\s+(volatile\s+)?__shared__|__shared__\s+extern)\b([^;\[]*?)(\w+)\s*\[\s*\]([^;]*);"
)
_STATIC_SHARED = re.compile(r"\bstatic\s+__shared__\b|\b__shared__\s+static\b")
# This makes gcc call a function of threads.h before each access.
_CHECKING = ("-fsanitize=kernel-address", "--param=asan-instrumentation-with-call-threshold=0", "-DFRIT_CHECKED")
_LAUNCH = struct.Struct("2Q6I")  # FritLaunch


def _for_the_host(text: str) -> str:
    pointer = r"\1 \2 (*const \3)\4 = (decltype(\3))frit_dynamic_shared;"
    return _STATIC_SHARED.sub("__shared__", _DYNAMIC_SHARED.sub(pointer, text))


class _Entry(ctypes.Structure):
    """FritEntryPoint"""

    _fields_ = (
        *(("function", ctypes.c_void_p), ("caller", ctypes.c_void_p)),
        *(("count", ctypes.c_long), ("sizes", ctypes.POINTER(ctypes.c_long))),
    )


class _SimulatedFunction(Function):
    def __init__(self, module: "SimulatedModule", name: str, address: int, entry: _Entry, owner: Any) -> None:
        self._module, self.name, self._address, self._caller, self._owner = module, name, address, entry.caller, owner
        sizes = entry.sizes[: entry.count]
        self.places = [(sum(sizes[:position]), size) for position, size in enumerate(sizes)]
        self._attributes = {
            "MAX_THREADS_PER_BLOCK": 1024,
            "MAX_DYNAMIC_SHARED_SIZE_BYTES": SHARED_BYTES_BY_DEFAULT,
            "PREFERRED_SHARED_MEMORY_CARVEOUT": -1,
        }

    def _issue(self, grid: Extents, block: Extents, shared_bytes: int, packed: bytes) -> None:
        module = self._module
        launch = _LAUNCH.pack(self._address, self._caller, *grid, *block)
        kernel = SimKernel(Source(self.name, "", prod(block), shared_bytes), module.entry, 0)
        module.simulator.launch(kernel, prod(grid), launch + packed)

    def attribute(self, name: str) -> int:
        if name not in self._attributes:
            raise NotImplementedError(f"a kernel has the attribute {name.lower()} only on a card")
        return self._attributes[name]

    def set_attribute(self, name: str, value: int) -> None:
        most = self._module.simulator.target.shared_bytes if name.endswith("BYTES") else 100
        if not -1 <= value <= most:
            raise ValueError(f"expected {name.lower()} of at most {most}, got {value}")
        self._attributes[name] = value


class SimulatedModule(Module):
    def __init__(self, device: Any, text: str, options: Sequence[str], expressions: Sequence[str]) -> None:
        self.simulator: Any = device if isinstance(device, SimDevice) else get_device("sim")
        self.simulator.load([])
        # The CPU keeps no list of its buffers to check against.
        self._flags = ["-O1", *(_CHECKING if self.simulator is device and is_gcc() else ())]
        self._text, self._options, self._expressions = _for_the_host(text), options, list(expressions)
        self.entry = self._build(expressions)

    def _build(self, names: Sequence[str]) -> NativeFunction:
        entries = "".join(
            f'extern "C" const FritEntryPoint frit_entry_{number} = frit_entry_point(\n#line 1 "name"\n{name}\n);\n'
            for number, name in enumerate(names)
        )
        before = text_of("simulator.h") + header("threads.h")
        return NativeFunction(host_binary(self._text, self._options, self._flags, before, entries), "frit_entry")

    def _symbol(self, kind: str, name: str) -> int:
        try:
            address = ctypes.addressof(ctypes.c_char.in_dll(self.entry.library, name))
        except ValueError:
            raise missing(kind, name) from None
        start, end = (ctypes.c_size_t * 2).in_dll(self.entry.library, "frit_image")
        if not start <= address < end:  # It is the C library's.
            raise missing(kind, name)
        return address

    def function(self, name: str) -> Function:
        if name in self._expressions:
            entry = _Entry.in_dll(self.entry.library, f"frit_entry_{self._expressions.index(name)}")
            return _SimulatedFunction(self, name, entry.function, entry, None)
        # Only the compiler knows its parameters. The kernel itself stays this library's, which has the variables.
        address, other = self._symbol("kernel", name), self._build([name])
        return _SimulatedFunction(self, name, address, _Entry.in_dll(other.library, "frit_entry_0"), other)

    def variable(self, name: str) -> tuple[int, int]:
        address, other = self._symbol("variable", name), self._build([f"FritVariable<sizeof({name})>()"])
        size = _Entry.in_dll(other.library, "frit_entry_0").count
        self.simulator.admit(self, address, size)
        return address, size
