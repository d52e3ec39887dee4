// result = sum + left @ right, for one type and shape. `sum` may be the result itself, or null for zero.
// A block of the result stays in registers while the whole of K goes by: TALL rows of WIDE vectors.
#ifndef __clang__
__attribute__((optimize("fp-contract=fast")))
#endif
__attribute__((noinline)) static void $name($type* result, const $type* left, const $type* right, const $type* sum) {
#ifdef __clang__
#pragma clang fp contract(fast)
#endif
#if defined(__AVX512F__)
    enum { VECTOR_BYTES = 64, MOST_WIDE = 4 };
#elif defined(__AVX__)
    enum { VECTOR_BYTES = 32, MOST_WIDE = 2 };
#elif defined(__aarch64__)
    enum { VECTOR_BYTES = 16, MOST_WIDE = 4 };
#else
    enum { VECTOR_BYTES = 16, MOST_WIDE = 2 };
#endif
    enum {
        M = $m, N = $n, K = $k,
        ACCUMULATORS = 4 * MOST_WIDE, // half of the vector registers
        MOST_LANES = VECTOR_BYTES / sizeof($type),
        LANES = N < MOST_LANES ? N : MOST_LANES,
        WIDE = N / LANES < MOST_WIDE ? N / LANES : MOST_WIDE,
        TALL = M < ACCUMULATORS / WIDE ? M : ACCUMULATORS / WIDE,
    };
    typedef $type Vector __attribute__((vector_size(LANES * sizeof($type))));
    for (long n = 0; n < N; n += WIDE * LANES) {
        for (long m = 0; m < M; m += TALL) {
            Vector block[TALL * WIDE];
#pragma GCC unroll 16
            for (int i = 0; i < TALL * WIDE; i++)
                block[i] = sum ? ((const Vector*)(sum + (m + i / WIDE) * N + n))[i % WIDE] : (Vector){0};
#pragma GCC unroll 1
            for (long k = 0; k < K; k++) {
                Vector row[WIDE]; // Read as volatile, or gcc reads it again for each product.
#pragma GCC unroll 4
                for (int i = 0; i < WIDE; i++) row[i] = ((const volatile Vector*)(right + k * N + n))[i];
#pragma GCC unroll 16
                for (int i = 0; i < TALL * WIDE; i++) block[i] += left[(m + i / WIDE) * K + k] * row[i % WIDE];
            }
#pragma GCC unroll 16
            for (int i = 0; i < TALL * WIDE; i++) ((Vector*)(result + (m + i / WIDE) * N + n))[i % WIDE] = block[i];
        }
    }
}
