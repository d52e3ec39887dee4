/* The 16-bit floats, which convert to float for all arithmetic. */

struct FritBinary16 {
    __device__ static float widened(unsigned short bits) {
#ifdef __CUDA_ARCH__
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
#else
        unsigned sign = (bits & 0x8000u) << 16, size = bits & 0x7fffu;
        return size >= 0x7c00 ? __uint_as_float(sign | 0x7f800000 | size << 13)
                              : __uint_as_float(sign | size << 13) * 0x1p112f;
#endif
    }

    __device__ static unsigned short narrowed(float value) {
#ifdef __CUDA_ARCH__
        unsigned short bits;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
        return bits;
#else
        unsigned sign = __float_as_uint(value) >> 16 & 0x8000, size = __float_as_uint(value) & 0x7fffffff;
        if (size >= 0x47800000) return size > 0x7f800000 ? 0x7fff : sign | 0x7c00;
        if (size < 0x38800000) return sign | (unsigned)rintf(__uint_as_float(size) * 0x1p24f);
        return sign | (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
#endif
    }
};

struct FritBrain16 {
    __device__ static float widened(unsigned short bits) { return __uint_as_float((unsigned)bits << 16); }

    __device__ static unsigned short narrowed(float value) {
        unsigned bits = __float_as_uint(value);
        return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
};

template <class Format> struct FritHalf {
    unsigned short bits;

    FritHalf() = default;
    __device__ FritHalf(float value) : bits(Format::narrowed(value)) {}
    __device__ operator float() const { return Format::widened(bits); }
    __device__ FritHalf& operator+=(float other) { return *this = *this + other; }
    __device__ FritHalf& operator-=(float other) { return *this = *this - other; }
    __device__ FritHalf& operator*=(float other) { return *this = *this * other; }
    __device__ FritHalf& operator/=(float other) { return *this = *this / other; }
};

typedef FritHalf<FritBinary16> float16;
typedef FritHalf<FritBrain16> bfloat16;
