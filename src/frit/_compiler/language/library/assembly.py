"""Inline PTX. Kernels must also run where there is no PTX, so frit takes only single instructions that it knows."""

import re
from collections.abc import Callable
from typing import Any

from frit._compiler.language import types
from frit._compiler.language.library import math
from frit._compiler.language.library.elementwise import cast
from frit._compiler.language.library.libdevice import FUNCTIONS
from frit._compiler.language.tensor import tensor, to_tensor


def _to_tf32(x: tensor) -> tensor:
    """Rounds to 10 bits of mantissa, with ties away from zero."""
    return cast((cast(x, types.uint32, bitcast=True) + 0x1000) & 0xFFFFE000, types.float32, bitcast=True)


_INSTRUCTIONS: dict[str, Callable[..., tensor]] = {
    "tanh.approx.f32": FUNCTIONS["tanh"],
    "ex2.approx.f32": math.exp2,
    "lg2.approx.f32": math.log2,
    "sin.approx.f32": math.sin,
    "cos.approx.f32": math.cos,
    "sqrt.approx.f32": math.sqrt,
    "rsqrt.approx.f32": math.rsqrt,
    "rcp.approx.f32": lambda x: 1 / x,
    "div.approx.f32": math.fdiv,
    "div.full.f32": math.fdiv,
    **dict.fromkeys(("mov.f32", "mov.b32"), lambda x: x),
    "cvt.rna.tf32.f32": _to_tf32,
}


def inline_asm_elementwise(asm: str, constraints: str, args: Any, dtype: Any, is_pure: bool, pack: int) -> Any:
    match = re.fullmatch(r"[\s{]*([\w.]+)\s+\$0((?:\s*,\s*\$\d+)+)\s*;[\s}]*", asm)
    function = _INSTRUCTIONS.get(match[1].replace(".ftz", "")) if match else None
    if match is None or function is None or pack != 1:
        raise NotImplementedError(
            f"frit's inline_asm_elementwise takes pack=1 and a single instruction, one of {', '.join(_INSTRUCTIONS)}; "
            f"got {asm.strip()!r} with pack={pack}"
        )
    operands = [to_tensor(arg) for arg in args]
    results = dtype if isinstance(dtype, tuple) else (dtype,)
    places = [int(number) - 1 for number in re.findall(r"\d+", match[2])]
    if (
        len(results) != 1
        or len(constraints.split(",")) != 1 + len(operands)
        or not set(places) <= set(range(len(operands)))
    ):
        raise ValueError(f"{match[1]} expected one result, and a constraint and an argument for each operand")
    result = cast(function(*(cast(operands[i], types.float32, bitcast=True) for i in places)), results[0], bitcast=True)
    return (result,) if isinstance(dtype, tuple) else result
