"""The definitions that emitted CUDA relies on. The simulator brings its own version of those in `_CARD`."""

import re

from frit._compiler import c_syntax, ir

_INLINE = "static __device__ __forceinline__"

_CARD = f"""#ifndef FRIT_SIM
extern __shared__ __align__(16) unsigned char frit_shared_memory[];
{_INLINE} unsigned char* frit_shared() {{ return frit_shared_memory; }}
template <class T> {_INLINE} T* frit_global(const void* p) {{ return (T*)p; }}
template <class T> {_INLINE} T* frit_local(void* p) {{ return (T*)p; }}
{_INLINE} float frit_f16_to_f32(unsigned short h) {{
  float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h)); return x;
}}
{_INLINE} unsigned short frit_f32_to_f16(float x) {{
  unsigned short h; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h;
}}
#endif
template <class T, int N> struct __align__(sizeof(T) * N) Vector {{ T at[N]; }};
"""

_OWN = {
    "frit_bits_f32": "unsigned frit_bits_f32(float x) { return __float_as_uint(x); }",
    "frit_from_bits_f32": "float frit_from_bits_f32(unsigned u) { return __uint_as_float(u); }",
    "frit_bits_f64": "unsigned long long frit_bits_f64(double x) { return __double_as_longlong(x); }",
    "frit_from_bits_f64": "double frit_from_bits_f64(unsigned long long u) { return __longlong_as_double(u); }",
    # CUDA's own is off by an ulp, and so overflows, at the largest numbers.
    **{
        f"frit_hypot_f{bits}": f"""{real} frit_hypot_f{bits}({real} x, {real} y) {{
  x = fabs{f}(x), y = fabs{f}(y);
  return y < x * 1e-9{f} ? x : x < y * 1e-9{f} ? y : hypot{f}(x, y);
}}"""
        for bits, real, f in ((32, "float", "f"), (64, "double", ""))
    },
}


def _library_name(match: re.Match[str]) -> str:
    return match[1] + ("f" if match[2] == "32" else "") if match[1] in ir.MATH and match[0] not in _OWN else match[0]


def with_prelude(kernel_text: str) -> str:
    kernel_text = re.sub(r"\bfrit_([a-z0-9]+)_f(32|64)\b", _library_name, kernel_text)
    helpers = c_syntax.helpers_for(kernel_text, _INLINE)
    wanted = c_syntax.called(helpers + kernel_text)
    own = "".join(f"{_INLINE} {text}\n" for name, text in _OWN.items() if name in wanted)
    return _CARD + own + helpers + kernel_text
