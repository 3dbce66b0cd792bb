/* Sums over rows of a table of statistics, which has a row of `width` floats per example.
 *
 * A width is 4 or a multiple of 8, so that adding an example is a few whole vectors. Each kernel is an INLINE
 * `..._of` and a KERNEL that calls it with a constant width. The order of additions is part of the result. */
#ifndef WORKBENCH_SUMS_H
#define WORKBENCH_SUMS_H

#include "simd.h"

/* Short rows are spelled out in vectors; long ones are left to the compiler, which uses the widest it has. */
INLINE void add_row(float *restrict sum, const float *restrict row, int width) {
    if (width == 4) add_halves(sum, sum, row);
    else if (width <= NARROW) for (int j = 0; j < width; j += LANES) store(sum + j, add(load(sum + j), load(row + j)));
    else for (int j = 0; j < width; j++) sum[j] += row[j];
}

/* sum += (a + b) + (c + d): a quarter of the stores, and a quarter of the chain of dependent additions. */
INLINE void add_four_rows(float *restrict sum, const float *restrict a, const float *restrict b,
                          const float *restrict c, const float *restrict d, int width) {
    if (width == 4) {
        float ab[4], cd[4];
        add_halves(ab, a, b), add_halves(cd, c, d), add_halves(ab, ab, cd), add_halves(sum, sum, ab);
        return;
    }
    for (int j = 0; j < width; j += LANES)
        store(sum + j, add(load(sum + j), add(add(load(a + j), load(b + j)), add(load(c + j), load(d + j)))));
}

INLINE void copy_row(float *restrict to, const float *restrict row, int width) {
    if (width == 4) memcpy(to, row, 4 * sizeof(float));
    else if (width <= NARROW) for (int j = 0; j < width; j += LANES) store(to + j, load(row + j));
    else for (int j = 0; j < width; j += LANES) store(to + j, add(load(row + j), splat(0))); /* or GCC calls memmove */
}

/* Sets `sum` to a zeroed running sum: in registers if it is narrow, and otherwise in the scratch. */
#define RUNNING_SUM(sum, width, scratch)                                      \
    vec registers[NARROW / LANES] = {splat(0)};                               \
    float *restrict sum = (width) <= NARROW ? (float *)registers : (scratch); \
    if ((width) > NARROW) memset(sum, 0, (width) * sizeof(float))

/* `add_four_rows` for long ones, while the four at `coming` are fetched. */
INLINE void add_four_long_rows(float *restrict sum, const float *restrict table, size_t stride, int width,
                               const int32_t *rows, const int32_t *coming) {
    const float *row[4], *next[4];
    for (int r = 0; r < 4; r++) row[r] = table + rows[r] * stride, next[r] = table + coming[r] * stride;
    for (int j = 0; j < width; j += 2 * LANES) {
        for (int r = 0; r < 4; r++) PREFETCH(next[r] + j);
        add_four_rows(sum + j, row[0] + j, row[1] + j, row[2] + j, row[3] + j, 2 * LANES);
    }
}

INLINE void sum_rows_of(float *restrict sum, const float *restrict table, size_t stride, int width,
                        const int32_t *rows, int n) {
    if (n == 0) {
        memset(sum, 0, width * sizeof(float));
        return;
    }
    copy_row(sum, table + rows[0] * stride, width);
    int i = 1;
    if (width > NARROW && width % (2 * LANES) == 0)
        for (; i + 12 <= n; i += 4) add_four_long_rows(sum, table, stride, width, rows + i, rows + i + 8);
    for (; i + 4 <= n; i += 4)
        add_four_rows(sum, table + rows[i] * stride, table + rows[i + 1] * stride,
                      table + rows[i + 2] * stride, table + rows[i + 3] * stride, width);
    for (; i < n; i++) add_row(sum, table + rows[i] * stride, width);
}

/* sum = the first `width` columns of the given rows, which lie `stride` apart, added up. */
KERNEL void sum_rows(float *sum, const float *table, size_t stride, int width, const int32_t *rows, int n) {
    WITH_WIDTH(width, sum_rows_of(sum, table, stride, W, rows, n))
}

/* sums[g] = the sum of rows[bounds[g]:bounds[g + 1]], for each group g. */
KERNEL void sum_row_groups(float *sums, const float *table, int width, const int32_t *rows,
                           const int32_t *bounds, int n_groups) {
    WITH_WIDTH(width, for (int g = 0; g < n_groups; g++)
        sum_rows_of(sums + (size_t)g * W, table, W, W, rows + bounds[g], bounds[g + 1] - bounds[g]))
}

#define FILLED_TOGETHER 4 /* histograms that share one reading of a row */

/* A row is loaded once and added to a bin of each feature. Those additions do not wait for each other, as
 * successive ones to the same bin do. */
INLINE void fill_together(float *bins, size_t stride, const float *table, int width, const uint8_t **codes,
                          size_t step, int n_features, const int32_t *rows, int n) {
    const uint8_t *columns[FILLED_TOGETHER];
    const int n_prefetching = steps_that_prefetch(rows, n);
    for (int f = 0; f < n_features; f++) columns[f] = codes[f];
    for (int i = 0; i < n; i++) {
        const size_t row = (uint32_t)rows[i];
        const float *values = table + row * width;
        float *bin[FILLED_TOGETHER];
        if (i < n_prefetching) {
            const size_t coming = (uint32_t)rows[i + AHEAD];
            PREFETCH(table + coming * width), PREFETCH(table + coming * width + width - 1);
            if (step > 1) PREFETCH(columns[0] + coming * step);
        }
        for (int f = 0; f < n_features; f++) bin[f] = bins + f * stride + (size_t)columns[f][row * step] * width;
        if (width == 4) for (int f = 0; f < n_features; f++) add_halves(bin[f], bin[f], values);
        else for (int j = 0; j < width; j += LANES) {
            const vec part = load(values + j);
            for (int f = 0; f < n_features; f++) store(bin[f] + j, add(load(bin[f] + j), part));
        }
    }
}

INLINE void fill_histograms_of(float *bins, size_t stride, const float *table, int width, const uint8_t **codes,
                               size_t step, int n_features, const int32_t *rows, int n) {
    for (int f = 0; f < n_features; f += FILLED_TOGETHER, bins += FILLED_TOGETHER * stride) switch (n_features - f) {
        case 1: fill_together(bins, stride, table, width, codes + f, step, 1, rows, n); break;
        case 2: fill_together(bins, stride, table, width, codes + f, step, 2, rows, n); break;
        case 3: fill_together(bins, stride, table, width, codes + f, step, 3, rows, n); break;
        default: fill_together(bins, stride, table, width, codes + f, step, FILLED_TOGETHER, rows, n);
    }
}

/* Algorithm 10: adds each given row to the bin that its code names, in histograms that lie `stride` apart.
 * A bin is a sum of `width` floats, and codes[f] has a byte per example, which lie `step` apart. */
KERNEL void fill_histograms(float *bins, size_t stride, const float *table, int width, const uint8_t **codes,
                            size_t step, int n_features, const int32_t *rows, int n) {
    WITH_WIDTH(width, fill_histograms_of(bins, stride, table, W, codes, step, n_features, rows, n))
}

INLINE int pack_bins_of(float *restrict sums, int32_t *restrict codes, const float *restrict bins, int n_bins,
                        int width, int count_at, int cumulative, float *restrict scratch) {
    int n = 0;
    RUNNING_SUM(running, width, scratch);
    for (int code = 0; code < n_bins; code++) {
        const float *bin = bins + (size_t)code * width;
        if (cumulative) add_row(running, bin, width);
        copy_row(sums + (size_t)n * width, cumulative ? running : bin, width);
        codes[n] = code;
        n += bin[count_at] > 0;
    }
    return n;
}

/* Lists the bins that hold an example: their codes, and their sums or running sums. Returns how many.
 * Every bin is written and only the count advances, since a branch on empty bins is hard to predict. */
KERNEL int pack_bins(float *sums, int32_t *codes, const float *bins, int n_bins, int width, int count_at,
                     int cumulative, float *scratch) {
    if (cumulative) {
        WITH_WIDTH(width, return pack_bins_of(sums, codes, bins, n_bins, W, count_at, 1, scratch))
    }
    return pack_bins_of(sums, codes, bins, n_bins, width, count_at, 0, scratch);
}

INLINE void add_two_rows(float *restrict out, const float *a, const float *b, int width) {
    if (width == 4) add_halves(out, a, b);
    else for (int j = 0; j < width; j += LANES) store(out + j, add(load(a + j), load(b + j)));
}

INLINE void cumulate_of(float *restrict sums, int n, int width, float *restrict carry, float *restrict scratch) {
    RUNNING_SUM(running, width, scratch);
    for (int i = 0; i < n; i++) {
        float *sum = sums + (size_t)i * width;
        add_row(running, sum, width);
        add_two_rows(sum, running, carry, width);
    }
    add_row(carry, running, width);
}

/* Turns sums into running sums that start at `carry`, and advances it. The carry is added last, so
 * that rounding errors grow with the number of calls and not with the number of rows. */
KERNEL void cumulate(float *sums, int n, int width, float *carry, float *scratch) {
    WITH_WIDTH(width, cumulate_of(sums, n, W, carry, scratch))
}

INLINE void cumulate_row_groups_of(float *restrict sums, const float *restrict table, int width, const int32_t *rows,
                                   const int32_t *bounds, int n_groups, float *restrict carry,
                                   float *restrict scratch) {
    RUNNING_SUM(running, width, scratch);
    for (int i = bounds[0], g = 0; g < n_groups; g++) {
        do add_row(running, table + (size_t)rows[i] * width, width);
        while (++i < bounds[g + 1]);
        add_two_rows(sums + (size_t)g * width, running, carry, width);
    }
    add_row(carry, running, width);
}

/* `sum_row_groups` and then `cumulate` in one pass, for groups that are small but not empty. */
KERNEL void cumulate_row_groups(float *sums, const float *table, int width, const int32_t *rows,
                                const int32_t *bounds, int n_groups, float *carry, float *scratch) {
    WITH_WIDTH(width, cumulate_row_groups_of(sums, table, W, rows, bounds, n_groups, carry, scratch))
}

/* The largest of a[:n] and b[:n]. */
KERNEL float largest(const float *a, const float *b, int n) {
    vec lanes = splat(-INFINITY);
    int i = 0;
    for (; i + LANES <= n; i += LANES) lanes = larger(larger(load(a + i), load(b + i)), lanes);
    float most = i ? largest_lane(lanes) : -INFINITY;
    for (; i < n; i++) {
        float pair = a[i] > b[i] ? a[i] : b[i];
        most = pair > most ? pair : most;
    }
    return most;
}

/* The first index from i on at which a or b is at least `least`, or n. Most candidates are worse than the
 * best so far, so they are passed over sixteen at a time. */
KERNEL int next_reaching(const float *a, const float *b, int i, int n, float least) {
    if (i < n && (a[i] >= least || b[i] >= least)) return i;
    for (; i + 2 * LANES <= n; i += 2 * LANES) {
        vec n_below = splat(0), limit = splat(least), one = splat(1), zero = splat(0);
        for (int j = i; j < i + 2 * LANES; j += LANES)
            n_below = add(n_below, add(if_greater(limit, load(a + j), one, zero),
                                       if_greater(limit, load(b + j), one, zero)));
        if (sum_lanes(n_below) < 4 * LANES) break;
    }
    while (i < n && !(a[i] >= least || b[i] >= least)) i++;
    return i;
}

/* out = a + factor * b; out may be a or b. */
KERNEL void add_scaled(float *out, const float *a, float factor, const float *b, size_t n) {
    for (size_t j = 0; j < n; j++) out[j] = a[j] + factor * b[j];
}

#endif
