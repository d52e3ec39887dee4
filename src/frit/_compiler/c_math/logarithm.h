// Logarithms and inverse hyperbolic functions. All write x as 2**k * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2),
// and use log(1 + f) = 2 * atanh(s), where s = f / (2 + f).

// k + 2 * BIAS for the bits of a normal, positive number.
word frit_nearest_exponent_T(word bits) {
    return (bits + (2 * frit_bits_T(1.0) - frit_bits_T(SQRT_HALF))) >> FRACTION_BITS;
}

// Returns f for the bits of a normal, positive number. Their exponent may have wrapped below zero.
real frit_split_bits_T(word bits, real *k) {
    word exponent = frit_nearest_exponent_T(bits);
    // Few machines convert vectors of 64-bit integers.
    *k = frit_from_bits_T(frit_bits_T(ROUNDER) | exponent) - (ROUNDER + 2 * BIAS);
    return frit_from_bits_T(bits + 2 * frit_bits_T(1.0) - (exponent << FRACTION_BITS)) - 1.0;
}

// Returns f for a finite, positive x.
real frit_split_T(real x, real *k) {
    word normalised = frit_bits_T(x / EPSILON) - ((word)FRACTION_BITS << FRACTION_BITS);
    return frit_split_bits_T(x < LEAST_NORMAL ? normalised : frit_bits_T(x), k);
}

// log(1 + f) - f + extra. It is small beside f, so the rounding of s hardly shows.
real frit_log_tail_T(real f, real extra) {
    real s = f / (2.0 + f), z = s * s;
    return frit_fma_T(s, frit_fma_T(z, frit_log_poly_T(z), -f), extra);
}

real frit_log_join_T(real k, real f) { return frit_fma_T(k, LN2_HIGH, f + frit_log_tail_T(f, k * LN2_LOW)); }

// `logarithm` is that of x if x is finite and positive.
real frit_log_special_T(real x, real logarithm) {
    logarithm = x < INFINITY ? logarithm : x;
    logarithm = x < 0.0 ? NAN : logarithm;
    return x == 0.0 ? -INFINITY : logarithm;
}

real frit_log_T(real x) {
    real k, f = frit_split_T(x, &k);
    return frit_log_special_T(x, frit_log_join_T(k, f));
}

real frit_log2_T(real x) {
    real k, f = frit_split_T(x, &k);
    real tail = frit_log_tail_T(f, f * (LOG2_E_LOW / LOG2_E));
    return frit_log_special_T(x, k + frit_fma_T(f, LOG2_E, tail * LOG2_E));
}

real frit_log10_T(real x) {
    real k, f = frit_split_T(x, &k);
    real tail = frit_fma_T(frit_log_tail_T(f, f * (LOG10_E_LOW / LOG10_E)), LOG10_E, k * LOG10_2_LOW);
    return frit_log_special_T(x, frit_fma_T(k, LOG10_2_HIGH, frit_fma_T(f, LOG10_E, tail)));
}

// log((x + x_low) * 2**doublings) for a normal, positive x.
real frit_log_of_sum_T(real x, real x_low, real doublings) {
    real k, f = frit_split_bits_T(frit_bits_T(x), &k);
    real f_low = x_low * frit_from_exponent_T(3 * BIAS - frit_nearest_exponent_T(frit_bits_T(x)));
    return frit_log_join_T(k + doublings, f + (x < 1.0 / EPSILON ? f_low : 0.0));
}

real frit_log1p_T(real x) {
    real low, sum = frit_long_sum_T(1.0, x, &low);
    return __builtin_copysign(frit_log_special_T(sum, frit_log_of_sum_T(sum, low, 0.0)), x);
}

// log(x + x_low), where that sum is a + sqrt(a * a +- 1). Before the square overflows, the sum becomes 2 * a.
real frit_log_of_root_sum_T(real a, real x, real x_low) {
    real result = frit_log_of_sum_T(a > 1.0 / EPSILON ? a : x, x_low, a > 1.0 / EPSILON ? 1.0 : 0.0);
    return a < INFINITY ? result : a;
}

real frit_asinh_T(real x) {
    real a = __builtin_fabs(x), square = frit_fma_T(a, a, 1.0), root = __builtin_sqrt(square);
    real missing = frit_residual_T(-root, root, square) + frit_fma_T(a, a, 1.0 - square);
    // Negating the bits gives 0.5 / root to an eighth, and far better near 1, where it matters.
    real slope = frit_from_bits_T(frit_bits_T(1.0) + frit_bits_T(0.5) - frit_bits_T(root));
    real low, sum = frit_long_sum_T(root, a, &low);
    return __builtin_copysign(frit_log_of_root_sum_T(a, sum, frit_fma_T(missing, slope, low)), x);
}

real frit_acosh_T(real x) {
    real low, sum = frit_long_sum_T(x, __builtin_sqrt(frit_residual_T(x, x, -1.0)), &low);
    real result = frit_log_of_root_sum_T(x, sum, low);
    return x < 1.0 ? NAN : result;
}

real frit_atanh_T(real x) {
    // (1 + a) / (1 - a) = 1 + 2 * a + 2 * a * a / (1 - a)
    real a = __builtin_fabs(x), twice = a + a;
    real low, sum = frit_long_sum_T(1.0, frit_fma_T(twice, a / (1.0 - a), twice), &low);
    real result = 0.5 * frit_log_of_sum_T(sum, low, 0.0);
    result = a < 1.0 ? result : NAN;
    return __builtin_copysign(a == 1.0 ? INFINITY : result, x);
}

// log(x) for x >= 0, as the sum of two numbers, good to about 12 bits more than one holds.
real frit_long_log_T(real x, real *low) {
    real k, f = frit_split_T(x, &k);
    real divisor_low, divisor = frit_long_sum_T(2.0, f, &divisor_low), s = f / divisor;
    real twice_s_low = frit_fma_T(-s, divisor_low, frit_residual_T(-s, divisor, f)) * (1.0 - s);

    // 2 * atanh(s) = 2 * s + s**3 * (2 / 3 + z * P(z))
    real z_low, z = frit_long_product_T(s, s, &z_low);
    real cube_low, cube = frit_long_product_T(s, z, &cube_low);
    real series = frit_fma_T(z, frit_long_log_poly_T(z), TWO_THIRDS_LOW);
    real factor_low, factor = frit_long_sum_T(TWO_THIRDS, series, &factor_low);
    real tail_low, tail = frit_long_product_T(cube, factor, &tail_low);
    tail_low = frit_fma_T(frit_fma_T(s, z_low, cube_low), factor, frit_fma_T(cube, factor_low, tail_low));
    tail_low = frit_fma_T(twice_s_low, frit_fma_T(z, z, z + 1.0), tail_low);

    real head_low, head = frit_long_sum_T(frit_log_special_T(x, k * LN2_HIGH), s + s, &head_low);
    real sum_low, sum = frit_long_sum_T(head, tail, &sum_low);
    // k is exact as a float. With a float in it, a float64 loop takes two vectors a turn, which hides this long chain.
    *low = frit_fma_T((float)k, LN2_LOW, head_low) + tail_low + sum_low;
    return sum;
}
