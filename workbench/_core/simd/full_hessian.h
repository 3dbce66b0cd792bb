/* Under an example-wise loss the Hessian has entries off the diagonal. These kernels sum them, and
 * rate candidates by solving (6.13), with or without the label bins of chapter 8.
 *
 * A full sum is a plain sum followed by the Hessian's strict lower triangle, whose row i is padded with
 * zeros to a multiple of 8, so that each row is whole vectors. */
#ifndef WORKBENCH_FULL_HESSIAN_H
#define WORKBENCH_FULL_HESSIAN_H

#include "objective.h"

INLINE int whole_vectors(int n) { return (n + LANES - 1) & -LANES; }

static size_t triangle_size(int n_labels) {
    size_t size = 0;
    for (int i = 0; i < n_labels; i++) size += whole_vectors(i);
    return size;
}

/* The mask that keeps the first n lanes starts at LEADING + 8 - n. */
static const float LEADING[2 * LANES] = {1, 1, 1, 1, 1, 1, 1, 1};

/* Adds the off-diagonal entries of the example with gradients a and, if `is_pair`, of that with b: a pair needs
 * half the loads and stores of the triangle. With `is_first` the triangle is overwritten. */
INLINE void add_outer_products(float *triangle, const float *a, float a_factor, const float *b,
                               float b_factor, int n_labels, int is_pair, int is_first) {
    for (int i = 1; i < n_labels; i++) {
        vec a_row = splat(-a_factor * a[i]), b_row = splat(-b_factor * b[i]);
        for (int j = 0; j < i; j += LANES, triangle += LANES) {
            vec product = mul(a_row, load(a + j));
            if (is_pair) product = add(product, mul(b_row, load(b + j)));
            if (i - j < LANES) product = mul(product, load(LEADING + LANES - (i - j)));
            store(triangle, is_first ? product : add(load(triangle), product));
        }
    }
}

/* As `sum_row_groups`, for full sums. `factors` are the examples' Hessian factors; see `losses.h`. */
KERNEL void sum_full_hessians(const Objective *o, float *sums, int sum_width, const float *table,
                              const float *factors, const int32_t *rows, const int32_t *bounds, int n_groups) {
    const size_t width = 2 * o->padded;
    for (int g = 0; g < n_groups; g++, sums += sum_width) {
        int i = bounds[g], end = bounds[g + 1];
        sum_rows_of(sums, table, width, width & ~15, rows + i, end - i);
        if ((end - i) % 2) {
            const float *a = table + rows[i] * width;
            add_outer_products(sums + width, a, factors[rows[i++]], a, 0, o->n_labels, 0, 1);
        } else {
            memset(sums + width, 0, (sum_width - width) * sizeof(float));
        }
        for (; i < end; i += 2)
            add_outer_products(sums + width, table + rows[i] * width, factors[rows[i]],
                               table + rows[i + 1] * width, factors[rows[i + 1]], o->n_labels, 1, 0);
    }
}

/* out = the given rows' Hessians without their diagonal, summed, times `direction`.
 * Each is a multiple of g g', so that takes one dot product per example, and no matrix. */
KERNEL void multiply_off_diagonal(float *out, const float *direction, int padded, const float *table,
                                  const float *factors, const int32_t *rows, int n) {
    memset(out, 0, padded * sizeof(float));
    for (int i = 0; i < n; i++) {
        const float *g = table + (size_t)rows[i] * 2 * padded;
        vec products = splat(0), factor = splat(factors[rows[i]]);
        for (int k = 0; k < padded; k += LANES) products = add(products, mul(load(g + k), load(direction + k)));
        vec dot = splat(sum_lanes(products));
        for (int k = 0; k < padded; k += LANES) {
            vec others = sub(mul(load(g + k), load(direction + k)), dot);
            store(out + k, add(load(out + k), mul(mul(factor, load(g + k)), others)));
        }
    }
}

/* (8.1), (8.4) and (8.5): moves the labels whose group is 0 into their bins, which have equal widths.
 * The negative scores' bins come first, and a score of 0 gets -1. `criterion` is scratch for `padded` floats. */
INLINE int bin_labels(const Objective *o, const float *sum, int32_t *restrict group, float *restrict criterion) {
    vec least_negative = splat(-INFINITY), most_negative = splat(0);
    vec least_positive = splat(INFINITY), most_positive = splat(0), zero = splat(0);
    for (int k = 0; k < o->padded; k++) {
        float score = -shrunk(sum[k], o->l1) / regularised(sum[o->padded + k], o->l2);
        criterion[k] = ((k < o->n_labels) & (group[k] == 0)) ? score : 0;
    }
    for (int k = 0; k < o->padded; k += LANES) {
        vec c = load(criterion + k);
        most_negative = smaller(most_negative, c);
        most_positive = larger(most_positive, c);
        least_negative = if_greater(zero, c, larger(least_negative, c), least_negative);
        least_positive = if_greater(c, zero, smaller(least_positive, c), least_positive);
    }
    const float negative_from = -largest_lane(negate(most_negative)), negative_bins = o->negative_bins;
    const float positive_from = -largest_lane(negate(least_positive)), positive_bins = o->positive_bins;
    const float negative_span = largest_lane(least_negative) - negative_from;
    const float positive_span = largest_lane(most_positive) - positive_from;
    for (int k = 0; k < o->padded; k++) {
        float c = criterion[k], bins = c < 0 ? negative_bins : positive_bins;
        float from = c < 0 ? negative_from : positive_from, span = c < 0 ? negative_span : positive_span;
        float place = (c - from) / span * bins;
        place = span > 0 ? place : 0;
        place = place < bins - 1 ? place : bins - 1;
        group[k] = (int32_t)(c == 0 ? -1 : place) + (c > 0 ? (int32_t)negative_bins : 0);
    }
    return o->negative_bins + o->positive_bins;
}

/* Says which unknown of the linear system each label shares, or -1 if its score is 0, and returns their
 * number. `group` has `padded` items. With `choose` false it holds the result of `choose_labels`. */
INLINE int group_labels(const Objective *o, const float *sum, int choose, int32_t *group, float *scratch) {
    if (choose && takes_all_labels(o)) memset(group, 0, o->padded * sizeof *group);
    else if (choose) choose_labels(o, sum, group, scratch);
    if (o->positive_bins) return bin_labels(o, sum, group, scratch);
    int n = 0;
    for (int k = 0; k < o->n_labels; k++)
        group[k] = group[k] == 0 && (o->l1 == 0 || fabsf(sum[k]) > o->l1) ? n++ : -1;
    return n;
}

INLINE int most_unknowns(const Objective *o) {
    return o->positive_bins ? o->negative_bins + o->positive_bins : o->n_labels;
}

/* Eight linear systems are solved at once, one in each lane. They are stored as the lower triangle of the
 * coefficients, with the ordinates as one more row. */
INLINE float *cell(float *systems, int i, int j) { return systems + ((size_t)i * (i + 1) / 2 + j) * LANES; }

static size_t full_scratch_size(const Objective *o) {
    size_t m = most_unknowns(o) + 2;
    return m * (m + 3) / 2 * LANES + (m + 4) * o->padded + triangle_size(o->n_labels);
}

/* (6.13) with an unknown for every label. */
INLINE void write_plain_system(const Objective *o, const float *sum, float *lane) {
    const int n = o->n_labels;
    const float *row = sum + 2 * o->padded;
    for (int i = 0; i < n; row += whole_vectors(i++)) {
        for (int j = 0; j < i; j++) *cell(lane, i, j) = row[j];
        *cell(lane, i, i) = regularised(sum[o->padded + i], o->l2);
        *cell(lane, n, i) = sum[i];
    }
}

/* (8.8), (8.9) and (8.13), into a lane that holds zeros. The triangle's rows are merged by group as vectors,
 * and only then its columns, one by one. */
INLINE void write_grouped_system(const Objective *o, const float *sum, float *lane, int32_t *group, float *scratch) {
    const int n_groups = group_labels(o, sum, 1, group, scratch), m = most_unknowns(o), padded = o->padded;
    const float *row = sum + 2 * padded;
    memset(scratch, 0, (size_t)n_groups * padded * sizeof(float));
    for (int i = 0; i < o->n_labels; row += whole_vectors(i++)) {
        if (group[i] < 0) continue;
        float *merged = scratch + (size_t)group[i] * padded;
        for (int j = 0; j < i; j += LANES) store(merged + j, add(load(merged + j), load(row + j)));
        *cell(lane, group[i], group[i]) += regularised(sum[padded + i], o->l2);
        *cell(lane, m, group[i]) += shrunk(sum[i], o->l1);
    }
    for (int j = 0; j < o->n_labels; j++) {
        const int q = group[j];
        if (q < 0) continue;
        for (int p = 0; p < n_groups; p++)
            if (p != q) *(p > q ? cell(lane, p, q) : cell(lane, q, p)) += scratch[(size_t)p * padded + j];
    }
}

/* The same for complete heads with one bin for each sign, where a gradient's sign is all that binning needs. */
INLINE void write_two_bin_system(const Objective *o, const float *sum, float *lane, float *restrict scratch) {
    const int padded = o->padded;
    float *is_negative = scratch, *is_positive = scratch + padded, *neither = scratch + 2 * padded;
    const vec zero = splat(0), one = splat(1);
    vec g0 = zero, g1 = zero, h0 = zero, h1 = zero, even = zero, odd = zero;
    for (int k = 0; k < padded; k += LANES) {
        vec g = load(sum + k), h = add(positive_part(load(sum + padded + k)), splat(o->l2));
        vec negative = if_greater(g, zero, one, zero), positive = if_greater(zero, g, one, zero);
        g0 = add(g0, mul(g, negative)), h0 = add(h0, mul(h, negative));
        g1 = add(g1, mul(g, positive)), h1 = add(h1, mul(h, positive));
        store(is_negative + k, negative), store(is_positive + k, positive), store(neither + k, zero);
    }
    const float *row = sum + 2 * padded;
    for (int i = 1; i < o->n_labels; i++) {
        const float *in_other_bin = scratch + ((sum[i] > 0) + 2 * (sum[i] == 0)) * padded;
        for (int j = 0; j < i; j += LANES, row += LANES) {
            vec next = add(even, mul(load(row), load(in_other_bin + j)));
            even = odd, odd = next;
        }
    }
    *cell(lane, 0, 0) = sum_lanes(h0), *cell(lane, 1, 0) = sum_lanes(add(even, odd)), *cell(lane, 1, 1) = sum_lanes(h1);
    *cell(lane, 2, 0) = sum_lanes(g0), *cell(lane, 2, 1) = sum_lanes(g1);
}

/* g' A^-1 g for each lane, from A = L D L'. An unknown whose pivot vanishes is left at zero. */
INLINE vec solve_for_qualities(float *systems, int m, float *inverse_pivots) {
    vec quality = splat(0);
    for (int i = 0; i <= m; i++) {
        float *row = cell(systems, i, 0);
        for (int j = 1; j < i; j++) {
            const float *factors = cell(systems, j, 0);
            vec even = load(row + j * LANES), odd = splat(0);
            int k = 0;
            for (; k + 1 < j; k += 2) {
                even = sub(even, mul(load(row + k * LANES), load(factors + k * LANES)));
                odd = add(odd, mul(load(row + (k + 1) * LANES), load(factors + (k + 1) * LANES)));
            }
            if (k < j) odd = add(odd, mul(load(row + k * LANES), load(factors + k * LANES)));
            store(row + j * LANES, sub(even, odd));
        }
        quality = splat(0);
        for (int j = 0; j < i; j++) {
            vec entry = load(row + j * LANES), factor = mul(entry, load(inverse_pivots + j * LANES));
            quality = add(quality, mul(entry, factor));
            store(row + j * LANES, factor);
        }
        vec diagonal = load(row + i * LANES), pivot = sub(diagonal, quality);
        store(inverse_pivots + i * LANES, if_greater(larger(pivot, negate(pivot)), mul(diagonal, splat(1e-5f)),
                                                     divide(splat(1), pivot), splat(0)));
    }
    return quality;
}

/* Algorithm 11 for n full sums and their complements: four of each fill the lanes, since one small system
 * has too little work for a vector. Scratch: `full_scratch_size` floats. */
KERNEL void rate_by_full_hessian(const Objective *o, const float *sums, int sum_width, int n, const float *total,
                                 float *inside, float *outside, int32_t *group, float *scratch) {
    const int m = most_unknowns(o), is_whole = takes_all_labels(o) && o->l1 == 0;
    const int is_plain = is_whole && !o->positive_bins, has_two_bins = is_whole && o->positive_bins && m == 2;
    float *systems = scratch, *inverse_pivots = cell(systems, m + 1, 0);
    float *restrict complement = inverse_pivots + (m + 1) * LANES, *merged = complement + sum_width;
    for (int first = 0; first < n; first += LANES / 2) {
        const int size = n - first < LANES / 2 ? n - first : LANES / 2;
        if (!is_plain || size < LANES / 2) memset(systems, 0, (inverse_pivots - systems) * sizeof(float));
        for (int lane = 0; lane < 2 * size; lane++) {
            const float *sum = sums + (size_t)(first + lane / 2) * sum_width;
            if (lane % 2) {
                for (int j = 0; j < sum_width; j += LANES) store(complement + j, sub(load(total + j), load(sum + j)));
                sum = complement;
            }
            if (is_plain) write_plain_system(o, sum, systems + lane);
            else if (has_two_bins) write_two_bin_system(o, sum, systems + lane, merged);
            else write_grouped_system(o, sum, systems + lane, group, merged);
        }
        float qualities[LANES];
        store(qualities, solve_for_qualities(systems, m, inverse_pivots));
        for (int i = 0; i < size; i++) {
            inside[first + i] = qualities[2 * i];
            outside[first + i] = qualities[2 * i + 1];
        }
    }
}

#endif
