/* The commonest names of cuda_fp16.h and cuda_bf16.h, for the host's compiler. */

typedef float16 __half, half;
typedef bfloat16 __nv_bfloat16, nv_bfloat16;

inline float __half2float(half x) { return x; }
inline half __float2half(float x) { return x; }
inline half __float2half_rn(float x) { return x; }
inline float __bfloat162float(bfloat16 x) { return x; }
inline bfloat16 __float2bfloat16(float x) { return x; }
template <class F> FritHalf<F> __hadd(FritHalf<F> x, FritHalf<F> y) { return x + y; }
template <class F> FritHalf<F> __hsub(FritHalf<F> x, FritHalf<F> y) { return x - y; }
template <class F> FritHalf<F> __hmul(FritHalf<F> x, FritHalf<F> y) { return x * y; }
template <class F> FritHalf<F> __hdiv(FritHalf<F> x, FritHalf<F> y) { return x / y; }
