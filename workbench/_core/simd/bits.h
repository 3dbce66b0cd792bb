/* Sets of examples as bits, 64 to a word and the lowest first. Bits past the last example are 0. */
#ifndef WORKBENCH_BITS_H
#define WORKBENCH_BITS_H

#include "simd.h"

#ifdef __GNUC__
#define count_bits(word) __builtin_popcountll(word)
#define lowest_bit(word) __builtin_ctzll(word)
#else /* MSVC */
#include <intrin.h>
#ifdef _M_ARM64
#define count_bits(word) (int)_CountOneBits64(word)
#else
#define count_bits(word) (int)__popcnt64(word)
#endif
#define lowest_bit(word) count_bits(~(word) & ((word) - 1))
#endif

/* The word for 64 bytes that are each 0 or 1. */
INLINE uint64_t word_of_flags(const uint8_t *mask) {
    uint64_t word = 0, eight;
    for (int j = 0; j < 64; j += 8) {
        memcpy(&eight, mask + j, 8);
        word |= (eight * 0x0102040810204080ULL) >> 56 << j; /* gathers the low bit of each byte */
    }
    return word;
}

KERNEL int count_members(const uint64_t *a, int n_words) {
    int n = 0;
    for (int i = 0; i < n_words; i++) n += count_bits(a[i]);
    return n;
}

/* out = a & b; out may be a or b. */
KERNEL void intersect(uint64_t *out, const uint64_t *a, const uint64_t *b, int n_words) {
    for (int i = 0; i < n_words; i++) out[i] = a[i] & b[i];
}

/* The number of examples that are in one of the two sets but not in both. */
KERNEL int count_differences(const uint64_t *a, const uint64_t *b, int n_words) {
    int n = 0;
    for (int i = 0; i < n_words; i++) n += count_bits(a[i] ^ b[i]);
    return n;
}

/* Lists the members of a & ~without in ascending order, and returns how many there are. */
KERNEL int list_members(int32_t *rows, const uint64_t *a, const uint64_t *without, int n_words) {
    int n = 0;
    for (int i = 0; i < n_words; i++)
        for (uint64_t word = without ? a[i] & ~without[i] : a[i]; word; word &= word - 1)
            rows[n++] = 64 * i + lowest_bit(word);
    return n;
}

/* words[t] has a bit for each of n <= 64 values that is at most thresholds[t]; NaN has none.
 * The inner loop has no branch, so that it becomes vector comparisons. */
KERNEL void compare_with_each(uint64_t *words, const double *thresholds, int n_thresholds, const double *values,
                              uint64_t n) {
    for (int t = 0; t < n_thresholds; t++) {
        uint64_t word = 0;
        for (uint64_t i = 0; i < n; i++) word |= (uint64_t)(values[i] <= thresholds[t]) << i;
        words[t] = word;
    }
}

/* Changes the count of each member of `cover`, and keeps in `uncovered` the examples whose count is 0. */
KERNEL void count_covers(int32_t *counts, uint64_t *uncovered, const uint64_t *cover, int change, int n_words) {
    for (int i = 0; i < n_words; i++) {
        uint64_t bare = uncovered[i] & ~cover[i];
        for (uint64_t word = cover[i]; word; word &= word - 1)
            bare |= (uint64_t)((counts[64 * i + lowest_bit(word)] += change) == 0) << lowest_bit(word);
        uncovered[i] = bare;
    }
}

/* The positive and the negative examples in a set: their weights, and their numbers. */
typedef struct {
    double positive, negative;
    int n_positive, size;
} Tally;

/* The tally of a & b. NULL weights are all 1. */
KERNEL Tally tally(const uint64_t *a, const uint64_t *b, const uint64_t *positives, const double *weights,
                   int n_words) {
    Tally sum = {0, 0, 0, 0};
    for (int i = 0; i < n_words; i++) {
        sum.size += count_bits(a[i] & b[i]);
        sum.n_positive += count_bits(a[i] & b[i] & positives[i]);
    }
    if (!weights) return (Tally){sum.n_positive, sum.size - sum.n_positive, sum.n_positive, sum.size};
    for (int i = 0; i < n_words; i++) {
        for (uint64_t word = a[i] & b[i] & positives[i]; word; word &= word - 1)
            sum.positive += weights[64 * i + lowest_bit(word)];
        for (uint64_t word = a[i] & b[i] & ~positives[i]; word; word &= word - 1)
            sum.negative += weights[64 * i + lowest_bit(word)];
    }
    return sum;
}

#endif
