/* The surrogate losses (section 6.4). This is the only file that a new loss touches.
 *
 * A loss is outer(sum of term(margin) over the labels), where a margin is y * score with y = -1 or 1.
 * Its Hessian's entries off the diagonal must be -f * g_i * g_j for one number f, the *Hessian factor*,
 * so none of them is ever stored. */
#ifndef WORKBENCH_LOSSES_H
#define WORKBENCH_LOSSES_H

#include "simd.h"

/* One example. Every array has `padded` floats. A missing or padding label has the sign 0, which zeroes its
 * derivatives; a sum over the labels must leave it out. */
typedef struct {
    const float *scores, *signs;
    float *gradients, *hessians; /* to be written, times the weight; the Hessians are the diagonal */
    float weight;
    int padded;
} Example;

INLINE vec margins(Example e, int k) { return mul(load(e.scores + k), load(e.signs + k)); }

/* Stores the first and second derivatives with respect to the margins, as those for the scores. */
INLINE void store_derivatives(Example e, int k, vec slope, vec curvature) {
    vec sign = load(e.signs + k), signed_weight = mul(sign, splat(e.weight));
    store(e.gradients + k, mul(slope, signed_weight));
    store(e.hessians + k, mul(curvature, mul(sign, signed_weight)));
}

/* Each of these writes an example's derivatives and returns its Hessian factor. */

INLINE float label_wise_logistic(Example e) { /* (6.17) to (6.22) */
    for (int k = 0; k < e.padded; k += LANES) {
        vec margin = margins(e, k);
        vec odds = exp_of_negative(smaller(margin, negate(margin)));
        vec likely = divide(splat(1), add(splat(1), odds)), unlikely = mul(odds, likely);
        store_derivatives(e, k, negate(if_greater(margin, splat(0), unlikely, likely)), mul(likely, unlikely));
    }
    return 0;
}

INLINE float example_wise_logistic(Example e) { /* (6.27) to (6.30), shifted by the worst margin */
    vec worst = splat(0), sum = splat(0);
    for (int k = 0; k < e.padded; k += LANES) worst = larger(worst, negate(margins(e, k)));
    vec shift = splat(-largest_lane(worst));
    for (int k = 0; k < e.padded; k += LANES) {
        vec sign = load(e.signs + k);
        vec term = mul(exp_of_negative(sub(shift, margins(e, k))), mul(sign, sign));
        store(e.gradients + k, term);
        sum = add(sum, term);
    }
    vec scale = divide(splat(1), add(exp_of_negative(shift), splat(sum_lanes(sum))));
    for (int k = 0; k < e.padded; k += LANES) {
        vec share = mul(load(e.gradients + k), scale);
        store_derivatives(e, k, negate(share), mul(share, sub(splat(1), share)));
    }
    return 1;
}

/* The squared losses measure how far a margin is from 1; with the hinge, only how far it falls short. */
INLINE vec counts_as_error(vec margin, int hinge) {
    return hinge ? if_greater(splat(1), margin, splat(1), splat(0)) : splat(1);
}

INLINE float sum_of_squares(Example e, int hinge) {
    for (int k = 0; k < e.padded; k += LANES) {
        vec margin = margins(e, k), counts = counts_as_error(margin, hinge);
        store_derivatives(e, k, mul(sub(margin, splat(1)), counts), counts);
    }
    return 0;
}

/* sqrt(1 + the sum of squares) - 1: one pass for the norm, and one for the derivatives. */
INLINE float euclidean_norm(Example e, int hinge) {
    vec sum = splat(0);
    for (int k = 0; k < e.padded; k += LANES) {
        vec margin = margins(e, k);
        vec error = mul(mul(sub(margin, splat(1)), counts_as_error(margin, hinge)), load(e.signs + k));
        sum = add(sum, mul(error, error));
    }
    float inverse_norm = 1 / sqrtf(1 + sum_lanes(sum));
    for (int k = 0; k < e.padded; k += LANES) {
        vec margin = margins(e, k), scale = mul(counts_as_error(margin, hinge), splat(inverse_norm));
        vec slope = mul(sub(margin, splat(1)), scale);
        store_derivatives(e, k, slope, mul(sub(splat(1), mul(slope, slope)), scale));
    }
    return inverse_norm;
}

INLINE float label_wise_squared_hinge(Example e) { return sum_of_squares(e, 1); }
INLINE float label_wise_squared_error(Example e) { return sum_of_squares(e, 0); }
INLINE float example_wise_squared_hinge(Example e) { return euclidean_norm(e, 1); }
INLINE float example_wise_squared_error(Example e) { return euclidean_norm(e, 0); }

/* The per-example arrays of a model in training. `scores` and `signs` have rows of `padded` floats. A row of
 * `table` is `padded` gradients and `padded` Hessians, of which the last counts the example. */
typedef struct {
    float *scores, *table, *hessian_factors;
    const float *signs, *weights;
    int padded;
} Training;

/* Adds `step` to the scores of labels [first, end) of the given rows, and renews their derivatives.
 * Each loss gets a loop of its own, in which it is inlined. */
typedef void Update(const Training *, const float *step, int first, int end, const int32_t *rows, int n);

#define DEFINE_UPDATE(loss)                                                                                  \
    KERNEL void update_##loss(const Training *training, const float *step, int first, int end,               \
                              const int32_t *rows, int n) {                                                  \
        const Training t = *training;                                                                        \
        for (int i = 0, n_prefetching = steps_that_prefetch(rows, n); i < n; i++) {                          \
            if (i < n_prefetching) {                                                                         \
                size_t coming = (size_t)rows[i + AHEAD] * t.padded + first;                                  \
                PREFETCH(t.scores + coming), PREFETCH(t.signs + coming);                                     \
            }                                                                                                \
            size_t row = rows[i], at = row * t.padded;                                                       \
            float *scores = t.scores + at, *sums = t.table + 2 * at, weight = t.weights[row];                \
            for (int k = first; k < end; k += LANES) store(scores + k, add(load(scores + k), load(step + k)));\
            Example e = {scores + first, t.signs + at + first, sums + first, sums + t.padded + first,        \
                         weight, end - first};                                                               \
            float factor = loss(e);                                                                          \
            if (factor > 0 && weight > 0) t.hessian_factors[row] = factor / weight;                          \
            sums[2 * t.padded - 1] = weight > 0;                                                             \
        }                                                                                                    \
    }

DEFINE_UPDATE(label_wise_logistic)
DEFINE_UPDATE(example_wise_logistic)
DEFINE_UPDATE(label_wise_squared_hinge)
DEFINE_UPDATE(example_wise_squared_hinge)
DEFINE_UPDATE(label_wise_squared_error)
DEFINE_UPDATE(example_wise_squared_error)

/* The rest is needed rarely, and so is written plainly in float64. */

static double exponential(double margin) { return exp(fmin(-margin, 600)); }
static double softplus(double margin) { return fmax(-margin, 0) + log1p(exp(-fabs(margin))); }
static double squared_error(double margin) { return (1 - margin) * (1 - margin) / 2; }
static double squared_hinge(double margin) { return margin < 1 ? squared_error(margin) : 0; }

static double identity(double x) { return x; }
static double half(double x) { return x / 2; }
static double smooth_root(double sum) { return sqrt(1 + 2 * sum) - 1; } /* a bare norm has no slope at 0 */

static double log_odds_of_linear(double score) { return 2 * atanh(fmax(-0.998, fmin(score, 0.998))); }

typedef struct {
    const char *name;
    Update *update;
    double (*term)(double margin);
    double (*outer)(double sum);       /* `identity` makes the loss label-wise decomposable */
    double (*log_odds)(double score);  /* what a score says about its label's probability */
    double (*start)(double log_odds);  /* the damped default rule's score; NULL for a Newton step */
} Loss;

static const Loss LOSSES[] = {
    {"label-wise", update_label_wise_logistic, softplus, identity, identity, NULL},
    {"example-wise", update_example_wise_logistic, exponential, log1p, identity, half},
    {"label-wise-squared-hinge", update_label_wise_squared_hinge, squared_hinge, identity, log_odds_of_linear, NULL},
    {"example-wise-squared-hinge", update_example_wise_squared_hinge, squared_hinge, smooth_root,
     log_odds_of_linear, NULL},
    {"label-wise-squared-error", update_label_wise_squared_error, squared_error, identity, log_odds_of_linear, NULL},
    {"example-wise-squared-error", update_example_wise_squared_error, squared_error, smooth_root,
     log_odds_of_linear, NULL},
};
enum { N_LOSSES = sizeof LOSSES / sizeof *LOSSES };

#endif
