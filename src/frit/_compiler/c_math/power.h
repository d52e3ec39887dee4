// Powers and roots.

real frit_pow_T(real x, real y) {
    real a = __builtin_fabs(x);
    real log_low, log = frit_long_log_T(a, &log_low);
    real low, product = frit_long_product_T(y, log, &low);
    real power = frit_long_exp_T(product, frit_fma_T(y, log_low, low));
    power = ((a == 1.0) | (y == 0.0)) ? 1.0 : power;

    real whole = __builtin_trunc(y), half = 0.5 * y;
    real if_whole = __builtin_trunc(half) == half ? power : __builtin_copysign(power, x);
    real if_fraction = ((x < 0.0) & (x > -INFINITY)) ? NAN : power;
    return whole == y ? if_whole : if_fraction;
}

real frit_cbrt_T(real x) {
    // |x| = 8**third * v, where v = 2**rest * (1 + f) and rest is -1, 0 or 1.
    real a = __builtin_fabs(x), k, f = frit_split_T(a, &k);
    real shifted = frit_fma_T(k, 1.0 / 3, ROUNDER + BIAS), third = shifted - (ROUNDER + BIAS);
    real rest = frit_fma_T(third, -3.0, k);
    real v = (1.0 + f) * frit_from_exponent_T(frit_bits_T(rest + (ROUNDER + BIAS)));

    // v**(-1/3) to over half the bits. The parabola passes through 2**(-rest/3).
    real parabola = frit_fma_T(rest, (1.0 / CBRT_2 + CBRT_2) / 2 - 1.0, (1.0 / CBRT_2 - CBRT_2) / 2);
    real inverse = frit_cbrt_poly_T(f) * frit_fma_T(rest, parabola, 1.0);

    // One step of Newton's method, with the error of the cube found exactly.
    real slope = inverse * inverse, root = v * slope;
    real square_low, square = frit_long_product_T(root, root, &square_low);
    real missing = frit_fma_T(-square_low, root, frit_residual_T(-square, root, v));
    root = frit_fma_T(missing, slope * (1.0 / 3), root) * frit_from_exponent_T(frit_bits_T(shifted));
    return ((a > 0.0) & (a < INFINITY)) ? __builtin_copysign(root, x) : x;
}

real frit_hypot_T(real x, real y) {
    real a = __builtin_fabs(x), b = __builtin_fabs(y);
    real larger = a > b ? a : b, smaller = a > b ? b : a;
    // A power of two that keeps the squares in range.
    real scale = larger > PICK(0x1p60, 0x1p500) ? PICK(0x1p-70, 0x1p-600) : 1.0;
    scale = larger < PICK(0x1p-45, 0x1p-450) ? PICK(0x1p90, 0x1p600) : scale;
    larger *= scale;
    smaller *= scale;
    real length = __builtin_sqrt(frit_fma_T(larger, larger, smaller * smaller));
    length *= frit_from_bits_T(2 * frit_bits_T(1.0) - frit_bits_T(scale));
    return ((a == INFINITY) | (b == INFINITY)) ? INFINITY : length;
}
