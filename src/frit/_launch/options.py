"""The keywords of a launch that are not the kernel's parameters."""

from collections.abc import Mapping
from typing import Any, NamedTuple

# These change no result, and frit's compiler makes such choices itself.
_HINTS = frozenset({"num_ctas", "maxnreg", "launch_pdl", "waves_per_eu", "matrix_instr_nonkdim", "kpack"})
# frit has only Triton's default for these.
_FIXED = {"launch_cooperative_grid": False, "extern_libs": None, "ir_override": None}


class Options(NamedTuple):
    num_warps: int = 4
    num_stages: int = 3
    debug: bool = False
    enable_fp_fusion: bool = True


def options_of(kernel: str, given: Mapping[str, Any]) -> Options:
    chosen = {}
    for name, value in given.items():
        if name in Options._fields:
            if value is not None:
                chosen[name] = value
        elif name in _FIXED:
            if value != _FIXED[name]:
                raise NotImplementedError(f"frit cannot launch a kernel with {name}={value!r}")
        elif name not in _HINTS:
            raise KeyError(f"{name} is neither a parameter of {kernel} nor an option of a launch")
    warps, stages, debug, fusion = Options(**chosen)
    if not isinstance(warps, int) or warps < 1 or warps & warps - 1:
        raise ValueError(f"expected num_warps to be a power of two; got {warps!r}")
    if not isinstance(stages, int) or stages < 0:
        raise ValueError(f"expected num_stages to be a whole number; got {stages!r}")
    return Options(warps, max(stages, 1), bool(debug), bool(fusion))
