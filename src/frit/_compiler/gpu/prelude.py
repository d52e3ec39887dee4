"""The definitions that CUDA and HIP share."""

from frit._compiler import c_syntax
from frit._compiler.gpu.instructions import INLINE

POINTERS = f"""extern __shared__ __align__(1024) unsigned char frit_shared_memory[];
{INLINE} unsigned char* frit_shared() {{ return frit_shared_memory; }}
template <class T> {INLINE} T* frit_global(const void* p) {{ return (T*)p; }}
template <class T> {INLINE} T* frit_local(void* p) {{ return (T*)p; }}
"""
VECTOR = "template <class T, int N> struct __align__(sizeof(T) * N) Vector { T at[N]; };\n"


def plain(signature: str, body: str) -> str:
    return f"{INLINE} {signature} {{ {body} }}\n"


def _half_atomic(kind: str) -> str:
    return f"""{INLINE} unsigned short frit_atomic_add_{kind}(unsigned short* p, unsigned short x) {{
  unsigned short old, seen = *frit_global<unsigned short>(p);
  do old = seen, seen = frit_swap_half(p, old, frit_f32_to_{kind}(frit_{kind}_to_f32(old) + frit_{kind}_to_f32(x)));
  while (seen != old);
  return old;
}}
"""


def rounded_pair(kind: str) -> str:
    return f"return frit_f32_to_{kind}(a) | (unsigned)frit_f32_to_{kind}(b) << 16;"


PORTABLE = {
    **{name: f"{INLINE} {text}\n" for name, text in c_syntax.HELPERS.items()},
    "frit_fast_exp_f32": plain("float frit_fast_exp_f32(float x)", "return frit_fast_exp2_f32(x * 1.44269504f);"),
    "frit_from_e5m2": plain("float frit_from_e5m2(unsigned char u)", "return frit_f16_to_f32(u << 8);"),
    "frit_from_e4m3": plain(
        "float frit_from_e4m3(unsigned char u)",
        "return frit_f16_to_f32((u & 127) == 127 ? 0x7fff : (u & 128) << 8 | (u & 127) << 7) * 256;",
    ),
    "frit_atomic_add_f16": _half_atomic("f16"),
    "frit_atomic_add_bf16": _half_atomic("bf16"),
    "frit_pack_bytes": plain(
        "unsigned frit_pack_bytes(unsigned char a, unsigned char b, unsigned char c, unsigned char d)",
        "return a | b << 8 | c << 16 | (unsigned)d << 24;",
    ),
}
