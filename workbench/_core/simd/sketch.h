/* A narrow stand-in for the gradients of many labels, on which conditions are found faster. */
#ifndef WORKBENCH_SKETCH_H
#define WORKBENCH_SKETCH_H

#include "simd.h"

/* Label k goes to bucket k % n_buckets. A bucket's gradient is the sum of its labels' gradients times their
 * `factors`, whose signs are random, so that the labels' gains add up on average and do not cancel. Its Hessian
 * takes the squared factors. A row of `sketch` is laid out as a row of `table`, with n_buckets + LANES for `padded`. */
KERNEL void sketch_rows(float *restrict sketch, int n_buckets, const float *restrict factors,
                        const float *restrict table, int padded, const int32_t *rows, int n) {
    const size_t narrow = n_buckets + LANES;
    for (int i = 0; i < n; i++) {
        const float *gradients = table + (size_t)rows[i] * 2 * padded, *hessians = gradients + padded;
        float *out = sketch + rows[i] * 2 * narrow;
        for (int bucket = 0; bucket < n_buckets; bucket += LANES) {
            vec gradient = splat(0), hessian = splat(0);
            for (int k = bucket; k < padded; k += n_buckets) {
                vec factor = load(factors + k);
                gradient = add(gradient, mul(factor, load(gradients + k)));
                hessian = add(hessian, mul(mul(factor, factor), load(hessians + k)));
            }
            store(out + bucket, gradient), store(out + narrow + bucket, hessian);
        }
        out[2 * narrow - 1] = hessians[padded - 1];
    }
}

#endif
