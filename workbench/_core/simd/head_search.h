/* The searches for the best deterministic head of a body (section 5.4). */
#ifndef WORKBENCH_HEAD_SEARCH_H
#define WORKBENCH_HEAD_SEARCH_H

#include "head_quality.h"

enum { SINGLE, DECOMPOSABLE, RELAXED, ANTI_MONOTONIC, EXHAUSTIVE, RETAINED };
enum { CHUNK = 256 }; /* predictions that are rated in one call, unless one body has more */

typedef struct {
    Evaluation evaluation;
    int method;
    int n_choices;           /* the predictions that a head may hold: n_labels, or twice that */
    int fresh_at;            /* where a sum counts the right predictions of labels that no rule has covered */
    int needs_fresh;         /* each prediction must have one of those */
    int needs_majority;      /* a head must be right at least as often as it is wrong */
    const double *lifts;     /* by the size of the head */
    const double *top_lifts; /* the largest lift of any larger head */
    const int32_t *retained;
    int n_retained;
    volatile int interrupted;
} HeadSearch;

/* One thread's memory, and its result. */
typedef struct {
    double *cells, *singles; /* four times, and once, max(CHUNK, 2 * n_labels) */
    double *ranking;         /* per label: the quality of its better prediction, which is `choices[k]` */
    int32_t *choices, *path, *best;
    uint64_t *bits;
    int n_best;
    double best_quality, best_right;
    /* If not NULL, each head that is rated is logged: its size, predictions, and plain and lifted quality. */
    double *log;
    size_t n_logged;
} Scratch;

INLINE double rounding(double quality) { return 1e-6 * fabs(quality); }

INLINE int label_of(const HeadSearch *s, int prediction) {
    return prediction < s->evaluation.n_labels ? prediction : prediction - s->evaluation.n_labels;
}

INLINE int is_allowed(const HeadSearch *s, const Body *body, int prediction) {
    return !s->needs_fresh | (covered(body, s->fresh_at + prediction) > 0);
}

INLINE int has_majority(const HeadSearch *s, double right, double wrong) {
    return !s->needs_majority | (right >= wrong - rounding(wrong));
}

/* Rates the head `path[:head->size]`, and returns its quality without the lift. */
static double rate_path(const HeadSearch *s, const Body *body, Scratch *t, const Head *head) {
    const Evaluation *e = &s->evaluation;
    if (e->averaging == EXAMPLE_BASED) {
        memset(t->bits, 0, 2 * e->n_words * sizeof *t->bits);
        for (int i = 0; i < head->size; i++) {
            int label = label_of(s, t->path[i]);
            t->bits[label / 64] |= (uint64_t)1 << label % 64;
            t->bits[e->n_words + label / 64] |= (uint64_t)(label == t->path[i]) << label % 64;
        }
    }
    double quality = head_quality(e, body, head, t->bits);
    if (t->log) {
        t->log[t->n_logged++] = head->size;
        for (int i = 0; i < head->size; i++) t->log[t->n_logged++] = t->path[i];
        t->log[t->n_logged++] = quality;
        t->log[t->n_logged++] = quality * s->lifts[head->size];
    }
    return quality;
}

/* Of equally good heads the larger one wins, and then the one that is right more often. */
INLINE void challenge(const HeadSearch *s, Scratch *t, const Head *head, double quality) {
    double lifted = quality * s->lifts[head->size], margin = rounding(lifted);
    if (lifted < t->best_quality - margin || !has_majority(s, head->right, head->wrong)) return;
    if (lifted > t->best_quality + margin || head->size > t->n_best ||
        (head->size == t->n_best && head->right > t->best_right)) {
        t->best_quality = lifted > t->best_quality ? lifted : t->best_quality;
        t->best_right = head->right, t->n_best = head->size;
        for (int i = 0; i < head->size; i++) t->best[i] = t->path[i];
    }
}

/* Rates every single-label head. With `eligible_only`, those that are mostly wrong are not ranked. */
static void rank_singles(const HeadSearch *s, const Body *body, Scratch *t, Head empty, int eligible_only) {
    const Evaluation *e = &s->evaluation;
    int is_known = singles_are_heads(e) && !t->log;
    for (int k = 0; k < e->n_labels; k++) t->ranking[k] = -INFINITY;
    for (int prediction = 0; prediction < s->n_choices; prediction++) {
        if (!is_allowed(s, body, prediction)) continue;
        int label = label_of(s, t->path[0] = prediction);
        double quality = body->singles[prediction];
        if (!is_known || quality * s->lifts[1] >= t->best_quality - rounding(t->best_quality)) {
            Head head = extended(e, body, empty, prediction);
            if (!is_known) quality = rate_path(s, body, t, &head);
            challenge(s, t, &head, quality);
        }
        if (quality > t->ranking[label] &&
            (!eligible_only || has_majority(s, body->cells[prediction], body->cells[body->stride + prediction])))
            t->ranking[label] = quality, t->choices[label] = prediction;
    }
}

/* Definition 5.4.1: the best single-label heads make up the best head. */
static void join_best_singles(const HeadSearch *s, Scratch *t) {
    double least = t->best_quality - rounding(t->best_quality);
    t->n_best = 0;
    for (int k = 0; k < s->evaluation.n_labels; k++)
        if (t->ranking[k] >= least) t->best[t->n_best++] = t->choices[k];
}

/* Algorithm 5. Under rule-independent evaluation its bound holds only once the quality has stopped rising. */
static void try_prefixes(const HeadSearch *s, const Body *body, Scratch *t, Head head) {
    for (double previous = -INFINITY;;) {
        int next = 0;
        double quality = -INFINITY;
        for (int k = 0; k < s->evaluation.n_labels; k++)
            if (t->ranking[k] > quality) quality = t->ranking[k], next = k;
        if (quality == -INFINITY) return;
        t->ranking[next] = -INFINITY;
        t->path[head.size] = t->choices[next];
        head = extended(&s->evaluation, body, head, t->choices[next]);
        if (head.size > 1) challenge(s, t, &head, quality = rate_path(s, body, t, &head));
        double bound = quality > 0 ? quality * s->top_lifts[head.size] : quality;
        int may_rise = quality > previous && s->evaluation.is_independent;
        if (!may_rise && bound < t->best_quality - rounding(bound)) return;
        previous = quality;
    }
}

/* Tries each head that adds labels from `first` on. Anti-monotonicity ends a branch where the quality falls. */
static void descend(const HeadSearch *s, const Body *body, Scratch *t, Head parent, double quality, int first) {
    int n = s->evaluation.n_labels;
    for (int label = first; label < n && !s->interrupted; label++)
        for (int prediction = label; prediction < s->n_choices; prediction += n) {
            if (!is_allowed(s, body, prediction)) continue;
            Head head = extended(&s->evaluation, body, parent, t->path[parent.size] = prediction);
            double own = rate_path(s, body, t, &head);
            challenge(s, t, &head, own);
            if (s->method == EXHAUSTIVE || own >= quality - rounding(own)) descend(s, body, t, head, own, label + 1);
        }
}

static void rate_retained(const HeadSearch *s, const Body *body, Scratch *t, Head head) {
    for (int i = 0; i < s->n_retained; i++) {
        if (!is_allowed(s, body, s->retained[i])) return;
        head = extended(&s->evaluation, body, head, t->path[i] = s->retained[i]);
    }
    challenge(s, t, &head, rate_path(s, body, t, &head));
}

/* Leaves the best head in the scratch and returns its lifted quality, or -inf if no head is allowed. */
static double search_heads(const HeadSearch *s, Body copy, Scratch *t) {
    const Body *body = &copy; /* so that the caller's can stay in registers */
    Head empty = empty_head(&s->evaluation, body);
    t->best_quality = -INFINITY, t->n_best = 0;
    if (s->interrupted) return -INFINITY;
    if (s->method == RETAINED) rate_retained(s, body, t, empty);
    else if (s->method >= ANTI_MONOTONIC) descend(s, body, t, empty, -INFINITY, 0);
    else rank_singles(s, body, t, empty, s->method == DECOMPOSABLE);
    if (s->method == DECOMPOSABLE && t->n_best) join_best_singles(s, t);
    if (s->method == RELAXED) try_prefixes(s, body, t, empty);
    return t->best_quality;
}

INLINE Body body_in(const HeadSearch *s, Scratch *t, int slot, const float *sum, const float *complement_of) {
    size_t n = s->evaluation.n_predictions;
    return (Body){sum, complement_of, t->cells + slot * n, t->singles + slot * n, n > CHUNK ? n : CHUNK};
}

static double find_best_head(const HeadSearch *s, Scratch *t, const float *sum) {
    const Evaluation *e = &s->evaluation;
    Body body = body_in(s, t, 0, sum, NULL);
    fill_cells(e, &body);
    e->heuristic->of_many(body.singles, body.cells, body.stride, e->n_predictions, e->parameter);
    return search_heads(s, body, t);
}

/* What `search_heads` returns where the best single prediction says it all. */
INLINE double best_single(const HeadSearch *s, const Body *body, int first, int end) {
    double best = -INFINITY;
    for (int j = first; j < end; j++) {
        int counts = is_allowed(s, body, j) & has_majority(s, body->cells[j], body->cells[body->stride + j]);
        double quality = counts ? body->singles[j] : -INFINITY;
        best = quality > best ? quality : best;
    }
    return best * s->lifts[1];
}

/* The quality of the best head for each of n sums or, if `total` is not NULL, for their complements in it. */
KERNEL void rate_bodies(const HeadSearch *s, Scratch *t, const float *sums, size_t width, int n,
                        const float *total, float *out) {
    const Evaluation *e = &s->evaluation;
    int is_one = s->method == RETAINED && s->n_retained == 1;
    int singles_suffice = singles_are_heads(e) && (s->method <= DECOMPOSABLE || is_one);
    int first = is_one ? s->retained[0] : 0, end = is_one ? first + 1 : s->n_choices;
    int step = e->n_predictions < CHUNK ? CHUNK / e->n_predictions : 1;
    for (int done = 0; done < n; done += step) {
        int size = n - done < step ? n - done : step;
        for (int i = 0; i < size; i++) {
            Body body = body_in(s, t, i, sums + (done + i) * width, total);
            fill_cells(e, &body);
        }
        e->heuristic->of_many(t->singles, t->cells, body_in(s, t, 0, sums, total).stride, size * e->n_predictions,
                              e->parameter);
        for (int i = 0; i < size; i++) {
            Body body = body_in(s, t, i, sums + (done + i) * width, total);
            out[done + i] = (float)(singles_suffice ? best_single(s, &body, first, end) : search_heads(s, body, t));
        }
    }
}

#endif
