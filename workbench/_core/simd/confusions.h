/* Confusion matrices from the sums of covering, whose columns `covering/head_quality.pxd` describes.
 *
 * A body is given by `sum`. If `complement_of` is not NULL, the body covers that sum minus `sum`. */
#ifndef WORKBENCH_CONFUSIONS_H
#define WORKBENCH_CONFUSIONS_H

#include "bits.h"

/* One column of the body's sum. A subtraction may have rounded it to just below zero. */
INLINE float covered_weight(const float *sum, const float *complement_of, int column) {
    float weight = complement_of ? complement_of[column] - sum[column] : sum[column];
    return weight > 0 ? weight : 0;
}

/* The cells of n predictions. `tp` to `tn` are the first columns of the sums that each cell is taken from. */
INLINE void fill_cells(double *restrict cells, size_t stride, int n, const float *sum, const float *complement_of,
                       const float *all, int tp, int fp, int fn, int tn) {
    for (int k = 0; k < n; k++) {
        float missed = all[fn + k] - covered_weight(sum, complement_of, fn + k);
        float avoided = all[tn + k] - covered_weight(sum, complement_of, tn + k);
        cells[k] = covered_weight(sum, complement_of, tp + k);
        cells[stride + k] = covered_weight(sum, complement_of, fp + k);
        cells[2 * stride + k] = missed > 0 ? missed : 0;
        cells[3 * stride + k] = avoided > 0 ? avoided : 0;
    }
}

/* (5.2) to (5.5) for each prediction of n_bodies sums that lie `width` apart. The result is four runs, `stride`
 * apart, of tp, fp, fn and tn, body after body, so that one vector loop of a heuristic rates them all. The
 * uncovered examples are counted in the columns from `counted_at` on. */
KERNEL void fill_confusions(double *cells, size_t stride, const float *sums, size_t width, int n_bodies,
                            const float *complement_of, const float *all, int n_labels, int n_predictions,
                            int counts_relevance, int counted_at) {
    const int relevant = 0, irrelevant = n_labels, ones = counted_at, zeros = counted_at + n_labels;
    for (int i = 0; i < n_bodies; i++, sums += width, cells += n_predictions) {
        fill_cells(cells, stride, n_labels, sums, complement_of, all, relevant, irrelevant, ones, zeros);
        if (n_predictions > n_labels)
            fill_cells(cells + n_labels, stride, n_labels, sums, complement_of, all, irrelevant, relevant,
                       counts_relevance ? ones : zeros, counts_relevance ? zeros : ones);
    }
}

/* Example-based averaging: the mean heuristic of the examples that have a label that counts.
 *
 * Examples of one pattern have one confusion matrix, which population counts find 64 labels at a time. A pattern
 * is n_words each for the labels that count, the relevant ones and the open ones, and has a column of the sums from
 * `first` on. With `counts_set`, a covered example is skipped if the head has none of its open labels.
 * `head` is n_words for its labels and n_words for those that it calls relevant. `if_covered` holds the heuristic
 * of an example with r labels right and w wrong at [r * stride + w], and `if_uncovered` that with fn r and tn w. */
KERNEL double average_over_patterns(const uint64_t *patterns, int n_patterns, int n_words, const uint64_t *head,
                                    const float *sum, const float *complement_of, const float *all, int first,
                                    const double *if_covered, const double *if_uncovered, int stride,
                                    int is_independent, int counts_relevance, int counts_set) {
    double total = 0, weight = 0;
    for (int p = 0; p < n_patterns; p++) {
        const uint64_t *counted = patterns + 3 * (size_t)p * n_words, *relevant = counted + n_words;
        const uint64_t *open = relevant + n_words;
        int size = 0, right = 0, n_relevant = 0, is_judged = !counts_set;
        for (int i = 0; i < n_words; i++) {
            uint64_t counting = is_independent ? counted[i] : counted[i] & head[i];
            is_judged |= (open[i] & head[i]) != 0;
            size += count_bits(counting), n_relevant += count_bits(counting & relevant[i]);
            right += count_bits(counting & ~(relevant[i] ^ head[n_words + i]));
        }
        int missed = counts_relevance ? n_relevant : right;
        double whole = size ? all[first + p] : 0, inside = size ? covered_weight(sum, complement_of, first + p) : 0;
        total += is_judged * inside * if_covered[right * stride + size - right] +
                 (whole - inside) * if_uncovered[missed * stride + size - missed];
        weight += is_judged ? whole : whole - inside;
    }
    return weight > 0 ? total / weight : 0;
}

#endif
