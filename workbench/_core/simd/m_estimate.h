/* Rates candidates for one label and a fixed head. */
#ifndef WORKBENCH_M_ESTIMATE_H
#define WORKBENCH_M_ESTIMATE_H

#include "simd.h"

/* The weights of the positive and of the negative examples in a set, and how many are positive and in it. */
typedef struct {
    float positive, negative, n_positive, size;
} ClassSum;

/* The m-estimate (5.12) of n sums and of their complements; `head_start` is m times the prior.
 * The count rules out sets without a positive example, since a weight found by subtraction is seldom just 0. */
KERNEL void rate_by_m_estimate(const ClassSum *restrict sums, int n, ClassSum total, float m, float head_start,
                               float *restrict inside, float *restrict outside) {
    for (size_t i = 0; i < (size_t)n; i++) {
        float positive = sums[i].positive, negative = sums[i].negative, n_positive = sums[i].n_positive;
        float other_positive = total.positive - positive, other_negative = total.negative - negative;
        float in = (positive + head_start) / (positive + negative + m);
        float out = (other_positive + head_start) / (other_positive + other_negative + m);
        inside[i] = n_positive > 0 ? in : -INFINITY;
        outside[i] = n_positive < total.n_positive ? out : -INFINITY;
    }
}

#endif
