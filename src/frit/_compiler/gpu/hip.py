"""The HIP dialect. Its text needs no header and no device library: all comes from clang's builtins and `c_math`.

It lies in a namespace, so that its versions of CUDA's functions hide those of hipRTC's built-in header.
"""

import re
from collections.abc import Iterable

from frit._compiler.c_math import templates
from frit._compiler.gpu.dialect import Dialect, definitions_for
from frit._compiler.gpu.instructions import INLINE, two_versions
from frit._compiler.gpu.prelude import POINTERS, PORTABLE, VECTOR, plain, rounded_pair

_UPDATES = {name: f"fetch_{name.lower()}" for name in ("Add", "Max", "Min", "And", "Or", "Xor")} | {"Exch": "exchange"}
_RELAXED = "__ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT"
_ATOMICS = {
    f"atomic{name}": plain(f"T atomic{name}(T* p, T x)", f"return __hip_atomic_{builtin}(p, x, {_RELAXED});")
    for name, builtin in _UPDATES.items()
}
_ATOMICS["atomicCAS"] = plain(
    "T atomicCAS(T* p, T old, T x)",
    f"__hip_atomic_compare_exchange_strong(p, &old, x, __ATOMIC_RELAXED, {_RELAXED}); return old;",
)

# A load that all lanes share goes through the scalar cache, which no fence empties, unless LLVM sees a possible store
# before it. The fence's empty statement is one.
_START = f"""#ifndef __device__
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#endif
#ifndef __forceinline__
#define __forceinline__ inline __attribute__((always_inline))
#endif
#ifndef __align__
#define __align__(n) __attribute__((aligned(n)))
#endif
#ifndef __FP_FAST_FMA
#define __FP_FAST_FMA 1
#endif
#define __threadfence() do {{ __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); asm("" ::: "memory"); }} while (0)
#define __syncthreads() (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \\
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
namespace frit {{
#ifndef FRIT_SIM
{POINTERS}typedef _Float16 Half;
#endif
{VECTOR}"""

_DEFINITIONS = {
    **PORTABLE,
    "frit_as": "template <class T, class U> "
    + plain(
        "T frit_as(U x)", 'static_assert(sizeof(T) == sizeof x, ""); T y; __builtin_memcpy(&y, &x, sizeof y); return y;'
    ),
    "frit_f16_to_f32": two_versions(
        "float frit_f16_to_f32(unsigned short h)", "return frit_as<Half>(h);", "return ::frit_f16_to_f32(h);"
    ),
    # The empty statement keeps LLVM from doing what came before in half precision, where its division is inexact.
    "frit_f32_to_f16": two_versions(
        "unsigned short frit_f32_to_f16(float x)",
        'asm("" : "+v"(x)); return frit_as<unsigned short>((Half)x);',
        "return ::frit_f32_to_f16(x);",
    ),
    "frit_pack_halves": plain(
        "unsigned frit_pack_halves(unsigned short a, unsigned short b)", "return a | (unsigned)b << 16;"
    ),
    **{
        f"frit_pair_of_{kind}": plain(f"unsigned frit_pair_of_{kind}(float a, float b)", rounded_pair(kind))
        for kind in ("f16", "bf16")
    },
    "frit_swap_half": plain(
        "unsigned short frit_swap_half(unsigned short* p, unsigned short old, unsigned short x)",
        "return atomicCAS(p, old, x);",
    ),
    "frit_fast_exp2_f32": plain("float frit_fast_exp2_f32(float x)", "return __builtin_amdgcn_exp2f(x);"),
    "frit_fast_sqrt_f32": plain("float frit_fast_sqrt_f32(float x)", "return __builtin_amdgcn_sqrtf(x);"),
}


def _wave_definitions(lanes: int) -> dict[str, str]:
    # A vote on each bit finds the lanes with the same label. The first of them takes tickets for all.
    ticket = f"""template <int BITS> {INLINE} int frit_ticket(int* counter, int label) {{
  unsigned long long peers = ~0ull >> {64 - lanes};
  _Pragma("unroll") for (int bit = 0; bit < BITS; bit++) {{
    const unsigned long long votes = __builtin_amdgcn_ballot_w{lanes}(label >> bit & 1);
    peers &= label >> bit & 1 ? votes : ~votes;
  }}
  const unsigned long long earlier = peers & ((1ull << frit_lane()) - 1);
  int first = 0;
  if (!earlier) first = atomicAdd(frit_global<int>(counter), (int)__builtin_popcountll(peers));
  return __builtin_amdgcn_ds_bpermute(4 * __builtin_ctzll(peers), first) + __builtin_popcountll(earlier);
}}
"""
    return {
        "frit_ticket": ticket,
        "frit_lane": plain("int frit_lane()", f"return __builtin_amdgcn_workitem_id_x() & {lanes - 1};"),
        "frit_shuffle": plain(
            "unsigned frit_shuffle(unsigned word, int mask)",
            "return __builtin_amdgcn_ds_bpermute(4 * (frit_lane() ^ mask), word);",
        ),
    }


def _mathematics(name: str) -> str | None:
    """The CPU's own, except where that leaves distant arguments to the C library."""
    if not re.search(r"_f(32|64)(_ok)?$", name):
        return None
    text = templates.text_of(name)
    if re.match("frit_(sin|cos|tan)_f", name):
        text = text.replace("frit_quadrant_", "frit_any_quadrant_")
    return f"{INLINE} {text}\n"


def hip_dialect(lanes: int) -> Dialect:
    definitions = _DEFINITIONS | _wave_definitions(lanes)

    def with_prelude(kernel_text: str, instructions: Iterable[str]) -> str:
        text = "".join(instructions) + kernel_text.replace("frit_fmod_", "frit_any_fmod_")
        text = definitions_for(text, lambda name: definitions.get(name) or _mathematics(name)) + text
        atomics = "".join(f"template <class T> {each}" for name, each in _ATOMICS.items() if name in text)
        return f"{_START}{atomics}{text}}}\n"

    return Dialect(
        "const int thread = __builtin_amdgcn_workitem_id_x(), program = __builtin_amdgcn_workgroup_id_x();",
        "frit_shuffle((unsigned){word}, {mask})",
        lambda threads, resident: f"__attribute__((amdgpu_flat_work_group_size({threads}, {threads})))",
        with_prelude,
    )
