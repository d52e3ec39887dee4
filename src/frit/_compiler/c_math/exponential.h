// Exponentials, hyperbolic functions and erf. All write x as k * ln 2 + r, with k an integer and |r| <= ln 2 / 2.

// The low bits of `exponent` get k + offset, and r is high + low, of which `high` is exact.
void frit_exp_reduce_T(real x, int offset, word *exponent, real *high, real *low) {
    real shifted = frit_fma_T(x, LOG2_E, ROUNDER + offset), k = shifted - (ROUNDER + offset);
    *exponent = frit_bits_T(shifted);
    *high = frit_fma_T(k, -LN2_HIGH, x);
    *low = k * -LN2_LOW;
}

// x * 2**k, given k + 2 * BIAS. Two factors reach both the subnormals and infinity.
real frit_scale_T(real x, word exponent) {
    return x * frit_from_exponent_T(exponent >> 1) * frit_from_exponent_T(exponent - (exponent >> 1));
}

// `power` is exp(x), unless x is so far out that k did not fit.
real frit_exp_saturate_T(real x, real power) {
    power = x < PICK(-105.0, -746.0) ? 0.0 : power;
    return x > PICK(89.0, 710.0) ? INFINITY : power;
}

real frit_exp_T(real x) {
    word exponent;
    real high, low;
    frit_exp_reduce_T(x, 2 * BIAS, &exponent, &high, &low);
    real r = high + low;
    real power = frit_fma_T(frit_fma_T(frit_exp_poly_T(r), r, 1.0), r, 1.0);
    return frit_exp_saturate_T(x, frit_scale_T(power, exponent));
}

// exp(x + x_low). The error before the last rounding is so small that a representable result comes out exactly.
real frit_long_exp_T(real x, real x_low) {
    word exponent;
    real high, low, r_low, head_low;
    frit_exp_reduce_T(x, 2 * BIAS, &exponent, &high, &low);
    real r = frit_long_sum_T(high, low + x_low, &r_low);
    real head = frit_long_sum_T(1.0, r, &head_low);
    real power = head + frit_fma_T(r * r, frit_exp_poly_T(r), frit_fma_T(head, r_low, head_low));
    return frit_exp_saturate_T(x, frit_scale_T(power, exponent));
}

real frit_exp2_T(real x) {
    real shifted = x + (ROUNDER + 2 * BIAS), r = x - (shifted - (ROUNDER + 2 * BIAS));
    real power = frit_scale_T(frit_fma_T(frit_exp2_poly_T(r), r, 1.0), frit_bits_T(shifted));
    power = x < PICK(-151.0, -1076.0) ? 0.0 : power;
    return x > BIAS + 1 ? INFINITY : power;
}

// Returns exp(r) - 1, and sets `scale` to 2**(k + shift).
real frit_expm1_reduced_T(real x, int shift, real *scale) {
    word exponent;
    real high, low;
    frit_exp_reduce_T(x, BIAS + shift, &exponent, &high, &low);
    real r = high + low;
    *scale = frit_from_exponent_T(exponent);
    return high + frit_fma_T(r * r, frit_exp_poly_T(r), low);
}

real frit_expm1_T(real x) {
    // Half the result, since 2**k overflows before the result does.
    real scale, tail = frit_expm1_reduced_T(x, -1, &scale);
    real result = 2.0 * frit_fma_T(scale, tail, scale - 0.5);
    result = x < -40.0 ? -1.0 : result;
    result = x > PICK(89.0, 710.0) ? INFINITY : result;
    return __builtin_fabs(x) < EPSILON / 4 ? x : result;
}

real frit_tanh_T(real x) {
    real a = __builtin_fabs(x);
    real scale, tail = frit_expm1_reduced_T(a + a, 0, &scale);
    // With e = exp(2 * a), this is (e - 1) / (e + 1), or nearer to 1 the steadier 1 - 2 / (e + 1).
    real quotient = (a > 0.55 ? 2.0 : frit_fma_T(scale, tail, scale - 1.0)) / frit_fma_T(scale, tail, scale + 1.0);
    real result = a > 0.55 ? 1.0 - quotient : quotient;
    return __builtin_copysign(a > 20.0 ? 1.0 : result, x);
}

// (exp(a) + sign * exp(-a)) / 2 for a >= 0, by the addition formulas for k * ln 2 and r.
real frit_hyperbolic_T(real a, real sign) {
    // A quarter of the result, since 2**k overflows before the result does.
    word exponent;
    real high, low;
    frit_exp_reduce_T(a, BIAS - 3, &exponent, &high, &low);
    real up = frit_from_exponent_T(exponent);
    real down = a > 40.0 ? 0.0 : sign * frit_from_exponent_T(2 * (BIAS - 3) - exponent);
    real r = high + low, z = r * r;
    real sinh_r = high + frit_fma_T(r * z, frit_sinh_poly_T(z), low), cosh_r_tail = z * frit_cosh_poly_T(z);
    real result = 4.0 * ((up + down) + frit_fma_T(up - down, sinh_r, (up + down) * cosh_r_tail));
    return a > PICK(89.5, 710.5) ? INFINITY : result;
}

real frit_sinh_T(real x) {
    real a = __builtin_fabs(x), result = frit_hyperbolic_T(a, -1.0);
    return __builtin_copysign(a < EPSILON ? a : result, x);
}

real frit_cosh_T(real x) { return frit_hyperbolic_T(__builtin_fabs(x), 1.0); }

real frit_erf_T(real x) {
    real a = __builtin_fabs(x), near = frit_fma_T(a, frit_erf_poly_T(a * a), a);
    real scale, tail = frit_expm1_reduced_T(frit_log_erfc_poly_T(a - 1.0), 0, &scale);
    real far = a > PICK(4.0, 6.0) ? 1.0 : 1.0 - frit_fma_T(scale, tail, scale);
    return __builtin_copysign(a > 1.0 ? far : near, x);
}
