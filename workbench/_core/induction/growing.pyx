"""Top-down hill climbing and beam search."""

from libc.math cimport INFINITY
from libc.string cimport memcpy

import numpy as np

from workbench._core.features.coded cimport Feature
from workbench._core.induction.search cimport beats, improves
from workbench._core.induction.sums cimport add_scaled

from workbench._core.buffers import aligned_zeros
from workbench._core.features.coded import CONDITION

REFINEMENT = np.dtype(
    [("quality", "f4")] + [(name, "i4") for name in ("coverage", "feature", "comparison", "lower", "upper")]
)

cdef enum:
    REDRAWS = 16  # samples of features that may fail to give a first condition before all are tried

cdef double RARE = 0.1  # a rare feature has its commonest code in all but this share of the examples


cdef class Grower:
    """Grows rules. Once a body has `max_head_refinements` conditions its head is retained; None is never.

    A further condition must raise the quality by more than the share `min_gain`, unless its feature is binary or rare.
    """

    def __init__(self, Search search, Sampler sampler, *, max_conditions=None, max_head_refinements=1,
                 float min_gain=0, int beam_width=1, bint resample_in_beam=False, bint allow_empty_body=False):
        self.search, self.sampler, self.min_gain = search, sampler, min_gain
        self.statistics, self.features = search.statistics, search.features
        cdef int n_rows = self.features.n_rows  # each condition removes an example
        self.max_conditions = min(max_conditions or n_rows, n_rows)
        self.max_head_refinements = min(max_head_refinements or n_rows + 1, n_rows + 1)
        self.beam_width, self.resample_in_beam, self.allow_empty_body = beam_width, resample_in_beam, allow_empty_body
        self.body = np.empty(self.max_conditions, dtype=CONDITION)
        self.cover = Cover(self.features)
        self.total = aligned_zeros(self.statistics.max_sum_width)
        self.removed_sum = aligned_zeros(self.statistics.max_sum_width)
        self.head = aligned_zeros(self.statistics.n_labels)
        self.refinements = np.empty(self.features.n_features + 1, dtype=REFINEMENT)
        if beam_width > 1:
            self.beams = np.empty((3, beam_width, self.max_conditions), dtype=CONDITION)
            self.finalists = np.empty(beam_width, dtype=REFINEMENT)
            self.parents = np.empty(beam_width, dtype=np.int32)

    cdef void restart(self) noexcept nogil:
        self.cover.reset(self.sampler.sample)
        self.n_conditions, self.head_is_retained, self.size_when_summed = 0, False, self.cover.size
        cdef const uint8_t* labels = self.sampler.labels
        if self.fixed_head:
            labels = NULL
        cdef bint is_summed = self.statistics.begin(self.sampler.sample, self.sampler.counts, labels, &self.total[0])
        if self.fixed_head:
            memcpy(&self.head[0], self.fixed_head, self.statistics.n_labels * sizeof(float))
            self.head_is_retained = True
            if self.statistics.retain(self.fixed_head, self.cover):
                is_summed = False
        if not is_summed:
            sum_afresh(self)
        self.quality = self.search.quality(&self.total[0]) if self.allow_empty_body else -INFINITY

    cdef void extend(self, const Condition* condition) noexcept nogil:
        cdef float* total = &self.total[0]
        self.body[self.n_conditions] = condition[0]
        self.n_conditions += 1
        self.cover.restrict_to(condition)
        # Subtracting is cheaper while few examples go, but leaves the rounding error of the larger sum.
        if self.cover.n_removed >= 0 and 2 * self.cover.size > self.size_when_summed:
            self.search.add_up(&self.removed_sum[0], &self.cover.removed[0], self.cover.n_removed)
            add_scaled(total, total, -1, &self.removed_sum[0], self.statistics.sum_width)
        else:
            sum_afresh(self)
        if self.n_conditions >= self.max_head_refinements and not self.head_is_retained:
            self.statistics.find_head(total, &self.head[0])
            self.head_is_retained = True
            if self.statistics.retain(&self.head[0], self.cover):
                sum_afresh(self)
        self.quality = self.search.quality(total)

    cdef void climb(self) noexcept nogil:
        cdef const Refinement* best
        cdef Condition condition
        while self.n_conditions < self.max_conditions:
            best = best_of(self, find_refinements(self, True))
            if not best:
                return
            condition = spell_out(self, best)
            self.extend(&condition)

    cdef bint grow(self) noexcept nogil:
        self.restart()
        if self.beam_width == 1:
            self.climb()
        else:
            search_beams(self)
        if self.search.interrupted or self.quality == -INFINITY:
            return False
        if not self.head_is_retained:
            self.statistics.find_head(&self.total[0], &self.head[0])
        return True


cdef void sum_afresh(Grower grower) noexcept nogil:
    grower.search.add_up(&grower.total[0], grower.cover.rows(), grower.cover.size)
    grower.size_when_summed = grower.cover.size


cdef inline bint is_worthwhile(Grower grower, const Refinement* found) noexcept nogil:
    # Among many thresholds one nearly always gains a little by chance. A rare word can only gain a little.
    cdef const Feature* info = &grower.features.features[found.feature]
    cdef bint has_choice = info.n_codes > 2 and info.n_items >= RARE * grower.features.n_rows and grower.quality > 0
    return found.coverage > 0 and improves(found.quality, grower.quality * (1 + grower.min_gain * has_choice))


cdef inline Condition spell_out(Grower grower, const Refinement* found) noexcept nogil:
    return grower.features.condition(found.feature, found.comparison, found.lower, found.upper)


cdef const Refinement* best_of(Grower grower, int n) noexcept nogil:
    """The best of the first n refinements that improve the rule, or NULL."""
    cdef const Refinement* best = NULL
    cdef const Refinement* found
    cdef int i
    for i in range(n):
        found = &grower.refinements[i]
        if is_worthwhile(grower, found) and (not best or beats(found.quality, found.coverage, best)):
            best = found
    return best


cdef int find_refinements(Grower grower, bint resample) noexcept nogil:
    """Fill `refinements` with the best one for each sampled feature, and return how many that is."""
    cdef Refinement* found = &grower.refinements[0]
    cdef int attempt, n = 0
    if grower.fixed_features:
        grower.search.refine(grower.cover, &grower.total[0], grower.fixed_features, grower.n_fixed_features, found)
        return grower.n_fixed_features
    for attempt in range(REDRAWS + 1):
        if attempt == REDRAWS:
            grower.sampler.take_all_features()
        elif resample:
            grower.sampler.draw_features()
        n = grower.sampler.n_features
        grower.search.refine(grower.cover, &grower.total[0], &grower.sampler.features[0], n, found)
        if grower.n_conditions or n == grower.sampler.pool.shape[0] or best_of(grower, n):
            break
    return n


cdef void replay(Grower grower, const Condition* body, int n_conditions) noexcept nogil:
    cdef int i
    grower.restart()
    for i in range(n_conditions):
        grower.extend(&body[i])


cdef void search_beams(Grower grower) noexcept nogil:
    """Keep the best few bodies of each length, and end on the best one seen."""
    cdef int beam, i, n_finalists, n_beams = 1, length = 0, best_length = 0
    cdef float best_quality = grower.quality
    cdef Condition* body
    while length < grower.max_conditions:
        n_finalists = 0
        for beam in range(n_beams):
            if length:
                replay(grower, &grower.beams[length % 2, beam, 0], length)
            for i in range(find_refinements(grower, beam == 0 or grower.resample_in_beam)):
                if is_worthwhile(grower, &grower.refinements[i]):
                    n_finalists = admit(grower, &grower.refinements[i], beam, n_finalists)
        if n_finalists == 0:
            break
        for beam in range(n_finalists):
            body = &grower.beams[(length + 1) % 2, beam, 0]
            memcpy(body, &grower.beams[length % 2, grower.parents[beam], 0], length * sizeof(Condition))
            body[length] = spell_out(grower, &grower.finalists[beam])
        n_beams, length = n_finalists, length + 1
        if improves(grower.finalists[0].quality, best_quality):
            best_quality, best_length = grower.finalists[0].quality, length
            memcpy(&grower.beams[2, 0, 0], &grower.beams[length % 2, 0, 0], length * sizeof(Condition))
    replay(grower, &grower.beams[2, 0, 0], best_length)


cdef int admit(Grower grower, const Refinement* candidate, int parent, int n) noexcept nogil:
    """Insert a refinement among the n finalists, best first, and return their new number."""
    cdef int i, place = n
    for i in range(n):
        # The same conditions in another order would fill the beam with one rule.
        if candidate.coverage == grower.finalists[i].coverage and not (
            improves(candidate.quality, grower.finalists[i].quality)
            or improves(grower.finalists[i].quality, candidate.quality)
        ):
            return n
    while place and beats(candidate.quality, candidate.coverage, &grower.finalists[place - 1]):
        place -= 1
    if place == grower.beam_width:
        return n
    n = min(n + 1, grower.beam_width)
    for i in range(n - 1, place, -1):
        grower.finalists[i], grower.parents[i] = grower.finalists[i - 1], grower.parents[i - 1]
    grower.finalists[place], grower.parents[place] = candidate[0], parent
    return n
