/* Kernels for the rules of one label. A sum is four numbers: the weight of the positive and of the negative
 * examples, the number of positive ones, and the number of all. */
#ifndef WORKBENCH_ONE_LABEL_H
#define WORKBENCH_ONE_LABEL_H

#include "simd.h"

/* The m-estimate (5.12) of n sums and of their complements; `head_start` is m times the prior. */
KERNEL void rate_by_m_estimate(const float *restrict sums, int n, const float *total, float m, float head_start,
                               float *restrict inside, float *restrict outside) {
    const float all_positive = total[0], all_negative = total[1], all_hits = total[2];
    for (size_t i = 0; i < (size_t)n; i++) {
        float positive = sums[4 * i], negative = sums[4 * i + 1], hits = sums[4 * i + 2];
        float other_positive = all_positive - positive, other_negative = all_negative - negative;
        float in = (positive + head_start) / (positive + negative + m);
        float out = (other_positive + head_start) / (other_positive + other_negative + m);
        inside[i] = hits > 0 ? in : -INFINITY;
        outside[i] = hits < all_hits ? out : -INFINITY;
    }
}

/* Adds `sign` times each of the given rows of the table to the sums of that example's indicators. */
KERNEL void add_to_features(double *restrict sums, const float *restrict table, double sign, const int32_t *rows,
                            int n, const int64_t *starts, const int32_t *restrict features) {
    for (int i = 0; i < n; i++) {
        double row[4];
        for (int j = 0; j < 4; j++) row[j] = sign * table[4 * (size_t)rows[i] + j];
        for (int64_t entry = starts[rows[i]], end = starts[rows[i] + 1]; entry < end; entry++) {
            double *sum = sums + 4 * (size_t)features[entry];
            for (int j = 0; j < 4; j++) sum[j] += row[j];
        }
    }
}

/* Lists the indicators that some but not all of `size` examples have, and their sums. */
KERNEL int pack_splits(float *restrict packed, int32_t *restrict features, const double *restrict sums, int n,
                       int size) {
    int kept = 0;
    for (int f = 0; f < n; f++) {
        const double *sum = sums + 4 * (size_t)f;
        for (int j = 0; j < 4; j++) packed[4 * (size_t)kept + j] = (float)sum[j];
        features[kept] = f;
        kept += (sum[3] > 0) & (sum[3] < size);
    }
    return kept;
}

#endif
