/* A float64 sum of table rows for each indicator (features/indicators.py). Its last number counts the rows. */
#ifndef WORKBENCH_INDICATORS_H
#define WORKBENCH_INDICATORS_H

#include "simd.h"

#define PART 4 /* divides every width, and its doubles fill one vector */

INLINE void add_to_indicators_of(double *restrict sums, const float *restrict table, int width, double sign,
                                 const int64_t *starts, const int32_t *restrict indicators, const int32_t *rows,
                                 int n) {
    for (int i = 0; i < n; i++)
        for (int first = 0; first < width; first += PART) {
            double part[PART];
            for (int j = 0; j < PART; j++) part[j] = sign * table[(size_t)rows[i] * width + first + j];
            for (int64_t entry = starts[rows[i]], end = starts[rows[i] + 1]; entry < end; entry++) {
                double *sum = sums + (size_t)indicators[entry] * width + first;
                for (int j = 0; j < PART; j++) sum[j] += part[j];
            }
        }
}

/* Adds `sign` times each given row of the table to the sums of that example's indicators, which are in CSR form. */
KERNEL void add_to_indicators(double *sums, const float *table, int width, double sign, const int64_t *starts,
                              const int32_t *indicators, const int32_t *rows, int n) {
    WITH_WIDTH(width, add_to_indicators_of(sums, table, W, sign, starts, indicators, rows, n))
}

INLINE int pack_splits_of(float *restrict packed, int32_t *restrict indicators, const double *restrict sums, int n,
                          int width, int size) {
    int kept = 0;
    for (int i = 0; i < n; i++, sums += width) {
        for (int j = 0; j < width; j++) packed[(size_t)kept * width + j] = (float)sums[j];
        indicators[kept] = i;
        kept += (sums[width - 1] > 0) & (sums[width - 1] < size);
    }
    return kept;
}

/* Lists the indicators that some but not all of `size` examples have, and their sums in float32, for rating.
 * Each is written and then perhaps overwritten, since no processor could predict a branch on it. */
KERNEL int pack_splits(float *packed, int32_t *indicators, const double *sums, int n, int width, int size) {
    WITH_WIDTH(width, return pack_splits_of(packed, indicators, sums, n, W, size))
}

#endif
