/* Under an example-wise loss the Hessian has entries off the diagonal. These kernels sum them, and
 * rate candidates by solving (6.13), with or without the label bins of chapter 8.
 *
 * A full sum is a plain sum followed by the Hessian's strict lower triangle, whose row i is padded with
 * zeros to a multiple of 8, so that each row is whole vectors. */
#ifndef WORKBENCH_FULL_HESSIAN_H
#define WORKBENCH_FULL_HESSIAN_H

#include "objective.h"
#include "transpose.h"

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

/* The share rounded up, and at least one. */
INLINE int bins_for(double share, int n_labels) { return (int)(share * n_labels - 1e-9) + 1; }

/* (8.1), (8.4) and (8.5): moves the labels whose group is 0 into their bins, which have equal widths.
 * The negative scores' bins come first, and a score of 0 gets -1. With `takes_all`, `group` is only written.
 * `criterion` is scratch for `padded` floats. */
INLINE int bin_labels(const Objective *o, const float *sum, int takes_all, int32_t *restrict group,
                      float *restrict criterion) {
    const int padded = o->padded, n_bins = o->negative_bins + o->positive_bins;
    const vec zero = splat(0), one = splat(1), far = splat(-INFINITY);
    /* The two ends of each sign's range, the lower one negated, so that all four are maxima. */
    vec ends[4] = {zero, far, far, zero}, n_negative = zero, n_positive = zero;
    for (int k = 0; k < padded; k += LANES) {
        vec g = load(sum + k), h = add(positive_part(load(sum + padded + k)), splat(o->l2));
        vec c = divide(negate(shrunk_lanes(g, o->l1)), h); /* 0 for the padding, which has no gradient */
        if (!takes_all) {
            for (int i = k; i < k + LANES; i++) criterion[i] = i < o->n_labels && group[i] == 0;
            c = if_greater(load(criterion + k), zero, c, zero);
        }
        store(criterion + k, c);
        ends[0] = larger(ends[0], negate(c));
        ends[1] = larger(ends[1], if_greater(zero, c, c, far));
        ends[2] = larger(ends[2], if_greater(c, zero, negate(c), far));
        ends[3] = larger(ends[3], c);
        n_negative = add(n_negative, if_greater(zero, c, one, zero));
        n_positive = add(n_positive, if_greater(c, zero, one, zero));
    }
    float end[4], unused[4];
    reduce_fours(end, unused, ends, ends, 1);
    int negative_bins = o->negative_bins, positive_bins = o->positive_bins;
    if (o->bin_share) {
        negative_bins = bins_for(o->bin_share, (int)sum_lanes(n_negative));
        positive_bins = bins_for(o->bin_share, (int)sum_lanes(n_positive));
    }
    for (int k = 0; k < padded; k += LANES) {
        vec c = load(criterion + k), bins = if_greater(zero, c, splat(negative_bins), splat(positive_bins));
        vec from = if_greater(zero, c, splat(-end[0]), splat(-end[2]));
        vec span = sub(if_greater(zero, c, splat(end[1]), splat(end[3])), from);
        vec place = if_greater(span, zero, mul(divide(sub(c, from), span), bins), zero);
        float places[LANES], firsts[LANES];
        store(places, if_greater(magnitude(c), zero, smaller(sub(bins, one), place), splat(-1)));
        store(firsts, if_greater(c, zero, splat(negative_bins), zero));
        for (int i = 0; i < LANES; i++) group[k + i] = (int32_t)places[i] + (int32_t)firsts[i];
    }
    return n_bins;
}

/* Says which unknown of the linear system each label shares, or -1 if its score is 0, and returns their
 * number. `group` has `padded` items. With `choose` false it holds the result of `choose_labels`. */
INLINE int group_labels(const Objective *o, const float *sum, int choose, int32_t *group, float *scratch) {
    if (choose && takes_all_labels(o) && o->positive_bins) return bin_labels(o, sum, 1, group, scratch);
    if (choose && takes_all_labels(o)) memset(group, 0, o->padded * sizeof *group);
    else if (choose) choose_labels(o, sum, group, scratch);
    if (o->positive_bins) return bin_labels(o, sum, 0, group, scratch);
    int n = 0;
    for (int k = 0; k < o->padded; k++)
        group[k] = k < o->n_labels && group[k] == 0 && (o->l1 == 0 || fabsf(sum[k]) > o->l1) ? n++ : -1;
    return n;
}

INLINE int most_unknowns(const Objective *o) {
    return o->positive_bins ? o->negative_bins + o->positive_bins : o->n_labels;
}

/* Eight linear systems are solved at once, one in each lane. They are stored as the lower triangle of the
 * coefficients, with the ordinates as one more row. */
INLINE float *cell(float *systems, int i, int j) { return systems + ((size_t)i * (i + 1) / 2 + j) * LANES; }

/* The floats that `write_grouped_system` merges into. */
INLINE size_t merged_size(const Objective *o) {
    return (size_t)whole_vectors(most_unknowns(o) + 2) * (o->padded + most_unknowns(o) + 1);
}

static size_t full_scratch_size(const Objective *o) {
    size_t m = most_unknowns(o) + 2;
    return m * (m + 3) / 2 * LANES + 5 * o->padded + triangle_size(o->n_labels) + merged_size(o);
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

/* (8.8), (8.9) and (8.13) for these groups, into a lane that holds zeros.
 *
 * Adding up single floats would cost more than the smaller system saves. So the triangle's rows are merged by group
 * as vectors, and then, transposed, its columns. The gradients and the diagonal go along as two further rows.
 * `merged` holds `merged_size` zeros before and after. */
INLINE void write_grouped_system(const Objective *o, size_t padded, const float *sum, float *lane,
                                 const int32_t *group, int n_groups, float *restrict merged) {
    const int n_labels = o->n_labels, m = most_unknowns(o), gradients = n_groups, diagonal = n_groups + 1;
    const ptrdiff_t height = whole_vectors(n_groups + 2);
    float *by_rows = merged, *by_both = merged + height * padded + height; /* whose row -1 takes the ungrouped */
    const float *row = sum + 2 * padded;
    for (size_t k = 0; k < padded; k += LANES) {
        store(by_rows + gradients * padded + k, shrunk_lanes(load(sum + k), o->l1));
        store(by_rows + diagonal * padded + k, add(positive_part(load(sum + padded + k)), splat(o->l2)));
    }
    for (int length = LANES; length <= (int)padded; length += LANES) /* eight rows have each length */
        for (int i = length - LANES + 1; i <= length && i < n_labels; i++, row += length) {
            if (group[i] < 0) continue;
            float *target = by_rows + group[i] * padded;
            for (int j = 0; j < length; j += LANES) store(target + j, add(load(target + j), load(row + j)));
        }
    for (ptrdiff_t p = 0; p < height; p += LANES)
        for (size_t j = 0; j < padded; j += LANES) {
            vec columns[LANES];
            load_columns(columns, by_rows + p * padded + j, padded);
            for (int i = 0; i < LANES; i++) {
                float *target = by_both + group[j + i] * height + p;
                store(target, add(load(target), columns[i]));
                store(by_rows + (p + i) * padded + j, splat(0));
            }
        }
    for (int p = 0; p < n_groups; p++) { /* the triangle has each pair of labels once, on either side */
        for (int q = 0; q < p; q++) *cell(lane, p, q) = by_both[p * height + q] + by_both[q * height + p];
        *cell(lane, p, p) = by_both[p * height + diagonal];
        *cell(lane, m, p) = by_both[p * height + gradients];
    }
    memset(by_both - height, 0, (n_groups + 1) * height * sizeof(float));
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
        /* Where scores overshoot, Hessians get so small that their products are subnormal, and ten times slower.
         * So a factor that is far below the rounding error counts as zero. */
        const vec negligible = splat(i < m ? 1e-10f : 0);
        quality = splat(0);
        for (int j = 0; j < i; j++) {
            vec entry = load(row + j * LANES), factor = mul(entry, load(inverse_pivots + j * LANES));
            factor = if_greater(negligible, magnitude(factor), splat(0), factor);
            quality = add(quality, mul(entry, factor));
            store(row + j * LANES, factor);
        }
        vec diagonal = load(row + i * LANES), pivot = sub(diagonal, quality);
        store(inverse_pivots + i * LANES, if_greater(magnitude(pivot), mul(diagonal, splat(1e-5f)),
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
    float *restrict complement = inverse_pivots + (m + 1) * LANES;
    float *per_label = complement + sum_width, *merged = per_label + 3 * o->padded;
    if (!is_plain && !has_two_bins) memset(merged, 0, merged_size(o) * sizeof(float));
    for (int first = 0; first < n; first += LANES / 2) {
        const int size = n - first < LANES / 2 ? n - first : LANES / 2;
        if (!is_plain || size < LANES / 2) memset(systems, 0, (inverse_pivots - systems) * sizeof(float));
        for (int lane = 0; lane < 2 * size; lane++) {
            const float *sum = sums + (size_t)(first + lane / 2) * sum_width;
            if (lane % 2) {
                for (int j = 0; j < sum_width; j += LANES) store(complement + j, sub(load(total + j), load(sum + j)));
                sum = complement;
            }
            if (is_plain) {
                write_plain_system(o, sum, systems + lane);
            } else if (has_two_bins) {
                write_two_bin_system(o, sum, systems + lane, per_label);
            } else {
                const int n_groups = group_labels(o, sum, 1, group, per_label);
                WITH_WIDTH(2 * o->padded, write_grouped_system(o, W / 2, sum, systems + lane, group, n_groups, merged))
            }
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
