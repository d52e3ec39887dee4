/* CUDA's mathematical functions, for the host's compiler. Most are the C library's. */

#define CUDART_PI 3.14159265358979323846
#define CUDART_PI_F 3.14159265358979323846f
#define CUDART_INF __builtin_inf()
#define CUDART_INF_F __builtin_inff()
#define CUDART_NAN __builtin_nan("")
#define CUDART_NAN_F __builtin_nanf("")

/* Arguments of other types are worked in double, or in float if their sum is one. */
template <class T> struct FritReal {};
template <> struct FritReal<float> { typedef float type; };
#define FRIT_WIDENED(T) template <> struct FritReal<T> { typedef double type; };
FRIT_WIDENED(double) FRIT_WIDENED(int) FRIT_WIDENED(unsigned) FRIT_WIDENED(long) FRIT_WIDENED(unsigned long)
FRIT_WIDENED(long long) FRIT_WIDENED(unsigned long long)
template <class A, class B = A> using FritSum = decltype(*(A*)0 + *(B*)0);
template <class A, class B = A> using FritCommon = typename FritReal<FritSum<A, B>>::type;

#define FRIT_OVERLOADS(NAME) \
    inline float NAME(float x) { return NAME##f(x); } \
    template <class A> FritCommon<A> NAME(A x) { return NAME(FritCommon<A>(x)); }
#define FRIT_UNARY(NAME) \
    extern "C" float NAME##f(float); \
    extern "C" double NAME(double); \
    FRIT_OVERLOADS(NAME)
#define FRIT_BINARY(NAME) \
    extern "C" float NAME##f(float, float); \
    extern "C" double NAME(double, double); \
    inline float NAME(float x, float y) { return NAME##f(x, y); } \
    template <class A, class B, class R = FritCommon<A, B>> R NAME(A x, B y) { return NAME(R(x), R(y)); }
#define FRIT_DERIVED(NAME, VALUE) \
    inline double NAME(double x) { return VALUE; } \
    inline float NAME##f(float x) { return NAME(double(x)); } \
    FRIT_OVERLOADS(NAME)

FRIT_UNARY(sqrt) FRIT_UNARY(cbrt) FRIT_UNARY(fabs) FRIT_UNARY(erf) FRIT_UNARY(erfc)
FRIT_UNARY(lgamma) FRIT_UNARY(tgamma)
FRIT_UNARY(floor) FRIT_UNARY(ceil) FRIT_UNARY(trunc) FRIT_UNARY(rint) FRIT_UNARY(round) FRIT_UNARY(nearbyint)
FRIT_UNARY(exp) FRIT_UNARY(exp2) FRIT_UNARY(expm1) FRIT_UNARY(log) FRIT_UNARY(log2) FRIT_UNARY(log10) FRIT_UNARY(log1p)
FRIT_UNARY(sin) FRIT_UNARY(cos) FRIT_UNARY(tan) FRIT_UNARY(asin) FRIT_UNARY(acos) FRIT_UNARY(atan)
FRIT_UNARY(sinh) FRIT_UNARY(cosh) FRIT_UNARY(tanh) FRIT_UNARY(asinh) FRIT_UNARY(acosh) FRIT_UNARY(atanh)
FRIT_BINARY(pow) FRIT_BINARY(atan2) FRIT_BINARY(hypot) FRIT_BINARY(fmod) FRIT_BINARY(remainder) FRIT_BINARY(fdim)
FRIT_BINARY(copysign) FRIT_BINARY(nextafter) FRIT_BINARY(fmax) FRIT_BINARY(fmin)

extern "C" {
float fmaf(float, float, float), ldexpf(float, int), frexpf(float, int*), modff(float, float*);
double fma(double, double, double), ldexp(double, int), frexp(double, int*), modf(double, double*);
double j0(double), j1(double), y0(double), y1(double), jn(int, double), yn(int, double);
long lrint(double), lrintf(float), lround(double), lroundf(float);
}
inline float fma(float x, float y, float z) { return fmaf(x, y, z); }

/* A rational guess at the normal quantile, then Halley's steps. */
inline double frit_erfcinv(double y) {
    if (y > 1) return -frit_erfcinv(2 - y);
    if (y == 0) return CUDART_INF;
    double t = sqrt(-2 * log(y / 2)), x = (t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t))) / sqrt(2.0);
    for (int turn = 0; turn < 3; turn++) {
        double step = (y - erfc(x)) * (sqrt(CUDART_PI) / 2) / exp(-x * x);
        x -= step / (1 + x * step);
    }
    return x;
}

/* Near 0, where 1 - y loses digits, one of Newton's steps brings them back. */
inline double frit_erfinv(double y) {
    double x = copysign(frit_erfcinv(1 - fabs(y)), y);
    if (fabs(y) < 1e-9) x = 0;
    return fabs(y) < 0.5 ? x - (erf(x) - y) * (sqrt(CUDART_PI) / 2) * exp(x * x) : x;
}

inline double frit_erfcx(double x) {
    if (x < 4) return exp(x * x) * erfc(x);
    double fraction = x;
    for (int term = 40; term; term--) fraction = x + term / 2.0 / fraction;
    return 1 / (sqrt(CUDART_PI) * fraction);
}

inline double frit_sinpi(double x) { return sin((x - rint(x)) * CUDART_PI) * (fmod(rint(x), 2.0) ? -1 : 1); }

FRIT_DERIVED(rsqrt, 1 / sqrt(x)) FRIT_DERIVED(rcbrt, 1 / cbrt(x)) FRIT_DERIVED(exp10, pow(10.0, x))
FRIT_DERIVED(sinpi, frit_sinpi(x)) FRIT_DERIVED(cospi, frit_sinpi(0.5 - fmod(fabs(x), 2.0)))
FRIT_DERIVED(erfcinv, frit_erfcinv(x)) FRIT_DERIVED(erfinv, frit_erfinv(x)) FRIT_DERIVED(erfcx, frit_erfcx(x))
FRIT_DERIVED(normcdf, erfc(-x / sqrt(2.0)) / 2) FRIT_DERIVED(normcdfinv, -sqrt(2.0) * frit_erfcinv(2 * x))

#define FRIT_SINCOS(NAME, T) inline void NAME(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); }
FRIT_SINCOS(sincos, double) FRIT_SINCOS(sincos, float) FRIT_SINCOS(sincosf, float) FRIT_SINCOS(__sincosf, float)

template <class A, class R = FritCommon<A>> bool isnan(A x) { return __builtin_isnan(R(x)); }
template <class A, class R = FritCommon<A>> bool isinf(A x) { return __builtin_isinf(R(x)); }
template <class A, class R = FritCommon<A>> bool isfinite(A x) { return __builtin_isfinite(R(x)); }
template <class A, class R = FritCommon<A>> bool signbit(A x) { return __builtin_signbit(R(x)); }
template <class A, class = FritCommon<A>> FritSum<A> abs(A x) { return x <= 0 ? 0 - x : +x; }
inline long labs(long x) { return abs(x); }
inline long long llabs(long long x) { return abs(x); }

/* As on a card, a number wins over NaN. */
template <class A, class B, class = FritCommon<A, B>, class R = FritSum<A, B>> R min(A x, B y) {
    return R(y) < R(x) || x != x ? R(y) : R(x);
}
template <class A, class B, class = FritCommon<A, B>, class R = FritSum<A, B>> R max(A x, B y) {
    return R(y) > R(x) || x != x ? R(y) : R(x);
}

/* The quick forms are the exact ones here. */
#define FRIT_QUICK(NAME) inline float __##NAME(float x) { return NAME(x); }
FRIT_QUICK(expf) FRIT_QUICK(exp10f) FRIT_QUICK(logf) FRIT_QUICK(log2f) FRIT_QUICK(log10f)
FRIT_QUICK(sinf) FRIT_QUICK(cosf) FRIT_QUICK(tanf)
#define FRIT_OPERATOR(NAME, OPERATOR) \
    inline float __f##NAME##_rn(float x, float y) { return x OPERATOR y; } \
    inline double __d##NAME##_rn(double x, double y) { return x OPERATOR y; }
FRIT_OPERATOR(add, +) FRIT_OPERATOR(sub, -) FRIT_OPERATOR(mul, *) FRIT_OPERATOR(div, /)
inline float __powf(float x, float y) { return powf(x, y); }
inline float __fdividef(float x, float y) { return x / y; }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __saturatef(float x) { return min(max(x, 0.0f), 1.0f); }
inline int __float2int_rn(float x) { return (int)rintf(x); }
inline int __float2int_rd(float x) { return (int)floorf(x); }
inline int __float2int_rz(float x) { return (int)x; }
