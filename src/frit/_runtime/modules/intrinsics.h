/* CUDA's keywords, vector types, bit functions and atomics, for the host's compiler. */

#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __noinline__
#define __grid_constant__
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
#define NULL 0

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
extern "C" int printf(const char*, ...);
extern "C" void* memcpy(void*, const void*, size_t);
extern "C" void* memset(void*, int, size_t);

#define FRIT_VECTORS(NAME, T) \
    struct NAME##1 { T x; }; \
    struct __align__(2 * sizeof(T)) NAME##2 { T x, y; }; \
    struct NAME##3 { T x, y, z; }; \
    struct __align__(sizeof(T) > 4 ? 16 : 4 * sizeof(T)) NAME##4 { T x, y, z, w; }; \
    inline NAME##1 make_##NAME##1(T x) { return {x}; } \
    inline NAME##2 make_##NAME##2(T x, T y) { return {x, y}; } \
    inline NAME##3 make_##NAME##3(T x, T y, T z) { return {x, y, z}; } \
    inline NAME##4 make_##NAME##4(T x, T y, T z, T w) { return {x, y, z, w}; }
FRIT_VECTORS(char, signed char) FRIT_VECTORS(uchar, unsigned char)
FRIT_VECTORS(short, short) FRIT_VECTORS(ushort, unsigned short)
FRIT_VECTORS(int, int) FRIT_VECTORS(uint, unsigned)
FRIT_VECTORS(long, long) FRIT_VECTORS(ulong, unsigned long)
FRIT_VECTORS(longlong, long long) FRIT_VECTORS(ulonglong, unsigned long long)
FRIT_VECTORS(float, float) FRIT_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

/* Bits */

#define FRIT_BITCAST(NAME, FROM, TO) inline TO NAME(FROM value) { return __builtin_bit_cast(TO, value); }
FRIT_BITCAST(__float_as_int, float, int) FRIT_BITCAST(__int_as_float, int, float)
FRIT_BITCAST(__float_as_uint, float, unsigned) FRIT_BITCAST(__uint_as_float, unsigned, float)
FRIT_BITCAST(__double_as_longlong, double, long long) FRIT_BITCAST(__longlong_as_double, long long, double)

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (__uint128_t)a * b >> 64; }
inline unsigned __brev(unsigned x) {
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; bit++) reversed |= (x >> bit & 1) << (31 - bit);
    return reversed;
}

/* Memory. The CPU runs an elementwise kernel on several threads, so these are real atomics. */

template <class T> T __ldg(const T* pointer) { return *pointer; }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_block() {}

template <class T> struct FritSame { typedef T type; };

#define FRIT_ATOMIC(NAME, RESULT, ...) \
    template <class T> T NAME(T* pointer, ##__VA_ARGS__, typename FritSame<T>::type value) { \
        T old = *pointer, wanted; \
        do wanted = RESULT; \
        while (!__atomic_compare_exchange(pointer, &old, &wanted, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
        return old; \
    }
FRIT_ATOMIC(atomicAdd, old + value) FRIT_ATOMIC(atomicSub, old - value) FRIT_ATOMIC(atomicExch, value)
FRIT_ATOMIC(atomicMax, old < value ? value : old) FRIT_ATOMIC(atomicMin, value < old ? value : old)
FRIT_ATOMIC(atomicAnd, old & value) FRIT_ATOMIC(atomicOr, old | value) FRIT_ATOMIC(atomicXor, old ^ value)
FRIT_ATOMIC(atomicInc, old >= value ? 0 : old + 1) FRIT_ATOMIC(atomicDec, !old || old > value ? value : old - 1)
FRIT_ATOMIC(atomicCAS, old == expected ? value : old, typename FritSame<T>::type expected)
