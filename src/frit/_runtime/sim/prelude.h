/* The part of CUDA C++ that frit emits, for a host compiler. It includes no header, to keep compiles short. */

static FritSimulator* frit_simulator;

#define threadIdx (static_cast<const FritIndex&>(frit_simulator->thread))
#define blockIdx (static_cast<const FritIndex&>(frit_simulator->block))
#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))

/* Barriers and shuffles */

inline void __syncthreads(int line = __builtin_LINE()) { frit_simulator->barrier(line); }

inline unsigned __shfl_sync(unsigned mask, unsigned value, int lane) {
    return frit_simulator->shuffle(mask, value, lane & 31);
}

inline unsigned __shfl_xor_sync(unsigned mask, unsigned value, int lane_mask) {
    return __shfl_sync(mask, value, threadIdx.x ^ lane_mask);
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
    unsigned votes = (unsigned)vote << (threadIdx.x & 31);
    for (int lanes = 1; lanes < 32; lanes *= 2) votes |= __shfl_xor_sync(mask, votes, lanes);
    return votes;
}

/* A card would move other types whole, while a conversion here would change them silently. */
template <class T> void __shfl_sync(unsigned, T, int) = delete;
template <class T> void __shfl_xor_sync(unsigned, T, int) = delete;

/* Memory. A failed check does not return. */

inline unsigned char* frit_shared() { return frit_simulator->shared; }

template <class T> T* frit_global(const void* pointer) {
    frit_simulator->check_global(pointer, sizeof(T), alignof(T));
    return (T*)pointer;
}

template <class T> T* frit_local(void* pointer) {
    frit_simulator->check_shared(pointer, sizeof(T), alignof(T));
    return (T*)pointer;
}

/* Atomics. Only one thread runs at a time. */

#define FRIT_ATOMIC(NAME, T, RESULT) \
    inline T NAME(T* pointer, T value) { \
        T old = *pointer; \
        *pointer = RESULT; \
        return old; \
    }
#define FRIT_ORDERED_ATOMICS(T) \
    FRIT_ATOMIC(atomicMax, T, old < value ? value : old) \
    FRIT_ATOMIC(atomicMin, T, value < old ? value : old)
#define FRIT_UNSIGNED_ATOMICS(T) \
    FRIT_ORDERED_ATOMICS(T) \
    FRIT_ATOMIC(atomicAdd, T, old + value) \
    FRIT_ATOMIC(atomicAnd, T, old & value) \
    FRIT_ATOMIC(atomicOr, T, old | value) \
    FRIT_ATOMIC(atomicXor, T, old ^ value) \
    FRIT_ATOMIC(atomicExch, T, value)
FRIT_ORDERED_ATOMICS(int)
FRIT_ORDERED_ATOMICS(long long)
FRIT_UNSIGNED_ATOMICS(unsigned)
FRIT_UNSIGNED_ATOMICS(unsigned long long)
FRIT_ATOMIC(atomicAdd, int, (unsigned)old + value)
FRIT_ATOMIC(atomicAdd, float, old + value)
FRIT_ATOMIC(atomicAdd, double, old + value)

template <class T> T atomicCAS(T* pointer, T expected, T value) {
    T old = *pointer;
    if (old == expected) *pointer = value;
    return old;
}

inline void __threadfence() {}

/* Bits */

#define __popc __builtin_popcount
#define __ffs __builtin_ffs

#define FRIT_BITCAST(NAME, FROM, TO) \
    inline TO NAME(FROM value) { \
        TO result; \
        __builtin_memcpy(&result, &value, sizeof result); \
        return result; \
    }
FRIT_BITCAST(__float_as_uint, float, unsigned)
FRIT_BITCAST(__uint_as_float, unsigned, float)
FRIT_BITCAST(__double_as_longlong, double, long long)
FRIT_BITCAST(__longlong_as_double, long long, double)

/* Mathematics, from the C library */

#define FRIT_UNARY(NAME) \
    extern "C" float NAME##f(float); \
    extern "C" double NAME(double);
#define FRIT_BINARY(NAME) \
    extern "C" float NAME##f(float, float); \
    extern "C" double NAME(double, double);
FRIT_UNARY(sqrt) FRIT_UNARY(cbrt) FRIT_UNARY(fabs)
FRIT_UNARY(floor) FRIT_UNARY(ceil) FRIT_UNARY(trunc) FRIT_UNARY(rint)
FRIT_UNARY(exp) FRIT_UNARY(exp2) FRIT_UNARY(expm1)
FRIT_UNARY(log) FRIT_UNARY(log2) FRIT_UNARY(log10) FRIT_UNARY(log1p)
FRIT_UNARY(sin) FRIT_UNARY(cos) FRIT_UNARY(tan) FRIT_UNARY(asin) FRIT_UNARY(acos) FRIT_UNARY(atan)
FRIT_UNARY(sinh) FRIT_UNARY(cosh) FRIT_UNARY(tanh) FRIT_UNARY(asinh) FRIT_UNARY(acosh) FRIT_UNARY(atanh)
FRIT_BINARY(pow) FRIT_BINARY(atan2) FRIT_BINARY(hypot) FRIT_BINARY(fmod) FRIT_BINARY(copysign) FRIT_BINARY(nextafter)
FRIT_UNARY(erf) FRIT_BINARY(fmax) FRIT_BINARY(fmin)
extern "C" float fmaf(float, float, float);
extern "C" double fma(double, double, double);
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return (float)rsqrt(x); }

/* float16. As on a card, every NaN comes out as the same one. */

inline float frit_f16_to_f32(unsigned short half) {
    unsigned sign = (half & 0x8000u) << 16, size = half & 0x7fffu;
    if (size > 0x7c00) return __uint_as_float(0x7fffffff);
    if (size == 0x7c00) return __uint_as_float(sign | 0x7f800000);
    return __uint_as_float(sign | size << 13) * 0x1p112f; /* The product corrects the exponent's bias. */
}

inline unsigned short frit_f32_to_f16(float value) {
    unsigned bits = __float_as_uint(value), sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff;
    if (size > 0x7f800000) return 0x7fff;
    if (size >= 0x47800000) return sign | 0x7c00;
    if (size < 0x38800000) return sign | (unsigned)rintf(__uint_as_float(size) * 0x1p24f); /* subnormal */
    return sign | (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
}

/* The way in. The text that follows the kernel calls these with it. */

template <class Arguments> void frit_call(void (*kernel)(Arguments), FritSimulator* simulator, const void* packed) {
    frit_simulator = simulator;
    kernel(*(const Arguments*)packed);
}

/* The struct's padding at the end need not be sent. */
template <class Arguments> constexpr unsigned long frit_least_bytes(void (*)(Arguments)) {
    return sizeof(Arguments) - alignof(Arguments) + !__is_empty(Arguments);
}
