/* A narrow stand-in for the gradients of many labels, on which conditions are found faster. */
#ifndef WORKBENCH_SKETCH_H
#define WORKBENCH_SKETCH_H

#include "simd.h"

/* Label k goes to bucket k % n_buckets. A bucket's gradient is the sum of its labels' gradients times their
 * `factors`, whose signs are random, so that the labels' gains add up on average and do not cancel. Its Hessian
 * takes the squared factors. A row of `sketch` is laid out as a row of `table`, with n_buckets for `padded`, so the
 * last bucket joins the first and makes room for the count. */
KERNEL void sketch_rows(float *restrict sketch, int n_buckets, const float *restrict factors,
                        const float *restrict table, int padded, const int32_t *rows, int n) {
    for (int i = 0; i < n; i++) {
        const float *gradients = table + (size_t)rows[i] * 2 * padded, *hessians = gradients + padded;
        float *out = sketch + (size_t)rows[i] * 2 * n_buckets, *out_hessians = out + n_buckets;
        for (int bucket = 0; bucket < n_buckets; bucket += LANES) {
            vec gradient = splat(0), hessian = splat(0);
            for (int k = bucket; k < padded; k += n_buckets) {
                vec factor = load(factors + k);
                gradient = add(gradient, mul(factor, load(gradients + k)));
                hessian = add(hessian, mul(mul(factor, factor), load(hessians + k)));
            }
            store(out + bucket, gradient), store(out_hessians + bucket, hessian);
        }
        out[0] += out[n_buckets - 1], out_hessians[0] += out_hessians[n_buckets - 1];
        out[n_buckets - 1] = 0, out_hessians[n_buckets - 1] = hessians[padded - 1];
    }
}

#endif
