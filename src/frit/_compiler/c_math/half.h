// Conversions between float32 and the bits of narrower floats. A NaN keeps its sign and its leading bits, as in NumPy.

float frit_f16_to_f32(unsigned short half) {
    int magnitude = half & 0x7fff;
    unsigned rebias = magnitude >= 0x7c00 ? (255 - 31) << 23 : (127 - 15) << 23;
    unsigned normal = (magnitude << 13) + rebias;
    unsigned subnormal = frit_bits_f32((float)magnitude * 0x1p-24f);
    return frit_from_bits_f32((magnitude < 0x400 ? subnormal : normal) | (unsigned)(half & 0x8000) << 16);
}

unsigned short frit_f32_to_f16(float x) {
    int magnitude = frit_bits_f32(x) & 0x7fffffff;
    // Add just under half a unit, and one more if the last bit kept is odd.
    int normal = (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    // The last bit of a sum with 0.5 is worth 2**-24, as is that of a subnormal half.
    int subnormal = frit_bits_f32(__builtin_fabsf(x) + 0.5f) - frit_bits_f32(0.5f);
    int payload = magnitude >> 13 & 0x3ff;
    int half = magnitude < (127 - 14) << 23 ? subnormal : normal;
    half = half < 0x7c00 ? half : 0x7c00;
    half = magnitude > 0x7f800000 ? 0x7c00 | (payload > 1 ? payload : 1) : half;
    return half | (frit_bits_f32(x) >> 16 & 0x8000);
}

float frit_e5m2_to_f32(unsigned char bits) { return frit_f16_to_f32(bits << 8); }

// As a float16, whose exponent has one more bit and a bias greater by 8. It has no infinity.
float frit_e4m3_to_f32(unsigned char bits) {
    int magnitude = bits & 0x7f;
    return 256.0f * frit_f16_to_f32((bits & 0x80) << 8 | (magnitude == 0x7f ? 0x7e00 : magnitude << 7));
}
