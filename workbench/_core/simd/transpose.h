/* Turns the rows of an 8 by 8 block into its columns. */
#ifndef WORKBENCH_TRANSPOSE_H
#define WORKBENCH_TRANSPOSE_H

#include "simd.h"

/* columns[j] = the floats at block + j, block + stride + j, block + 2 * stride + j, ... */
INLINE void load_columns(vec *columns, const float *block, size_t stride) {
#ifdef SHUFFLE
    vec pairs[LANES], fours[LANES];
    for (int i = 0; i < LANES; i += 2) {
        const vec a = load(block + i * stride), b = load(block + (i + 1) * stride);
        pairs[i] = SHUFFLE(a, b, 0, 8, 1, 9, 4, 12, 5, 13);
        pairs[i + 1] = SHUFFLE(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
    }
    for (int i = 0; i < LANES; i += 2) {
        const vec a = pairs[i / 4 * 4 + i / 2 % 2], b = pairs[i / 4 * 4 + i / 2 % 2 + 2];
        fours[i] = SHUFFLE(a, b, 0, 1, 8, 9, 4, 5, 12, 13);
        fours[i + 1] = SHUFFLE(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
    }
    for (int i = 0; i < LANES / 2; i++) {
        columns[i] = SHUFFLE(fours[i], fours[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        columns[i + 4] = SHUFFLE(fours[i], fours[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    }
#else
    for (int j = 0; j < LANES; j++)
        for (int i = 0; i < LANES; i++) columns[j].lane[i] = block[i * stride + j];
#endif
}

#endif
