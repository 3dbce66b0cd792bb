"""Top-down hill climbing and beam search."""

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

import numpy as np

from workbench._core.features.coded cimport Feature
from workbench._core.induction.search cimport Wanted, beats, improves
from workbench._core.induction.statistics cimport Scope
from workbench._core.induction.sums cimport subtract_sum

from workbench._core.buffers import aligned_zeros
from workbench._core.features.coded import CONDITION

REFINEMENT = np.dtype(
    [("quality", "f4"), ("rest", "f4")]
    + [(name, "i4") for name in ("coverage", "feature", "comparison", "lower", "upper")]
)

cdef enum:
    REDRAWS = 16  # samples of features that may fail to give a first condition before all are tried
    ROWS_PER_BIN = 4  # from which a cover's total is taken from its histograms

cdef Wanted EVERY_FEATURE = Wanted(-INFINITY, INFINITY)
cdef double RARE = 0.1  # a rare feature has its commonest code in all but this share of the examples


cdef class Grower:
    """Grows rules. Once a body has `max_head_refinements` conditions its head is retained; None is never.

    A further condition must raise the quality by more than the share `min_gain`, unless its feature is binary or rare.
    Then its two sides together must exceed the quality by `min_contrast`.
    A first condition that keeps most examples counts with `broad_discount` times its quality.
    A beam search starts from the empty body; a given one is continued by hill climbing.
    """

    def __init__(self, Search search, Sampler sampler, *, max_conditions=None, max_head_refinements=1,
                 float min_gain=0, float min_contrast=0, float broad_discount=1, int beam_width=1,
                 bint resample_in_beam=False, bint allow_empty_body=False):
        self.search, self.sampler = search, sampler
        self.min_gain, self.min_contrast, self.broad_discount = min_gain, min_contrast, broad_discount
        self.statistics, self.features = search.statistics, search.features
        cdef int n_rows = self.features.n_rows  # each condition removes an example
        self.max_conditions = min(max_conditions or n_rows, n_rows)
        self.max_head_refinements = min(max_head_refinements or n_rows + 1, n_rows + 1)
        self.beam_width, self.resample_in_beam, self.allow_empty_body = beam_width, resample_in_beam, allow_empty_body
        self.body = np.empty(self.max_conditions, dtype=CONDITION)
        self.cover = Cover(self.features)
        self.total_floats, self.removed_floats = aligned_zeros(2, self.statistics.max_sum_width)
        self.head = aligned_zeros(self.statistics.n_labels)
        self.refinements = np.empty(self.features.n_features + 1, dtype=REFINEMENT)
        if beam_width > 1:
            self.beams = np.empty((2, beam_width, self.max_conditions), dtype=CONDITION)
            self.best_body = np.empty(self.max_conditions, dtype=CONDITION)
            self.finalists = np.empty(beam_width, dtype=REFINEMENT)
            self.parents = np.empty(beam_width, dtype=np.int32)

    def survey(self, const int32_t[::1] features, uint64_t key):
        """Return what the best first condition on each feature gains by splitting the sample that `key` selects."""
        with nogil:
            self.sampler.start_rule(key)
            self.given, self.sampler.labels = nothing_given(), NULL  # it serves rules for any labels
            start_from(self, NULL, 0)
            refine(self, &features[0], features.shape[0], EVERY_FEATURE)
        found = np.asarray(self.refinements.base[: len(features)])
        return found["quality"] + np.maximum(found["rest"], 0) - self.search.quality(self.total)

    cdef bint grow(self, Given given) except -1 nogil:
        cdef Condition condition
        self.given = given
        start_from(self, given.body, given.n_conditions)
        if self.beam_width > 1 and not given.n_conditions:
            search_beams(self)
        else:
            while self.n_conditions < self.max_conditions and self.choose(&condition):
                extend(self, &condition)
        settle(self)
        if self.search.interrupted or self.quality == -INFINITY:
            return False
        if not self.head_is_retained:
            self.statistics.find_head(self.total, &self.head[0])
        return not self.search.interrupted

    cdef bint choose(self, Condition* chosen) except -1 nogil:
        cdef int n = find_refinements(self, True, only_the_best(self))
        if self.broad_discount < 1 and not self.n_conditions:
            discount_broad(self, n)
        cdef Refinement* best = best_of(self, n)
        if best:
            self.search.number_set(best)
            chosen[0] = spell_out(self, best)
        return best != NULL

    cdef void take_stock(self) noexcept nogil:
        sum_afresh(self)
        add_up(self)
        rate_rule(self)


cdef void start_from(Grower grower, const Condition* body, int n_conditions) noexcept nogil:
    """Go back to the whole sample, and add these conditions just as if they had been found."""
    cdef int i
    grower.cover.reset(grower.sampler.sample)
    grower.n_conditions, grower.head_is_retained = 0, grower.given.head != NULL
    if grower.head_is_retained:
        memcpy(&grower.head[0], grower.given.head, grower.statistics.n_labels * sizeof(float))
    constrain(grower)
    focus(grower, grower.given.head)
    rate_rule(grower)
    for i in range(n_conditions):
        extend(grower, &body[i])


cdef void extend(Grower grower, const Condition* condition) noexcept nogil:
    cdef Sum removed = Sum(&grower.removed_floats[0], grower.total.layout)
    grower.body[grower.n_conditions] = condition[0]
    grower.n_conditions += 1
    if grower.is_glimpse:
        grower.cover.restrict_mask(condition)
    else:
        grower.cover.restrict_to(condition)
    constrain(grower)
    # Subtracting is cheaper while few examples go, but leaves the rounding error of the larger sum.
    if grower.is_summed and grower.cover.n_removed >= 0 and 2 * grower.cover.size > grower.size_when_summed:
        grower.search.add_up(removed, &grower.cover.removed[0], grower.cover.n_removed)
        subtract_sum(grower.total, grower.total, removed)
    else:
        sum_afresh(grower)
    if grower.n_conditions >= grower.max_head_refinements and not grower.head_is_retained:
        grower.head_is_retained = True
        settle(grower)
        if grower.statistics.find_head(grower.total, &grower.head[0]):
            focus(grower, &grower.head[0])
    rate_rule(grower)


cdef inline void constrain(Grower grower) noexcept nogil:
    if grower.statistics.is_constrained:
        grower.statistics.constrain(&grower.body[0], grower.n_conditions)


cdef void focus(Grower grower, const float* head) noexcept nogil:
    """Have the statistics rate this head, or any for NULL, and sum the cover in the layout that they choose."""
    cdef Scope scope = Scope(grower.sampler.counts, grower.sampler.labels, head)
    grower.total = Sum(&grower.total_floats[0], grower.statistics.focus(scope, grower.sampler.sample, grower.cover))
    sum_afresh(grower)


cdef void sum_afresh(Grower grower) noexcept nogil:
    grower.is_glimpse = grower.sampler.draw_glimpse(grower.cover)
    grower.size_when_summed = grower.cover.size
    grower.is_summed = not grower.is_glimpse and grower.statistics.recall_sum(grower.total, grower.cover)
    # Histograms have far fewer bins than a large cover has rows.
    if not grower.sampler.glimpse_size or grower.cover.size < ROWS_PER_BIN * grower.features.max_column_codes:
        add_up(grower)


cdef void add_up(Grower grower) noexcept nogil:
    if grower.is_summed:
        return
    if grower.is_glimpse:
        grower.search.add_up(grower.total, grower.sampler.glimpse.rows(), grower.sampler.glimpse.size)
    else:
        grower.search.add_up(grower.total, grower.cover.rows(), grower.cover.size)
    grower.is_summed = True


cdef void settle(Grower grower) noexcept nogil:
    """Work out the total and the quality, if they are still waiting for a search."""
    if not grower.is_summed:
        add_up(grower)
        rate_rule(grower)


cdef void rate_rule(Grower grower) noexcept nogil:
    cdef bint is_allowed = grower.n_conditions or grower.allow_empty_body
    grower.quality = grower.search.quality(grower.total) if is_allowed and grower.is_summed else -INFINITY


cdef inline bint is_worthwhile(Grower grower, const Refinement* found) noexcept nogil:
    """Among many thresholds one nearly always gains a little by chance. A rare word can only gain a little."""
    cdef const Feature* info = &grower.features.features[found.feature]
    cdef bint has_choice = info.n_codes > 2 and info.n_items >= RARE * grower.features.n_rows and grower.quality > 0
    if grower.min_contrast and grower.n_conditions and not has_choice:
        if found.quality + found.rest - grower.quality < grower.min_contrast:
            return False
    if grower.statistics.has_support and not grower.head_is_retained and not improves(grower.quality, found.quality):
        if found.coverage > grower.statistics.support(grower.total, NULL, 0):  # as good, with a head that says more
            return True
    return found.coverage > 0 and improves(found.quality, grower.quality * (1 + grower.min_gain * has_choice))


cdef inline Wanted only_the_best(Grower grower) noexcept nogil:
    """Between which qualities `is_worthwhile` can go either way."""
    if grower.min_contrast or grower.broad_discount < 1 or (grower.n_conditions and not grower.is_summed):
        return EVERY_FEATURE
    return Wanted(grower.quality, max(grower.quality, grower.quality * (1 + grower.min_gain)))


cdef inline Condition spell_out(Grower grower, const Refinement* found) noexcept nogil:
    return grower.features.condition(found.feature, found.comparison, found.lower, found.upper)


cdef void discount_broad(Grower grower, int n) noexcept nogil:
    """Lower the quality of the broad ones among n refinements, and turn those round whose opposite is then better."""
    cdef Refinement* found
    cdef int i, n_others
    for i in range(n):
        found = &grower.refinements[i]
        n_others = grower.cover.size - found.coverage
        if n_others >= found.coverage or grower.features.features[found.feature].tests_missing:
            continue
        found.quality *= grower.broad_discount
        if found.rest > found.quality and n_others >= grower.search.min_coverage:
            found.quality, found.rest, found.coverage = found.rest, found.quality, n_others
            found.comparison ^= 1


cdef Refinement* best_of(Grower grower, int n) noexcept nogil:
    """The best of the first n refinements that improve the rule, or NULL."""
    cdef Refinement* best = NULL
    cdef Refinement* found
    cdef int i
    for i in range(n):
        found = &grower.refinements[i]
        if (not best or beats(found.quality, found.coverage, best)) and is_worthwhile(grower, found):
            best = found
    return best


cdef int refine(Grower grower, const int32_t* features, int n, Wanted wanted) noexcept nogil:
    cdef Refinement* found = &grower.refinements[0]
    if grower.is_glimpse:
        n = grower.search.refine(grower.sampler.glimpse, grower.total, grower.is_summed, features, n, wanted, found)
    else:
        n = grower.search.refine(grower.cover, grower.total, grower.is_summed, features, n, wanted, found)
    if not grower.is_summed:
        grower.is_summed = True
        rate_rule(grower)
    return n


cdef int find_refinements(Grower grower, bint resample, Wanted wanted) noexcept nogil:
    """Fill `refinements` with the best one for each sampled feature, and return how many that is."""
    cdef int attempt, n = 0
    if grower.given.features:
        return refine(grower, grower.given.features, grower.given.n_features, wanted)
    for attempt in range(REDRAWS + 1):
        if attempt == REDRAWS:
            grower.sampler.take_all_features()
        elif resample:
            grower.sampler.draw_features()
        n = refine(grower, &grower.sampler.features[0], grower.sampler.n_features, wanted)
        if grower.n_conditions or grower.sampler.n_features == grower.sampler.pool.shape[0] or best_of(grower, n):
            break
    return n


cdef int search_beams(Grower grower) except -1 nogil:
    """Keep the best few bodies of each length, and end on the best one seen."""
    cdef int beam, i, n_finalists, n_beams = 1, length = 0, best_length = 0
    cdef float best_quality = grower.quality
    cdef Condition* body
    while length < grower.max_conditions:
        n_finalists = 0
        for beam in range(n_beams):
            if length:
                start_from(grower, &grower.beams[length % 2, beam, 0], length)
            for i in range(find_refinements(grower, beam == 0 or grower.resample_in_beam, EVERY_FEATURE)):
                if is_worthwhile(grower, &grower.refinements[i]):
                    grower.search.number_set(&grower.refinements[i])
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
            memcpy(&grower.best_body[0], &grower.beams[length % 2, 0, 0], length * sizeof(Condition))
    start_from(grower, &grower.best_body[0], best_length)
    return 0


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
