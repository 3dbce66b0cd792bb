/* A float64 sum of table rows for each indicator (features/indicators.py). */
#ifndef WORKBENCH_INDICATORS_H
#define WORKBENCH_INDICATORS_H

#include "simd.h"

#define INDICATOR_WIDTH 4 /* of a row, whose last number counts it; so a sum is one vector */

/* Adds `sign` times each given row of the table to the sums of that example's indicators, which are in CSR form. */
KERNEL void add_to_indicators(double *restrict sums, const float *restrict table, double sign, const int64_t *starts,
                              const int32_t *restrict indicators, const int32_t *rows, int n) {
    for (int i = 0; i < n; i++) {
        double row[INDICATOR_WIDTH];
        for (int j = 0; j < INDICATOR_WIDTH; j++) row[j] = sign * table[INDICATOR_WIDTH * (size_t)rows[i] + j];
        for (int64_t entry = starts[rows[i]], end = starts[rows[i] + 1]; entry < end; entry++) {
            double *sum = sums + INDICATOR_WIDTH * (size_t)indicators[entry];
            for (int j = 0; j < INDICATOR_WIDTH; j++) sum[j] += row[j];
        }
    }
}

/* Lists the indicators that some but not all of `size` examples have, and their sums in float32, for rating.
 * Each is written and then perhaps overwritten, since no processor could predict a branch on it. */
KERNEL int pack_splits(float *restrict packed, int32_t *restrict indicators, const double *restrict sums, int n,
                       int size) {
    int kept = 0;
    for (int i = 0; i < n; i++, sums += INDICATOR_WIDTH) {
        for (int j = 0; j < INDICATOR_WIDTH; j++) packed[INDICATOR_WIDTH * (size_t)kept + j] = (float)sums[j];
        indicators[kept] = i;
        kept += (sums[INDICATOR_WIDTH - 1] > 0) & (sums[INDICATOR_WIDTH - 1] < size);
    }
    return kept;
}

#endif
