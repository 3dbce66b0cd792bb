/* The quality of a deterministic head for a body: (5.6), (5.7), and the slides' other variants.
 *
 * Of n labels, *prediction* k says that label k is relevant, and prediction n + k that it is not. A sum over
 * examples starts with the weight of those for which each prediction is right. */
#ifndef WORKBENCH_HEAD_QUALITY_H
#define WORKBENCH_HEAD_QUALITY_H

#include "bits.h"
#include "heuristics.h"

enum { MICRO, LABEL_BASED, EXAMPLE_BASED, MACRO };

typedef struct {
    const Heuristic *heuristic;
    double parameter;
    int averaging;
    int is_independent;      /* the labels outside the head count as predicted irrelevant */
    int counts_relevance;    /* the slides: an uncovered label is a false negative if it is relevant */
    int n_labels;
    int n_predictions;       /* those whose cells are needed: n_labels, or twice that */
    const float *all;        /* the sum over all examples */
    const double *of_counts; /* the heuristic of a covered example with r labels right and w wrong, at */
    int counts_stride;       /* [2 * (r * counts_stride + w)]; then that of an uncovered one with fn r, tn w */

    /* For example-based averaging, a sum also holds the weight of each pattern: the bits of the labels
     * that are open, and then those of the relevant ones. */
    const uint64_t *patterns;
    int n_patterns, patterns_at, n_words;
} Evaluation;

/* One body. `cells` is laid out for `Heuristic.of_many`, and `singles` is the heuristic of each prediction. */
typedef struct {
    const float *sum, *complement_of; /* if the second is not NULL, the body covers it minus the first */
    double *cells, *singles;
    size_t stride;
} Body;

/* What adds up over the predictions of a head. */
typedef struct {
    Confusion confusion;
    double singles, right, wrong;
    int size;
} Head;

INLINE float covered(const Body *body, int column) {
    float weight = body->complement_of ? body->complement_of[column] - body->sum[column] : body->sum[column];
    return weight > 0 ? weight : 0; /* it may have been rounded */
}

INLINE void fill_cells_of(const Evaluation *e, const Body *body, int right, int wrong, int fn, int tn) {
    double *restrict cells = body->cells + right;
    const float *all = e->all;
    size_t stride = body->stride;
    for (int k = 0, n = e->n_labels; k < n; k++) {
        float missed = all[fn + k] - covered(body, fn + k), avoided = all[tn + k] - covered(body, tn + k);
        cells[k] = covered(body, right + k);
        cells[stride + k] = covered(body, wrong + k);
        cells[2 * stride + k] = missed > 0 ? missed : 0;
        cells[3 * stride + k] = avoided > 0 ? avoided : 0;
    }
}

INLINE void fill_cells(const Evaluation *e, const Body *body) {
    int n = e->n_labels;
    fill_cells_of(e, body, 0, n, 0, n);
    if (e->n_predictions > n) fill_cells_of(e, body, n, 0, e->counts_relevance ? 0 : n, e->counts_relevance ? n : 0);
}

INLINE Confusion cells_of(const Body *body, int prediction) {
    const double *at = body->cells + prediction;
    return (Confusion){at[0], at[body->stride], at[2 * body->stride], at[3 * body->stride]};
}

INLINE void count_in(Head *head, const Body *body, int prediction, double sign) {
    Confusion c = cells_of(body, prediction), *sum = &head->confusion;
    sum->tp += sign * c.tp, sum->fp += sign * c.fp, sum->fn += sign * c.fn, sum->tn += sign * c.tn;
    head->singles += sign * body->singles[prediction];
}

INLINE Head empty_head(const Evaluation *e, const Body *body) {
    Head head = {{0, 0, 0, 0}, 0, 0, 0, 0};
    for (int k = 0; e->is_independent && k < e->n_labels; k++) count_in(&head, body, e->n_labels + k, 1);
    return head;
}

INLINE Head extended(const Evaluation *e, const Body *body, Head head, int prediction) {
    if (!e->is_independent || prediction < e->n_labels) count_in(&head, body, prediction, 1);
    if (e->is_independent && prediction < e->n_labels) count_in(&head, body, e->n_labels + prediction, -1);
    head.right += body->cells[prediction], head.wrong += body->cells[body->stride + prediction];
    head.size++;
    return head;
}

/* The mean over the cells of the label matrix, each of which is a confusion matrix with a single 1. */
INLINE double macro_average(const Evaluation *e, Confusion c) {
    const double *right = e->of_counts + 2 * e->counts_stride, *wrong = e->of_counts + 2;
    return ratio(c.tp * right[0] + c.fp * wrong[0] + c.fn * right[1] + c.tn * wrong[1], everything(c));
}

/* The mean over the examples that have an open label among those that count. `bits` has n_words for the
 * labels of the head, and then as many for those that it calls relevant. */
KERNEL double example_average(const Evaluation *e, const Body *body, const uint64_t *bits) {
    double sum = 0, weight = 0;
    const int n_words = e->n_words;
    for (int p = 0; p < e->n_patterns; p++) {
        const uint64_t *open = e->patterns + 2 * (size_t)p * n_words, *relevant = open + n_words;
        int size = 0, right = 0, n_relevant = 0;
        for (int i = 0; i < n_words; i++) {
            uint64_t counting = e->is_independent ? open[i] : open[i] & bits[i];
            size += count_bits(counting), n_relevant += count_bits(counting & relevant[i]);
            right += count_bits(counting & ~(relevant[i] ^ bits[n_words + i]));
        }
        int missed = e->counts_relevance ? n_relevant : right;
        double all = size ? e->all[e->patterns_at + p] : 0, inside = size ? covered(body, e->patterns_at + p) : 0;
        sum += inside * e->of_counts[2 * (right * e->counts_stride + size - right)] +
               (all - inside) * e->of_counts[2 * (missed * e->counts_stride + size - missed) + 1];
        weight += all;
    }
    return ratio(sum, weight);
}

/* Whether the heuristic of one prediction is the quality of the head that holds only it. */
INLINE int singles_are_heads(const Evaluation *e) { return !e->is_independent && e->averaging <= LABEL_BASED; }

INLINE double head_quality(const Evaluation *e, const Body *body, const Head *head, const uint64_t *bits) {
    switch (e->averaging) {
    case MICRO: return e->heuristic->of_one(head->confusion, e->parameter);
    case LABEL_BASED: return head->singles / (e->is_independent ? e->n_labels : head->size);
    case EXAMPLE_BASED: return example_average(e, body, bits);
    default: return macro_average(e, head->confusion);
    }
}

#endif
