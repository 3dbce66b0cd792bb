/* Adds the heads of rules to the scores of the 64 examples in a block. */
#ifndef WORKBENCH_SCORES_H
#define WORKBENCH_SCORES_H

#include "bits.h"

INLINE void add_head(double *restrict scores, const double *restrict head, int padded) {
    for (int k = 0; k < padded; k++) scores[k] += head[k];
}

INLINE void add_heads_of(double *restrict scores, int padded, const double *restrict heads, const uint64_t *words,
                         int n_rules) {
    for (int rule = 0; rule < n_rules; rule++, heads += padded)
        for (uint64_t word = words[rule]; word; word &= word - 1)
            add_head(scores + (size_t)lowest_bit(word) * padded, heads, padded);
}

/* scores[example] += heads[rule] for each bit of words[rule]. Both have rows of `padded` doubles, a multiple of 4,
 * so that a head is whole vectors; the 64 rows of scores stay in the cache while the heads stream past. */
KERNEL void add_dense_heads(double *scores, int padded, const double *heads, const uint64_t *words, int n_rules) {
    if (padded == 8) add_heads_of(scores, 8, heads, words, n_rules);
    else if (padded == 16) add_heads_of(scores, 16, heads, words, n_rules);
    else add_heads_of(scores, padded & ~3, heads, words, n_rules);
}

#endif
