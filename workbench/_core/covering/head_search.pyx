"""The searches for the best deterministic head of a body (section 5.4)."""

cimport cython
from libc.math cimport INFINITY, fabs
from libc.string cimport memset

import numpy as np

from workbench._core.covering.head_quality cimport (
    EXAMPLE_BASED, LABEL_BASED, MACRO, MICRO, Body, HeadTotals, covered_weight, empty_head, extend,
    fill_confusions, head_quality, macro_average, singles_are_heads,
)
from workbench._core.covering.heuristics cimport Confusion, heuristic_by_name

from workbench._core.covering.heuristics import heuristic_values

AVERAGINGS = {"micro": MICRO, "label-based": LABEL_BASED, "example-based": EXAMPLE_BASED, "macro": MACRO}
METHODS = {"single": SINGLE, "decomposable": DECOMPOSABLE, "relaxed": RELAXED, "anti-monotonic": ANTI_MONOTONIC,
           "exhaustive": EXHAUSTIVE}

cdef enum:
    BATCH = 256  # predictions that the heuristic rates in one call, unless one body has more


@cython.final
cdef class HeadSearch:
    """Heads call labels relevant, or with `either` also irrelevant. `lifts` has an item per size of head.

    With `needs_fresh`, each prediction must get a label right that no rule has covered. With `needs_majority`,
    a head must be right at least as often as it is wrong. If `vetoes`, relaxed pruning does not look for
    the best such head, but rejects a body whose best head is none.
    """

    def __init__(self, int n_labels, int n_threads, *, str heuristic, double parameter, str averaging,
                 bint independent, bint counts_relevance, str search, lifts, bint either, bint needs_fresh=True,
                 bint needs_majority=False, bint vetoes=False):
        self.method, self.either, self.memory = METHODS[search], either, []
        self.needs_fresh, self.needs_majority = needs_fresh, needs_majority
        self.vetoes = vetoes and self.method == RELAXED
        self.lifts = np.append(1.0, lifts)
        self.top_lifts = np.append(np.maximum.accumulate(lifts[::-1])[::-1], 0.0)

        cdef Evaluation* e = &self.evaluation
        e.heuristic, e.parameter, e.averaging = heuristic_by_name(heuristic), parameter, AVERAGINGS[averaging]
        e.is_independent, e.counts_relevance = independent, counts_relevance
        e.counts_stride = n_labels + 1 if e.averaging == EXAMPLE_BASED else 2
        right, wrong = np.indices((e.counts_stride, e.counts_stride)).reshape(2, -1)
        e.if_covered = keep(self, heuristic_values(heuristic, parameter, right, wrong, 0, 0))
        e.if_uncovered = keep(self, heuristic_values(heuristic, parameter, 0, 0, right, wrong))

        cdef int thread, size = max(<int>BATCH, 2 * n_labels)
        cdef Scratch* t
        self.scratches = <Scratch*>reserve(self, n_threads * sizeof(Scratch) // sizeof(double))
        for thread in range(n_threads):
            t = &self.scratches[thread]
            t.cells, t.singles, t.ranking = reserve(self, 4 * size), reserve(self, size), reserve(self, size)
            t.choices, t.path = <int32_t*>reserve(self, size), <int32_t*>reserve(self, size)
            t.best, t.bits = <int32_t*>reserve(self, size), <uint64_t*>reserve(self, size)

    cdef void focus(self, int n_labels, const int32_t* retained, int n_retained) noexcept nogil:
        self.retained, self.n_retained = retained, n_retained
        self.n_choices = 2 * n_labels if self.either else n_labels
        self.evaluation.n_labels = n_labels
        self.evaluation.n_predictions = 2 * n_labels if self.evaluation.is_independent else self.n_choices

    cdef void rate_bodies(self, const float* sums, size_t width, int n, const float* complement_of, float* out,
                          int thread) noexcept nogil:
        cdef Scratch* t = &self.scratches[thread]
        cdef int n_predictions = self.evaluation.n_predictions, batch = max(BATCH // n_predictions, 1)
        cdef int first = 0, end = self.n_choices, size, _body
        cdef bint singles_suffice = self.n_retained == 1 if self.n_retained else self.method in (SINGLE, DECOMPOSABLE)
        cdef Body body
        singles_suffice &= singles_are_heads(&self.evaluation)
        if self.n_retained == 1:
            first, end = self.retained[0], self.retained[0] + 1
        while n > 0:
            size = min(n, batch)
            body = rate_predictions(self, t, sums, width, size, complement_of)
            for _body in range(size):
                out[0] = best_single(self, &body, first, end) if singles_suffice else search_heads(self, body, t)
                out += 1
                body.sum += width
                body.cells += n_predictions
                body.singles += n_predictions
            sums, n = body.sum, n - size

    cdef double find_best(self, const float* sum) noexcept nogil:
        return search_heads(self, rate_predictions(self, self.scratches, sum, 0, 1, NULL), self.scratches)

    cdef double count_right(self, const float* sum, const float* complement_of, int thread) noexcept nogil:
        cdef Scratch* t = &self.scratches[thread]
        cdef Body body = rate_predictions(self, t, sum, 0, 1, complement_of)
        search_heads(self, body, t)
        return add_cells(t, body.cells)


cdef inline double add_cells(const Scratch* t, const double* cells) noexcept nogil:
    """Add up one cell of the confusion matrix over the best head's predictions."""
    cdef double total = 0
    cdef int i
    for i in range(t.n_best):
        total += cells[t.best[i]]
    return total


cdef double* keep(HeadSearch s, double[::1] block) except NULL:
    s.memory.append(block)
    return &block[0]


cdef double* reserve(HeadSearch s, size_t n_doubles) except NULL:
    return keep(s, np.zeros(n_doubles))


cdef inline Body rate_predictions(HeadSearch s, Scratch* t, const float* sums, size_t width, int n,
                                  const float* complement_of) noexcept nogil:
    """Write the confusion matrix and the heuristic of each prediction of n bodies, and return the first body."""
    cdef const Evaluation* e = &s.evaluation
    cdef size_t stride = max(e.n_predictions, <int>BATCH)
    cdef int i
    fill_confusions(t.cells, stride, sums, width, n, complement_of, e.all, e.n_labels, e.n_predictions,
                    e.counts_relevance, e.counted_at)
    if e.averaging == MACRO and singles_are_heads(e):
        for i in range(n * e.n_predictions):
            t.singles[i] = macro_average(
                e, Confusion(t.cells[i], t.cells[stride + i], t.cells[2 * stride + i], t.cells[3 * stride + i]))
    else:
        e.heuristic.of_many(t.singles, t.cells, stride, n * e.n_predictions, e.parameter)
    return Body(sums, complement_of, t.cells, stride, t.singles)


cdef inline double rounding(double quality) noexcept nogil:
    """Qualities that differ by less are equal: their sums are float32."""
    return 1e-6 * fabs(quality)


cdef inline int label_of(HeadSearch s, int prediction) noexcept nogil:
    return prediction if prediction < s.evaluation.n_labels else prediction - s.evaluation.n_labels


# These two use `|` and not `or`: a branch on the data would often be mispredicted.
cdef inline bint is_allowed(HeadSearch s, const Body* body, int prediction) noexcept nogil:
    return (not s.needs_fresh) | (covered_weight(body.sum, body.complement_of, s.evaluation.fresh_at + prediction) > 0)


cdef inline bint has_majority(HeadSearch s, double right, double wrong) noexcept nogil:
    return (not s.needs_majority) | (right >= wrong - rounding(wrong))


cdef inline bint is_mostly_right(HeadSearch s, const Body* body, int prediction) noexcept nogil:
    return has_majority(s, body.cells[prediction], body.cells[body.stride + prediction])


cdef inline double best_single(HeadSearch s, const Body* body, int first, int end) noexcept nogil:
    """What `search_heads` would return, where the best of the predictions from `first` to `end` says it all."""
    cdef double quality, best = -INFINITY
    cdef int j
    for j in range(first, end):
        quality = body.singles[j] if is_allowed(s, body, j) & is_mostly_right(s, body, j) else -INFINITY
        best = quality if quality > best else best
    return best * s.lifts[1]


cdef double search_heads(HeadSearch s, Body body, Scratch* t) noexcept nogil:
    """Leave the best head in the scratch, and return its lifted quality."""
    cdef HeadTotals empty = empty_head(&s.evaluation, &body)
    t.best_quality, t.n_best = -INFINITY, 0
    if s.interrupted:
        return -INFINITY
    if s.n_retained:
        rate_retained(s, &body, t, empty)
    elif s.method in (ANTI_MONOTONIC, EXHAUSTIVE):
        descend(s, &body, t, &empty, -INFINITY, 0)
    else:
        rank_singles(s, &body, t, &empty)
        if s.method == DECOMPOSABLE and t.n_best:
            join_best_singles(s, t)
        elif s.method == RELAXED:
            try_prefixes(s, &body, t, empty)
    if s.vetoes and not has_majority(s, add_cells(t, body.cells), add_cells(t, body.cells + body.stride)):
        t.best_quality, t.n_best = -INFINITY, 0
    return t.best_quality


cdef inline double rate_path(HeadSearch s, const Body* body, Scratch* t, const HeadTotals* head) noexcept nogil:
    """Return the quality, without the lift, of the head `t.path[:head.size]`."""
    if s.evaluation.averaging == EXAMPLE_BASED:
        path_to_bits(s, t, head.size)
    cdef double quality = head_quality(&s.evaluation, body, head, t.bits)
    if s.rated is not None:
        record(s, t.path, head.size, quality)
    return quality


cdef void path_to_bits(HeadSearch s, Scratch* t, int size) noexcept nogil:
    """Write the path's labels as bits, and after them those that it calls relevant."""
    cdef int i, label, n_words = s.evaluation.n_words
    memset(t.bits, 0, 2 * n_words * sizeof(uint64_t))
    for i in range(size):
        label = label_of(s, t.path[i])
        t.bits[label >> 6] |= 1ULL << (label & 63)
        t.bits[n_words + (label >> 6)] |= <uint64_t>(label == t.path[i]) << (label & 63)


cdef void record(HeadSearch s, const int32_t* path, int size, double quality) noexcept with gil:
    s.rated[tuple([path[i] for i in range(size)])] = quality, quality * s.lifts[size]


cdef inline void challenge(HeadSearch s, Scratch* t, const HeadTotals* head, double quality) noexcept nogil:
    """Keep the path if it is the best so far. Of equally good heads the larger one wins, and then the one
    that is right more often."""
    cdef double lifted = quality * s.lifts[head.size], margin = rounding(lifted)
    cdef int i
    if lifted < t.best_quality - margin or not (s.vetoes or has_majority(s, head.right, head.wrong)):
        return
    if lifted > t.best_quality + margin or head.size > t.n_best or (
            head.size == t.n_best and head.right > t.best_right):
        t.best_quality, t.best_right, t.n_best = max(t.best_quality, lifted), head.right, head.size
        for i in range(head.size):
            t.best[i] = t.path[i]


cdef void rank_singles(HeadSearch s, const Body* body, Scratch* t, const HeadTotals* empty) noexcept nogil:
    """Try every single-label head, and rank the labels by their better prediction."""
    cdef bint is_rated = singles_are_heads(&s.evaluation) and s.rated is None
    cdef HeadTotals head
    cdef double quality
    cdef int label, prediction
    for label in range(s.evaluation.n_labels):
        t.ranking[label] = -INFINITY
    for prediction in range(s.n_choices):
        if not is_allowed(s, body, prediction):
            continue
        quality = body.singles[prediction]
        if not is_rated or quality * s.lifts[1] >= t.best_quality - rounding(t.best_quality):
            head, t.path[0] = empty[0], prediction
            extend(&head, &s.evaluation, body, prediction)
            if not is_rated:
                quality = rate_path(s, body, t, &head)
            challenge(s, t, &head, quality)
        label = label_of(s, prediction)
        # A joined head is not tried again, so each of its parts must keep the constraint.
        if quality > t.ranking[label] and (s.method != DECOMPOSABLE or is_mostly_right(s, body, prediction)):
            t.ranking[label], t.choices[label] = quality, prediction


cdef void join_best_singles(HeadSearch s, Scratch* t) noexcept nogil:
    """Definition 5.4.1: the best single-label heads make up the best head."""
    cdef double least = t.best_quality - rounding(t.best_quality)
    cdef int label
    t.n_best = 0
    for label in range(s.evaluation.n_labels):
        if t.ranking[label] >= least:
            t.best[t.n_best] = t.choices[label]
            t.n_best += 1


cdef void try_prefixes(HeadSearch s, const Body* body, Scratch* t, HeadTotals head) noexcept nogil:
    """Algorithm 5: add labels in the order of their ranking, until no lift could make up for the lost quality."""
    cdef double quality, bound, previous = -INFINITY
    cdef int label, chosen
    cdef bint may_rise
    while True:
        quality, chosen = -INFINITY, 0
        for label in range(s.evaluation.n_labels):
            if t.ranking[label] > quality:
                quality, chosen = t.ranking[label], label
        if quality == -INFINITY:
            return
        t.ranking[chosen], t.path[head.size] = -INFINITY, t.choices[chosen]
        extend(&head, &s.evaluation, body, t.choices[chosen])
        if head.size > 1:
            quality = rate_path(s, body, t, &head)
            challenge(s, t, &head, quality)
        bound = quality * s.top_lifts[head.size] if quality > 0 else quality
        may_rise = quality > previous and s.evaluation.is_independent  # then the bound does not hold yet
        if not may_rise and bound < t.best_quality - rounding(bound):
            return
        previous = quality


cdef void descend(HeadSearch s, const Body* body, Scratch* t, const HeadTotals* parent, double parent_quality,
                  int first) noexcept nogil:
    """Try each head that adds labels from `first` on. Anti-monotonicity ends a branch where the quality falls."""
    cdef HeadTotals head
    cdef double quality
    cdef int label, is_irrelevant, prediction, n_labels = s.evaluation.n_labels
    for label in range(first, n_labels):
        if s.interrupted:
            return
        for is_irrelevant in range(1 + s.either):
            prediction = label + is_irrelevant * n_labels
            if not is_allowed(s, body, prediction):
                continue
            head, t.path[parent.size] = parent[0], prediction
            extend(&head, &s.evaluation, body, prediction)
            quality = rate_path(s, body, t, &head)
            challenge(s, t, &head, quality)
            if label + 1 < n_labels and (s.method == EXHAUSTIVE or quality >= parent_quality - rounding(quality)):
                descend(s, body, t, &head, quality, label + 1)


cdef void rate_retained(HeadSearch s, const Body* body, Scratch* t, HeadTotals head) noexcept nogil:
    cdef int i
    for i in range(s.n_retained):
        if not is_allowed(s, body, s.retained[i]):
            return
        t.path[i] = s.retained[i]
        extend(&head, &s.evaluation, body, s.retained[i])
    challenge(s, t, &head, rate_path(s, body, t, &head))
