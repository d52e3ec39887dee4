// Circular functions and their inverses.

// Writes a >= 0 as k * pi / 2 + r. Sets the sine and cosine of r, and returns a word whose low bits are k's.
word frit_quadrant_T(real a, real *sine, real *cosine) {
    real shifted = frit_fma_T(a, TWO_OVER_PI, ROUNDER), k = shifted - ROUNDER;
    real step_low, step = frit_long_product_T(k, -HALF_PI_LOW, &step_low);
    real low, r = frit_long_sum_T(frit_residual_T(k, -HALF_PI, a), step, &low), z = r * r;
    low += frit_fma_T(k, -HALF_PI_LOWEST, step_low);
    *sine = r + frit_fma_T(r * z, frit_sin_poly_T(z), low);
    *cosine = frit_fma_T(z, frit_cos_poly_T(z), -r * low) + 1.0;
    return frit_bits_T(shifted);
}

// Beyond this, three parts of pi / 2 are too few.
int frit_is_small_angle_T(real x) { return !(__builtin_fabs(x) > PICK(0x1p19, 0x1p44)); }

real frit_sin_T(real x) {
    real sine, cosine;
    word k = frit_quadrant_T(__builtin_fabs(x), &sine, &cosine);
    return frit_flip_T(k & 1 ? cosine : sine, k << (SIGN_SHIFT - 1) ^ frit_bits_T(x));
}

real frit_cos_T(real x) {
    real sine, cosine;
    word k = frit_quadrant_T(__builtin_fabs(x), &sine, &cosine);
    return frit_flip_T(k & 1 ? sine : cosine, (k + 1) << (SIGN_SHIFT - 1));
}

real frit_tan_T(real x) {
    real sine, cosine;
    word k = frit_quadrant_T(__builtin_fabs(x), &sine, &cosine);
    return frit_flip_T((k & 1 ? cosine : sine) / (k & 1 ? sine : cosine), k << SIGN_SHIFT ^ frit_bits_T(x));
}

int frit_sin_T_ok(real x) { return frit_is_small_angle_T(x); }
int frit_cos_T_ok(real x) { return frit_is_small_angle_T(x); }
int frit_tan_T_ok(real x) { return frit_is_small_angle_T(x); }
real frit_sin_T_any(real x) { return frit_sin_T_ok(x) ? frit_sin_T(x) : __builtin_sin(x); }
real frit_cos_T_any(real x) { return frit_cos_T_ok(x) ? frit_cos_T(x) : __builtin_cos(x); }
real frit_tan_T_any(real x) { return frit_tan_T_ok(x) ? frit_tan_T(x) : __builtin_tan(x); }

// As the sum of two numbers: asin(a) up to a = 0.5, and beyond it acos(a), which is 2 * asin(sqrt((1 - a) / 2)).
real frit_nearer_arc_T(real a, real *tail) {
    real z = a > 0.5 ? frit_fma_T(a, -0.5, 0.5) : a * a;
    real root = __builtin_sqrt(z), head = a > 0.5 ? root + root : a;
    *tail = head * z * frit_asin_poly_T(z);
    return head;
}

real frit_asin_T(real x) {
    real a = __builtin_fabs(x), tail, head = frit_nearer_arc_T(a, &tail);
    return __builtin_copysign(a > 0.5 ? (HALF_PI - head) + (HALF_PI_LOW - tail) : head + tail, x);
}

real frit_acos_T(real x) {
    real a = __builtin_fabs(x), tail, head = frit_nearer_arc_T(a, &tail);
    real quarter_turns = a > 0.5 ? 1.0 - __builtin_copysign(1.0, x) : 1.0;
    real sign = __builtin_copysign(1.0, a > 0.5 ? x : -x);
    real rest = frit_fma_T(sign, head, frit_fma_T(sign, tail, quarter_turns * HALF_PI_LOW));
    return frit_fma_T(quarter_turns, HALF_PI, rest);
}

// atan(t) for t from 0 to 1.
real frit_octant_T(real t) {
    real z = t * t;
    return frit_fma_T(t * z, frit_atan_poly_T(z), t);
}

real frit_atan_T(real x) {
    real a = __builtin_fabs(x), angle = frit_octant_T(a > 1.0 ? 1.0 / a : a);
    angle = a > 1.0 ? HALF_PI + (HALF_PI_LOW - angle) : angle;
    return __builtin_copysign(a == 1.0 ? HALF_PI / 2 : angle, x);
}

real frit_atan2_T(real y, real x) {
    real rise = __builtin_fabs(y), run = __builtin_fabs(x);
    real angle = frit_octant_T((rise > run ? run : rise) / (rise > run ? rise : run));
    // Equal sides include two infinities and two zeros, whose quotients are NaN.
    angle = rise == run ? HALF_PI / 2 : angle;
    angle = rise + run == 0.0 ? 0.0 : angle;
    real quarter_turns = rise > run ? 1.0 : 1.0 - __builtin_copysign(1.0, x);
    angle = frit_flip_T(rise > run ? -angle : angle, frit_bits_T(x));
    return __builtin_copysign(frit_fma_T(quarter_turns, HALF_PI, frit_fma_T(quarter_turns, HALF_PI_LOW, angle)), y);
}
