"""The statistics of the default separate-and-conquer learner, and its short cuts through the shared grower."""

from libc.math cimport log
from libc.string cimport memcpy

from hashlib import sha256

import numpy as np

from workbench._core.features.bits cimport list_members, tally
from workbench._core.features.bitsets cimport BitCover, ConditionBits
from workbench._core.features.coded cimport Cover
from workbench._core.induction.indicator_sums cimport IndicatorSums
from workbench._core.induction.sampling cimport Sampler
from workbench._core.induction.search cimport Search
from workbench._core.induction.statistics cimport Scope
from workbench._core.induction.sums cimport Sum, SumLayout

from workbench._core.buffers import aligned_zeros
from workbench._core.features.indicators import find_indicators

cdef extern from "m_estimate.h" nogil:
    ctypedef struct ClassSum:
        float positive, negative, n_positive, size

    void rate_by_m_estimate(const ClassSum* sums, int n, ClassSum total, float m, float head_start,
                            float* inside, float* outside)

cdef enum:
    WIDTH = 4  # the floats in a ClassSum
    ENOUGH_EXAMPLES = 8192  # to choose a condition,
    ENOUGH_OF_EACH_CLASS = 1024  # if this many are positive and negative
    LONGEST_KEY = 256  # bytes; a larger cover is remembered by its digest


cdef class LabelStatistics(Statistics):
    """Rates bodies for one label by the m-estimate. A row is a `ClassSum`, and at first all are negative."""

    def __init__(self, weights):
        super().__init__(1, 1)
        self.weights, self.is_weighted = weights, (weights != 1).any()
        self.rows = aligned_zeros(len(weights), WIDTH)
        self.table, self.width, self.max_sum_width = &self.rows[0, 0], WIDTH, WIDTH
        cdef Py_ssize_t row
        for row in range(self.rows.shape[0]):
            (<ClassSum*>self.table)[row] = ClassSum(positive=0, negative=self.weights[row], n_positive=0, size=1)
        self.positives = np.zeros((len(weights) + 63) // 64, dtype=np.uint64)
        self.listing = np.empty(len(weights), dtype=np.int32)

    cdef void swap_classes(self, const uint64_t* examples) noexcept nogil:
        cdef ClassSum* row
        cdef int i
        for i in range(list_members(&self.listing[0], examples, NULL, self.positives.shape[0])):
            row = <ClassSum*>&self.rows[self.listing[i], 0]
            row.positive, row.negative, row.n_positive = row.negative, row.positive, 1 - row.n_positive
        for i in range(self.positives.shape[0]):
            self.positives[i] ^= examples[i]

    cdef Tally tally(self, const uint64_t* a, const uint64_t* b) noexcept nogil:
        return tally(a, b, &self.positives[0], &self.weights[0] if self.is_weighted else NULL, self.positives.shape[0])

    cdef SumLayout focus(self, Scope scope, Cover sample, Cover cover) noexcept nogil:
        return SumLayout(WIDTH, WIDTH - 1)

    cdef bint recall_sum(self, Sum sum, Cover cover) noexcept nogil:
        """Bits are counted 64 at a time."""
        if not cover.is_packed:
            return False
        cdef Tally found = self.tally(cover.bits(), cover.bits())
        (<ClassSum*>sum.floats)[0] = ClassSum(found.positive, found.negative, found.n_positive, found.size)
        return True

    cdef void rate(self, Sum sums, int n, Sum total, float* inside, float* outside, int thread) noexcept nogil:
        rate_by_m_estimate(<ClassSum*>sums.floats, n, (<ClassSum*>total.floats)[0], self.m, self.m * self.prior,
                           inside, outside)

    cdef float evidence(self, Sum category, Sum total, float gain) noexcept nogil:
        """The likelihood ratio test of the category's share of positives against that of all."""
        cdef ClassSum own = (<ClassSum*>category.floats)[0], whole = (<ClassSum*>total.floats)[0]
        cdef double share = (own.positive + own.negative) / (whole.positive + whole.negative)
        return 2 * (surprise(own.positive, share * whole.positive) + surprise(own.negative, share * whole.negative))

    cdef bint find_head(self, Sum sum, float* head) noexcept nogil:
        head[0] = 1
        return False


cdef inline double surprise(double found, double expected) noexcept nogil:
    return found * log(found / expected) if found > 0 and expected > 0 else 0


cdef class LabelGrower(Grower):
    """A grower on bitsets and indicators. It remembers its choices, and makes them on a part of a large cover."""

    def __init__(self, ConditionBits conditions, LabelStatistics label, int max_conditions, excluded):
        features = conditions.features
        indicators = find_indicators(features, excluded)
        sums = IndicatorSums(features, label, indicators) if len(indicators.features) else None
        super().__init__(
            Search(features, label, indicators=sums),
            Sampler(features, 1, excluded=np.append(indicators.features, excluded)),
            max_conditions=max_conditions, max_head_refinements=None, allow_empty_body=True)
        self.label, self.cover, self.sampler.sample = label, BitCover(conditions), BitCover(conditions)
        n_halvings = int(features.n_rows // ENOUGH_EXAMPLES).bit_length()
        self.halves = np.bitwise_and.accumulate(np.random.PCG64(0).random_raw((n_halvings, self.cover.n_words)))

    cdef turn_to(self, const uint64_t* positives):
        """Change the label by way of "all negative", so that no rounding depends on the labels before it."""
        cdef IndicatorSums sums = self.search.indicators
        self.chosen = {}
        self.label.swap_classes(&self.label.positives[0])
        if sums is not None:
            sums.revert()
            sums.add_to_all(positives, -1)
        self.label.swap_classes(positives)
        if sums is not None:
            sums.add_to_all(positives, 1)

    cdef bint choose(self, Condition* chosen) except -1 nogil:
        with gil:
            found = self.recall_or_choose()
            memcpy(chosen, <const char*>found, len(found))
            return len(found) > 0

    cdef bytes recall_or_choose(self):
        """Regrowing meets the same examples again and again."""
        cdef bytes cover = (<const char*>self.cover.bits())[: self.cover.n_words * sizeof(uint64_t)]
        key = cover if len(cover) <= LONGEST_KEY else sha256(cover).digest(), self.label.m, self.label.prior
        if (found := self.chosen.get(key)) is None:
            found = self.chosen[key] = self.choose_in_sample(cover)
        return found

    cdef bytes choose_in_sample(self, bytes cover):
        """Halve the examples, and m with them, for as long as both classes stay large enough to tell the same story."""
        cdef ClassSum total = (<ClassSum*>self.total.floats)[0]
        cdef int rarer = <int>min(total.n_positive, total.size - total.n_positive)
        excess = min(self.cover.size // ENOUGH_EXAMPLES, rarer // ENOUGH_OF_EACH_CLASS)
        if excess < 2 or self.search.min_coverage > 1:
            return self.choose_in_cover()
        cdef int n_halvings = (excess // 2).bit_length()
        (<BitCover>self.cover).intersect(&self.halves[n_halvings - 1, 0])
        self.label.m /= 1 << n_halvings
        self.take_stock()
        found = self.choose_in_cover()
        (<BitCover>self.cover).assign(<const uint64_t*><const char*>cover)
        self.label.m *= 1 << n_halvings
        self.take_stock()
        return found

    cdef bytes choose_in_cover(self):
        cdef ClassSum total = (<ClassSum*>self.total.floats)[0]
        cdef Condition chosen
        cdef bint is_found
        with nogil:  # nothing improves a cover of one class
            is_found = 0 < total.n_positive < total.size and Grower.choose(self, &chosen)
        return (<const char*>&chosen)[: sizeof(Condition) if is_found else 0]
