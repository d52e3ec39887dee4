"""The CUDA dialect. The simulator has its own version of the definitions in `_CARD`."""

import re
from collections.abc import Iterable

from frit._compiler import ir
from frit._compiler.gpu.dialect import Dialect, definitions_for
from frit._compiler.gpu.instructions import INLINE, two_versions
from frit._compiler.gpu.prelude import POINTERS, PORTABLE, VECTOR, plain, rounded_pair

_CARD = f"""#ifndef FRIT_SIM
{POINTERS}{INLINE} float frit_f16_to_f32(unsigned short h) {{
  float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h)); return x;
}}
{INLINE} unsigned short frit_f32_to_f16(float x) {{
  unsigned short h; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h;
}}
#endif
{VECTOR}"""


def _approximate(name: str, instruction: str, exact: str, operands: str = "x") -> str:
    places = ", ".join(f"%{n}" for n in range(len(operands) + 1))
    inputs = ", ".join(f'"f"({operand})' for operand in operands)
    signature = f"float frit_fast_{name}_f32({', '.join(f'float {operand}' for operand in operands)})"
    return two_versions(
        signature, f'float r; asm("{instruction} {places};" : "=f"(r) : {inputs}); return r;', f"return {exact};"
    )


def _ordering(signature: str, instruction: str, operands: str = "") -> str:
    """The simulator does everything at once, so it has nothing to wait for."""
    return two_versions(f"void {signature}", f'asm volatile("{instruction};" :: {operands} : "memory");', "")


def _fetch(nbytes: int) -> str:
    instruction = f"cp.async.{'cg' if nbytes == 16 else 'ca'}.shared.global [%0], [%1], {nbytes}, %2;"
    operands = f'"r"(frit_shared_address(at)), "l"(from), "r"(wanted ? {nbytes} : 0)'
    card = f'asm volatile("{instruction}" :: {operands} : "memory");'
    vector = f"Vector<unsigned, {nbytes // 4}>"
    simulated = f"*frit_local<{vector}>(frit_shared() + at) = wanted ? *frit_global<{vector}>(from) : {vector}{{}};"
    return two_versions(f"void frit_fetch_{nbytes}(int at, const void* from, bool wanted)", card, simulated)


def _pair(kind: str) -> str:
    return f"""{INLINE} unsigned frit_pair_of_{kind}(float a, float b) {{
#if __CUDA_ARCH__ >= 800
  unsigned r; asm("cvt.rn.{kind}x2.f32 %0, %2, %1;" : "=r"(r) : "f"(a), "f"(b)); return r;
#else
  {rounded_pair(kind)}
#endif
}}
"""


# CUDA's own is off by an ulp, and so overflows, at the largest numbers.
def _hypot(bits: int, real: str, f: str) -> str:
    body = f"x = fabs{f}(x), y = fabs{f}(y); return y < x * 1e-9{f} ? x : x < y * 1e-9{f} ? y : hypot{f}(x, y);"
    return plain(f"{real} frit_hypot_f{bits}({real} x, {real} y)", body)


# A vote on each bit finds the lanes with the same label. The first of them takes tickets for all.
_TICKET = f"""template <int BITS> {INLINE} int frit_ticket(int* counter, int label) {{
  unsigned peers = 0xffffffffu;
  _Pragma("unroll") for (int bit = 0; bit < BITS; bit++) peers &= frit_agreeing(label, 1 << bit);
  const unsigned earlier = peers & ((1u << (threadIdx.x & 31)) - 1);
  unsigned first = 0;
  if (!earlier) first = atomicAdd(frit_global<int>(counter), __popc(peers));
  return __shfl_sync(0xffffffffu, first, __ffs(peers) - 1) + __popc(earlier);
}}
"""
_AGREEING = two_versions(
    "unsigned frit_agreeing(int label, int bit)",
    'unsigned r; asm volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0; '
    'vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }" : "=r"(r) : "r"(label), "r"(bit)); return r;',
    "return __ballot_sync(0xffffffffu, label & bit) ^ (label & bit ? 0 : 0xffffffffu);",
)

_DEFINITIONS = {
    **PORTABLE,
    "frit_ticket": _TICKET,
    "frit_agreeing": _AGREEING,
    "frit_bits_f32": plain("unsigned frit_bits_f32(float x)", "return __float_as_uint(x);"),
    "frit_from_bits_f32": plain("float frit_from_bits_f32(unsigned u)", "return __uint_as_float(u);"),
    "frit_bits_f64": plain("unsigned long long frit_bits_f64(double x)", "return __double_as_longlong(x);"),
    "frit_from_bits_f64": plain("double frit_from_bits_f64(unsigned long long u)", "return __longlong_as_double(u);"),
    "frit_hypot_f32": _hypot(32, "float", "f"),
    "frit_hypot_f64": _hypot(64, "double", ""),
    "frit_fast_exp2_f32": _approximate("exp2", "ex2.approx.ftz.f32", "exp2f(x)"),
    "frit_fast_sqrt_f32": _approximate("sqrt", "sqrt.approx.ftz.f32", "sqrtf(x)"),
    "frit_fast_div_f32": _approximate("div", "div.full.f32", "x / y", "xy"),
    "frit_swap_half": two_versions(
        "unsigned short frit_swap_half(unsigned short* p, unsigned short old, unsigned short x)",
        'asm volatile("atom.cas.b16 %0, [%1], %0, %2;" : "+h"(old) : "l"(p), "h"(x) : "memory"); return old;',
        "return atomicCAS(p, old, x);",
    ),
    "frit_pack_halves": two_versions(
        "unsigned frit_pack_halves(unsigned short a, unsigned short b)",
        'unsigned r; asm("mov.b32 %0, {%1, %2};" : "=r"(r) : "h"(a), "h"(b)); return r;',
        "return a | (unsigned)b << 16;",
    ),
    "frit_pair_of_f16": _pair("f16"),
    "frit_pair_of_bf16": _pair("bf16"),
    "frit_shared_address": two_versions(
        "unsigned frit_shared_address(int at)",
        "return (unsigned)__cvta_generic_to_shared(frit_shared()) + at;",
        "return at;",
    ),
    # A shuffle tells the compiler that all lanes agree, so that the value can live in a uniform register.
    "frit_uniform": plain("int frit_uniform(int x)", "return __shfl_sync(0xffffffffu, (unsigned)x, 0);"),
    "frit_descriptor": plain(
        "unsigned long long frit_descriptor(int at, unsigned long long fields)",
        "return fields | (frit_shared_address(at) & 0x3ffff) >> 4;",
    ),
    **{f"frit_fetch_{nbytes}": _fetch(nbytes) for nbytes in (4, 8, 16)},
    "frit_fetch_commit": _ordering("frit_fetch_commit()", "cp.async.commit_group"),
    "frit_fetch_wait": "template <int N> " + _ordering("frit_fetch_wait()", "cp.async.wait_group %0", '"n"(N)'),
    "frit_proxy_fence": _ordering("frit_proxy_fence()", "fence.proxy.async.shared::cta"),
    "frit_wgmma_fence": _ordering("frit_wgmma_fence()", "wgmma.fence.sync.aligned"),
    "frit_wgmma_commit": _ordering("frit_wgmma_commit()", "wgmma.commit_group.sync.aligned"),
    "frit_wgmma_wait": "template <int N> "
    + _ordering("frit_wgmma_wait()", "wgmma.wait_group.sync.aligned %0", '"n"(N)'),
    "frit_pin": "".join(
        two_versions(f"void frit_pin({kind}& x)", f'asm volatile("" : "+{letter}"(x) :: "memory");', "")
        for kind, letter in (("float", "f"), ("int", "r"))
    ),
}
# From sm_80 a card rounds to bfloat16 itself.
_DEFINITIONS["frit_f32_to_bf16"] = f"""#if __CUDA_ARCH__ >= 800
{INLINE} unsigned short frit_f32_to_bf16(float x) {{
  unsigned short h; asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h;
}}
#else
{_DEFINITIONS["frit_f32_to_bf16"]}#endif
"""


def _library_name(match: re.Match[str]) -> str:
    is_cudas = match[1] in ir.MATH and match[0] not in _DEFINITIONS
    return match[1] + ("f" if match[2] == "32" else "") if is_cudas else match[0]


def _with_prelude(kernel_text: str, instructions: Iterable[str]) -> str:
    text = "".join(instructions) + re.sub(r"\bfrit_([a-z0-9]+)_f(32|64)\b", _library_name, kernel_text)
    return _CARD + definitions_for(text, _DEFINITIONS.get) + text


CUDA = Dialect(
    "const int thread = threadIdx.x, program = blockIdx.x;",
    "__shfl_xor_sync(0xffffffffu, (unsigned){word}, {mask})",
    lambda threads, resident: (
        f"__launch_bounds__({threads}, {resident})" if resident else f"__launch_bounds__({threads})"
    ),
    _with_prelude,
)
