"""From tile IR to a device's source text."""

import struct
from collections.abc import Callable

from frit._compiler import ir
from frit._compiler.cpu.emit import emit_c
from frit._compiler.gpu.boxes import MAP_ALIGNMENT, has_maps
from frit._compiler.gpu.emit import emit_gpu
from frit._compiler.passes.addresses import carry_offsets, trust_addresses
from frit._compiler.passes.contraction import contract
from frit._compiler.passes.dead_code import remove_dead_code
from frit._compiler.stored import stored
from frit._compiler.verify import verify
from frit._records import counts
from frit._runtime.device import Source, Target
from frit._toolchain import recording

Pass = Callable[[ir.Kernel], None]
FUSED_PASSES: tuple[Pass, ...] = (remove_dead_code,)
PASSES: tuple[Pass, ...] = (remove_dead_code, carry_offsets, trust_addresses, contract, remove_dead_code)
EMITTERS: dict[str, Callable[[ir.Kernel, Target], Source]] = {"c": emit_c, "cuda": emit_gpu, "hip": emit_gpu}

_FORMATS = {"bool": "?", "float32": "f", "float64": "d", "int8": "b", "int16": "h", "int32": "i", "int64": "q"}
_FORMATS |= {"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q"}


def format_of(type: ir.Type) -> str:
    return "Q" if isinstance(type, ir.Pointer) else _FORMATS[type.name]


def argument_layout(kernel: ir.Kernel) -> struct.Struct:
    """Packs Python numbers into the struct that the kernel takes."""
    fields = f"@{''.join(format_of(param.type) for param in kernel.body.params)}0Q"
    return struct.Struct(fields + "x" * (-struct.calcsize(fields) % MAP_ALIGNMENT) * has_maps(kernel))


def compile_kernel(kernel: ir.Kernel, target: Target) -> Source:
    """Uses the kernel up: passes and emitters change it in place."""
    counts.lowerings += 1
    if recording.is_on():
        recording.note("kernel", gpu=target.language != "c", ir=stored(kernel))
    for rewrite in FUSED_PASSES if kernel.fused else PASSES:
        rewrite(kernel)
        verify(kernel)
    return EMITTERS[target.language](kernel, target)
