/* Moves the derivatives of the label-wise logistic loss without the scores that they came from.
 *
 * Let p be the probability of the wrong answer, and w the weight. Then |gradient| = w p and Hessian = w p (1 - p),
 * so the two hold the odds p / (1 - p) to full precision, and the gradient's sign is the label's. A step multiplies
 * the odds by a factor that is the same for all rows. That spares each cell an exponential, and half of the memory. */
#ifndef WORKBENCH_ODDS_H
#define WORKBENCH_ODDS_H

#include "simd.h"

#define LEAST_PROBABILITY 1e-13f /* of either answer, so that no square is subnormal */

/* factors = exp(step) for the irrelevant labels, and then exp(-step) for the relevant ones; `padded` floats each. */
KERNEL void odds_factors(float *restrict factors, const float *restrict step, int padded) {
    for (int k = 0; k < padded; k += LANES) {
        vec score = load(step + k), small = exp_of_negative(smaller(score, negate(score)));
        vec large = divide(splat(1), small);
        store(factors + k, if_greater(score, splat(0), large, small));
        store(factors + padded + k, if_greater(score, splat(0), small, large));
    }
}

/* Applies the factors to labels [first, end) of the given rows of a table as in `losses.h`. All weights are positive.
 * A missing or padding label has the gradient 0, which both of its new derivatives are multiples of. */
KERNEL void multiply_odds(float *restrict table, int padded, const float *restrict weights,
                          const float *restrict factors, int first, int end, const int32_t *rows, int n) {
    const vec least = splat(LEAST_PROBABILITY);
    for (int i = 0; i < n; i++) {
        float *gradients = table + (size_t)rows[i] * 2 * padded, *hessians = gradients + padded;
        const vec per_weight = splat(1 / weights[rows[i]]);
        for (int k = first; k < end; k += LANES) {
            vec gradient = load(gradients + k), p = mul(magnitude(gradient), per_weight);
            vec factor = if_greater(gradient, splat(0), load(factors + k), load(factors + padded + k));
            /* The new probabilities of the wrong and the right answer are as p * grown to `right`. */
            vec grown = larger(mul(p, factor), least), right = larger(mul(load(hessians + k), per_weight), least);
            vec scale = divide(splat(1), add(mul(p, grown), right));
            gradient = mul(gradient, mul(grown, scale));
            store(gradients + k, gradient), store(hessians + k, mul(magnitude(gradient), mul(right, scale)));
        }
        hessians[padded - 1] = 1;
    }
}

#endif
