/* The main kernels' throughput beside this machine's limits; `scale.py kernels` builds and runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "objective.h"
#include "odds.h"

enum { PADDED = 16, WIDTH = 2 * PADDED, BINS = 32, SMALL = 1500, LARGE = 4000000, CHAINS = 12, STEPS = 1000 };

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

/* The least seconds per call, over five batches. */
#define SECONDS(calls, call) ({                                                 \
    double least = INFINITY;                                                    \
    for (int batch = 0; batch < 5; batch++) {                                   \
        double start = now();                                                   \
        for (int i = 0; i < (calls); i++) { call; __asm__("" ::: "memory"); }   \
        least = fmin(least, (now() - start) / (calls));                         \
    }                                                                           \
    least; })

KERNEL void only_read(float *out, const float *from, size_t n) {
    vec sums[4] = {splat(0)};
    for (size_t i = 0; i < n; i += 4 * LANES)
        for (int j = 0; j < 4; j++) sums[j] = add(sums[j], load(from + i + j * LANES));
    store(out, add(add(sums[0], sums[1]), add(sums[2], sums[3])));
}

/* Independent chains of operations that never leave the registers. */
KERNEL void only_compute(float *values, int divides) {
    vec x[CHAINS], factor = load(values);
    for (int j = 0; j < CHAINS; j++) x[j] = load(values + j * LANES);
    for (int step = 0; step < STEPS; step++)
        if (divides) for (int j = 0; j < CHAINS; j++) x[j] = divide(x[j], factor);
        else for (int j = 0; j < CHAINS; j++) x[j] = j % 2 ? add(x[j], factor) : mul(x[j], factor);
    for (int j = 0; j < CHAINS; j += 2) store(values + (CHAINS + j) * LANES, add(x[j], x[j + 1]));
}

static float *filled(size_t n, float value) {
    float *floats = aligned_alloc(64, (n + 15) / 16 * 64);
    for (size_t i = 0; i < n; i++) floats[i] = value;
    return floats;
}

static void report(const char *name, double rate, double limit, const char *unit) {
    printf("%-40s%7.1f of%7.1f %-24s%4.0f%%\n", name, rate / 1e9, limit / 1e9, unit, 100 * rate / limit);
}

int main(void) {
    float *table = filled((size_t)LARGE * WIDTH, 1), *bins = filled(BINS * WIDTH, 1), *ones = filled(256, 1);
    float *out = filled(256, 0);
    int32_t *rows = malloc(LARGE * sizeof *rows);
    uint8_t *codes = malloc(LARGE);
    const uint8_t *column = codes;
    for (int i = 0; i < LARGE; i++) rows[i] = i, codes[i] = rand() % BINS;

    for (int n = SMALL; n <= LARGE; n += LARGE - SMALL) {
        int calls = LARGE / n, cached = n == SMALL;
        double bytes = 4.0 * n * WIDTH, limit = bytes / SECONDS(calls, only_read(out, table, (size_t)n * WIDTH));
        report(cached ? "One histogram, rows in the cache" : "One histogram, rows in main memory",
               bytes / SECONDS(calls, fill_histograms(bins, 0, table, WIDTH, &column, 1, 1, rows, n)), limit, "GB/s read");
        report(cached ? "Sum of rows, in the cache" : "Sum of rows, in main memory",
               bytes / SECONDS(calls, sum_rows(out, table, WIDTH, WIDTH, rows, n)), limit, "GB/s read");
    }

    const double lanes = CHAINS * STEPS * LANES;
    Objective objective = {PADDED - 1, PADDED, 0, 1, PADDED};
    report("Rating thresholds",
           BINS * 2.0 * PADDED / SECONDS(20000, rate_by_diagonal(&objective, table, WIDTH, BINS, table, out,
                                                                 out + BINS, rows, bins)),
           lanes / SECONDS(500, only_compute(ones, 1)), "billion divisions/s");

    const double operations_per_label = 17; /* counted in multiply_odds */
    float *weights = filled(SMALL, 2), *factors = filled(WIDTH, 1);
    report("Updating the label-wise logistic loss",
           operations_per_label * SMALL * PADDED /
               SECONDS(1000, multiply_odds(table, PADDED, weights, factors, 0, PADDED, rows, SMALL)),
           lanes / SECONDS(2000, only_compute(ones, 0)), "billion operations/s");
}
