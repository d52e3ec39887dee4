// result = source.T, for one element width and shape, in blocks of 8 x 8.
__attribute__((noinline)) static void $name($type* result, const $type* source) {
    enum { ROWS = $rows, COLUMNS = $columns };
    typedef $type Vector __attribute__((vector_size(8 * sizeof($type))));
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (Vector){__VA_ARGS__})
#endif
#pragma GCC unroll 1
    for (long row = 0; row < ROWS; row += 8) {
#pragma GCC unroll 1
        for (long column = 0; column < COLUMNS; column += 8) {
            // Interleaving the upper half of the rows with the lower, three times over, leaves the columns.
            Vector rounds[4][8];
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++) rounds[0][i] = *(const Vector*)(source + (row + i) * COLUMNS + column);
#pragma GCC unroll 12
            for (int i = 0; i < 12; i++) {
                Vector upper = rounds[i / 4][i % 4], lower = rounds[i / 4][i % 4 + 4];
                rounds[i / 4 + 1][i % 4 * 2] = SHUFFLE(upper, lower, 0, 8, 1, 9, 2, 10, 3, 11);
                rounds[i / 4 + 1][i % 4 * 2 + 1] = SHUFFLE(upper, lower, 4, 12, 5, 13, 6, 14, 7, 15);
            }
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++) *(Vector*)(result + (column + i) * ROWS + row) = rounds[3][i];
        }
    }
}
