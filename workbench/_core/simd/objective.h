/* Rates candidates by the training objective (6.11), as far as the Hessian's diagonal tells it.
 *
 * A sum holds `padded` gradients and then `padded` Hessians, of which the last counts the examples.
 * A quality is -2 times the objective at its minimum. */
#ifndef WORKBENCH_OBJECTIVE_H
#define WORKBENCH_OBJECTIVE_H

#include "sums.h"

typedef struct {
    int n_labels, padded; /* padded > n_labels; it is 2 for one label and otherwise a multiple of 8 */
    float l1, l2;
    int head_size;        /* the most labels in a head */
    float head_threshold; /* a label needs this share of the best label's gain to be in the head */
    int negative_bins, positive_bins; /* chapter 8; 0 for no label binning */
    double bin_share; /* if not 0, those bins are divided anew: each sign gets this share of its own labels */
} Objective;

INLINE int takes_all_labels(const Objective *o) {
    return o->n_labels == 1 || (o->head_size >= o->n_labels && o->head_threshold == 0);
}

/* The gradient under an L1 penalty: moved towards zero by l1, and no further. */
INLINE float shrunk(float gradient, float l1) {
    float size = fabsf(gradient) - l1;
    return size > 0 ? copysignf(size, gradient) : 0;
}

INLINE vec shrunk_lanes(vec gradients, float l1) {
    return l1 == 0 ? gradients : sub(gradients, larger(smaller(gradients, splat(l1)), splat(-l1)));
}

/* A sum of Hessians can come out just below zero when it is found by subtraction. */
INLINE float regularised(float hessian, float l2) { return (hessian > 0 ? hessian : 0) + l2; }

/* The quality of one label at its best score (6.14); `gains` is the same for eight. */
INLINE float gain(float gradient, float hessian, float l1, float l2) {
    gradient = shrunk(gradient, l1);
    return gradient * gradient / regularised(hessian, l2);
}

INLINE vec gains(vec gradient, vec hessian, float l1, float l2, int has_l1) {
    if (has_l1) gradient = positive_part(sub(magnitude(gradient), splat(l1)));
    return divide(mul(gradient, gradient), add(positive_part(hessian), splat(l2)));
}

/* Each lane's labels' gains for a sum and for its complement: added up, or the largest if `single`. */
INLINE void gains_by_lane(vec *in, vec *out, const float *sum, const float *total, int padded, float l1, float l2,
                          int has_l1, int single) {
    *in = *out = splat(0);
    for (int k = 0; k < padded; k += LANES) {
        vec g = load(sum + k), h = load(sum + padded + k);
        vec a = gains(g, h, l1, l2, has_l1);
        vec b = gains(sub(load(total + k), g), sub(load(total + padded + k), h), l1, l2, has_l1);
        *in = k == 0 ? a : single ? larger(*in, a) : add(*in, a);
        *out = k == 0 ? b : single ? larger(*out, b) : add(*out, b);
    }
}

/* For complete or `single` heads. The lanes hold labels, and four candidates share the reduction across
 * lanes, which would otherwise cost as much as the gains. */
INLINE void rate_diagonals(const Objective *o, int width, int has_l1, int single, const float *sums,
                           size_t stride, int n, const float *total, float *restrict inside,
                           float *restrict outside) {
    const float l1 = o->l1, l2 = o->l2;
    int i = 0;
    for (; i + 4 <= n; i += 4) {
        vec in[4], out[4];
        for (int j = 0; j < 4; j++)
            gains_by_lane(in + j, out + j, sums + (i + j) * stride, total, width / 2, l1, l2, has_l1, single);
        reduce_fours(inside + i, outside + i, in, out, single);
    }
    for (; i < n; i++) {
        vec in, out;
        gains_by_lane(&in, &out, sums + i * stride, total, width / 2, l1, l2, has_l1, single);
        inside[i] = single ? largest_lane(in) : sum_lanes(in);
        outside[i] = single ? largest_lane(out) : sum_lanes(out);
    }
}

/* With one label, the lanes hold candidates. The outputs first collect the gradients and the Hessians. */
INLINE void rate_one_label(float l1, float l2, const float *sums, int n, const float *total,
                           float *restrict inside, float *restrict outside) {
    int i;
    for (i = 0; i < n; i++) inside[i] = sums[4 * i], outside[i] = sums[4 * i + 2];
    for (i = 0; i + LANES <= n; i += LANES) {
        vec g = load(inside + i), h = load(outside + i);
        store(inside + i, gains(g, h, l1, l2, 1));
        store(outside + i, gains(sub(splat(total[0]), g), sub(splat(total[2]), h), l1, l2, 1));
    }
    for (; i < n; i++) {
        float g = inside[i], h = outside[i];
        inside[i] = gain(g, h, l1, l2);
        outside[i] = gain(total[0] - g, total[2] - h, l1, l2);
    }
}

/* The gain that a label needs to be in the head. `ranked` is scratch for head_size floats. */
INLINE float least_gain(const Objective *o, const float *gain_of, float *ranked) {
    int size = o->head_size < o->n_labels ? o->head_size : 1, n = 0;
    for (int k = 0; k < o->n_labels; k++) {
        if (n == size && gain_of[k] <= ranked[n - 1]) continue;
        int at = n < size ? n++ : n - 1;
        for (; at > 0 && ranked[at - 1] < gain_of[k]; at--) ranked[at] = ranked[at - 1];
        ranked[at] = gain_of[k];
    }
    return o->head_size < o->n_labels ? ranked[size - 1] : ranked[0] * o->head_threshold;
}

/* Sets group[k] to 0 for the labels of the best head and to -1 for the others; returns their gain. */
INLINE float choose_labels(const Objective *o, const float *sum, int32_t *group, float *scratch) {
    float *gain_of = scratch, quality = 0;
    for (int k = 0; k < o->n_labels; k++) gain_of[k] = gain(sum[k], sum[o->padded + k], o->l1, o->l2);
    float least = takes_all_labels(o) ? 0 : least_gain(o, gain_of, scratch + o->padded);
    float tie = least * 4e-6f; /* of labels that differ only by rounding, the first are taken */
    int room = o->head_size;
    for (int k = 0; k < o->n_labels; k++) room -= gain_of[k] > least + tie;
    for (int k = 0; k < o->n_labels; k++) {
        int taken = gain_of[k] > least + tie || (gain_of[k] >= least - tie && room-- > 0);
        group[k] = taken - 1;
        quality += taken ? gain_of[k] : 0;
    }
    return quality;
}

/* Algorithm 7 with (6.14), for n sums that lie `stride` apart (inside) and for total minus each (outside).
 * The branches pass constants, so that each gets a loop without tests. Scratch: 4 * padded floats. */
KERNEL void rate_by_diagonal(const Objective *o, const float *sums, size_t stride, int n, const float *total,
                             float *restrict inside, float *restrict outside, int32_t *group, float *scratch) {
    const int width = 2 * o->padded;
    if (width == 4) {
        rate_one_label(o->l1, o->l2, sums, n, total, inside, outside);
    } else if (takes_all_labels(o) && o->l1 == 0) {
        WITH_WIDTH(width, rate_diagonals(o, W, 0, 0, sums, stride, n, total, inside, outside))
    } else if (takes_all_labels(o)) {
        WITH_WIDTH(width, rate_diagonals(o, W, 1, 0, sums, stride, n, total, inside, outside))
    } else if (o->head_size == 1 && o->l1 == 0) {
        WITH_WIDTH(width, rate_diagonals(o, W, 0, 1, sums, stride, n, total, inside, outside))
    } else if (o->head_size == 1) {
        rate_diagonals(o, width, 1, 1, sums, stride, n, total, inside, outside);
    } else {
        for (int i = 0; i < n; i++, sums += stride) {
            inside[i] = choose_labels(o, sums, group, scratch + width);
            for (int j = 0; j < width; j++) scratch[j] = total[j] - sums[j];
            outside[i] = choose_labels(o, scratch, group, scratch + width);
        }
    }
}

#endif
