// Bits, fused products, and the functions whose results are exact. templates.py explains the notation.

word frit_bits_T(real x) {
    union { real number; word bits; } both = {x};
    return both.bits;
}

real frit_from_bits_T(word bits) {
    union { word bits; real number; } both = {bits};
    return both.number;
}

// Negates x if the top bit of `sign` is set.
real frit_flip_T(real x, word sign) { return frit_from_bits_T(frit_bits_T(x) ^ (sign & (word)1 << SIGN_SHIFT)); }

// The power of two whose biased exponent is in the low bits of `exponent`.
real frit_from_exponent_T(word exponent) { return frit_from_bits_T(exponent << FRACTION_BITS); }

// a * b + c, fused where that is fast.
real frit_fma_T(real a, real b, real c) {
#if HAS_FMA
    return __builtin_fma(a, b, c);
#else
    return a * b + c;
#endif
}

// x rounded to half its bits. Products of two such halves, or of what they leave, are exact.
real frit_upper_half_T(real x) {
    word unit = (word)1 << PICK(12, 27);
    return frit_from_bits_T((frit_bits_T(x) + unit / 2) & -unit);
}

// a * b + c with the product unrounded on every machine, for sums that cancel.
real frit_residual_T(real a, real b, real c) {
#if HAS_FMA
    return __builtin_fma(a, b, c);
#else
    real a_high = frit_upper_half_T(a), a_low = a - a_high, b_high = frit_upper_half_T(b), b_low = b - b_high;
    real product = a * b;
    return (product + c) + (a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low);
#endif
}

// The rounded product, and what the rounding lost.
real frit_long_product_T(real a, real b, real *low) {
    real product = a * b;
    *low = frit_residual_T(a, b, -product);
    return product;
}

// The rounded sum, and what the rounding lost.
real frit_long_sum_T(real larger, real smaller, real *low) {
    real sum = larger + smaller;
    *low = smaller - (sum - larger);
    return sum;
}

real frit_sqrt_T(real x) { return __builtin_sqrt(x); }
real frit_rsqrt_T(real x) { return 1.0 / __builtin_sqrt(x); }
real frit_fabs_T(real x) { return __builtin_fabs(x); }
real frit_floor_T(real x) { return __builtin_floor(x); }
real frit_ceil_T(real x) { return __builtin_ceil(x); }
real frit_trunc_T(real x) { return __builtin_trunc(x); }
real frit_rint_T(real x) { return __builtin_rint(x); }
real frit_copysign_T(real x, real y) { return __builtin_copysign(x, y); }

// A NaN counts only if both are.
real frit_fmax_T(real x, real y) { return ((x > y) | (y != y)) ? x : y; }
real frit_fmin_T(real x, real y) { return ((x < y) | (y != y)) ? x : y; }

real frit_fast_exp_T(real x) { return frit_exp_T(x); }
real frit_fast_exp2_T(real x) { return frit_exp2_T(x); }
real frit_fast_div_T(real x, real y) { return x / y; }
real frit_fast_sqrt_T(real x) { return __builtin_sqrt(x); }

real frit_nextafter_T(real x, real y) {
    real outward = frit_from_bits_T(frit_bits_T(x) + 1), inward = frit_from_bits_T(frit_bits_T(x) - 1);
    real next = frit_flip_T(y, frit_bits_T(x)) > __builtin_fabs(x) ? outward : inward;
    next = x == 0.0 ? __builtin_copysign(frit_from_bits_T(1), y) : next;
    next = x == y ? y : next;
    return ((x != x) | (y != y)) ? x + y : next;
}

real frit_fmod_T(real x, real y) {
#if HAS_FMA
    // The quotient is right or, if the division rounded up to an integer, one too large.
    real a = __builtin_fabs(x), b = __builtin_fabs(y);
    real rest = __builtin_fma(-__builtin_trunc(a / b), b, a);
    rest = rest < 0.0 ? rest + b : rest;
    return __builtin_copysign(a < b ? a : rest, x);
#else
    return __builtin_fmod(x, y);
#endif
}

int frit_fmod_T_ok(real x, real y) { return !(__builtin_fabs(x) * EPSILON > __builtin_fabs(y)); }
real frit_fmod_T_any(real x, real y) { return frit_fmod_T_ok(x, y) ? frit_fmod_T(x, y) : __builtin_fmod(x, y); }
