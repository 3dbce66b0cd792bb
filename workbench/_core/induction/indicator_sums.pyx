"""The sum of the statistics for every indicator, carried from one cover to the next."""

from libc.string cimport memcpy, memset

import numpy as np

from workbench._core.features.bits cimport count_differences, list_members
from workbench._core.features.coded cimport CodedFeatures

cdef extern from "indicators.h" nogil:
    enum: INDICATOR_WIDTH
    int pack_splits(float* packed, int32_t* indicators, const double* sums, int n, int size)


cdef class IndicatorSums:
    """Visits only the examples in which two covers differ, where a search by feature reads every entry.

    The sums are float64, so that errors do not pile up. They suit narrow statistics that no focus changes.
    """

    def __init__(self, CodedFeatures features, Statistics statistics, indicators):
        if statistics.max_sum_width != INDICATOR_WIDTH:
            raise ValueError(f"Indicators take only sums of {INDICATOR_WIDTH} floats.")
        self.statistics, self.n = statistics, len(indicators.features)
        self.features, self.lowers = indicators.features, indicators.lowers
        self.starts, self.entries = indicators.starts, indicators.entries
        self.everything = Cover(features)
        self.rows = np.empty(features.n_rows, dtype=np.int32)
        self.summed = np.empty(self.everything.n_words, dtype=np.uint64)
        self.sums, self.of_all, self.of_all_at_first = np.zeros((3, self.n * <size_t>INDICATOR_WIDTH))
        add(self, &self.of_all_at_first[0], 1, self.everything.bits(), NULL)
        self.revert()

    cdef int list_splits(self, Cover cover, Sum sums, int32_t* indicators) noexcept nogil:
        # Start from the last cover, from no example or from all of them, whichever is nearest.
        cdef const uint64_t* covered = cover.bits()
        cdef int from_last = count_differences(covered, &self.summed[0], cover.n_words)
        cdef int from_all = self.everything.size - cover.size
        if cover.size <= min(from_last, from_all):
            memset(&self.sums[0], 0, self.sums.shape[0] * sizeof(double))
            memset(&self.summed[0], 0, cover.n_words * sizeof(uint64_t))
        elif from_all < from_last:
            start_from_all(self)
        add(self, &self.sums[0], 1, covered, &self.summed[0])
        add(self, &self.sums[0], -1, &self.summed[0], covered)
        memcpy(&self.summed[0], covered, cover.n_words * sizeof(uint64_t))
        return pack_splits(sums.floats, indicators, &self.sums[0], self.n, cover.size)

    cdef void revert(self) noexcept nogil:
        memcpy(&self.of_all[0], &self.of_all_at_first[0], self.sums.shape[0] * sizeof(double))
        start_from_all(self)

    cdef void add_to_all(self, const uint64_t* examples, double sign) noexcept nogil:
        add(self, &self.of_all[0], sign, examples, NULL)
        start_from_all(self)


cdef void add(IndicatorSums owner, double* sums, double sign, const uint64_t* examples,
              const uint64_t* without) noexcept nogil:
    cdef int n = list_members(&owner.rows[0], examples, without, owner.everything.n_words)
    owner.statistics.add_to_indicators(sums, sign, &owner.starts[0], &owner.entries[0], &owner.rows[0], n)


cdef void start_from_all(IndicatorSums owner) noexcept nogil:
    memcpy(&owner.sums[0], &owner.of_all[0], owner.sums.shape[0] * sizeof(double))
    memcpy(&owner.summed[0], &owner.everything.words[0], owner.everything.n_words * sizeof(uint64_t))
