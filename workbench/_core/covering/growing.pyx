"""Growing a rule on the examples that covering has left, with the variants of the published runs."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint64_t

import numpy as np

from workbench._core.features.coded cimport Cover, Feature
from workbench._core.induction.growing cimport Given, Grower
from workbench._core.induction.search cimport Search, improves

cdef enum:
    ABSENT = -1  # in place of a labelset: no example has this code,
    MIXED = -2  # or those that have it differ


cdef class CoveringGrower(Grower):
    """Grows rules without the examples that `has_left` flags, which the statistics keep up to date.

    With `labelsets`, a number for each example's label vector, a threshold must lie between neighbours that differ
    in it. With `heads`, a body is grown for each of these, and the best rule is kept. `last_resort` is the head
    of one rule with an empty body, which is returned when no other is found.
    """

    cdef const uint8_t[::1] has_left
    cdef const int32_t[::1] labelsets
    cdef const float[:, ::1] heads
    cdef const float[::1] last_resort
    cdef bint has_labelsets, has_heads, has_last_resort
    cdef int32_t[::1] codes, labelset_of_code  # scratch, for one feature

    def __init__(self, Search search, sampler, has_left, *, labelsets=None, heads=None, last_resort=None, **options):
        super().__init__(search, sampler, **options)
        self.has_left, self.labelsets, self.heads, self.last_resort = has_left, labelsets, heads, last_resort
        self.has_labelsets, self.has_heads = labelsets is not None, heads is not None
        self.has_last_resort = last_resort is not None
        if self.has_labelsets:
            search.runs, search.has_runs = np.zeros(self.features.low.shape[0] + 1, dtype=np.int32), True
            size = max(self.features.n_rows, self.features.descriptions["n_codes"].max() + 1)
            self.codes, self.labelset_of_code = np.empty((2, size), dtype=np.int32)

    cdef bint grow(self, Given given) except -1 nogil:
        if not leave_out(self.sampler.sample, &self.has_left[0]):
            return False
        if self.has_labelsets:
            number_runs(self)
        if grow_best_head(self, given) if self.has_heads and given.head == NULL else Grower.grow(self, given):
            return True
        if not self.has_last_resort or self.search.interrupted:
            return False
        self.has_last_resort, self.n_conditions = False, 0
        self.cover.reset(self.sampler.sample)
        cdef int label
        for label in range(self.statistics.n_labels):
            self.head[label] = self.last_resort[label]
        return True


cdef int leave_out(Cover sample, const uint8_t* has_left) noexcept nogil:
    """Return how many examples stay."""
    cdef int row
    for row in range(sample.features.n_rows):
        sample.mask[row] &= not has_left[row]
    sample.recount()
    return sample.size


cdef bint grow_best_head(CoveringGrower grower, Given given) except -1 nogil:
    """Slide 2.3. Of equally good rules, the one with more true positives wins, and then the shorter one."""
    cdef int i, support, best = -1, best_support = 0, best_length = 0
    cdef float best_quality = -INFINITY
    cdef uint64_t state = grower.sampler.state  # so that the best rule grows again from the same draws of features
    for i in range(grower.heads.shape[0]):
        given.head, grower.sampler.state = &grower.heads[i, 0], state
        if not Grower.grow(grower, given) or improves(best_quality, grower.quality):
            continue
        support = grower.statistics.support(grower.total, NULL, 0)
        if improves(grower.quality, best_quality) or support > best_support or (
                support == best_support and grower.n_conditions < best_length):
            best, best_quality, best_support, best_length = i, grower.quality, support, grower.n_conditions
    if best < 0:
        return False
    given.head, grower.sampler.state = &grower.heads[best, 0], state
    return Grower.grow(grower, given)


cdef void number_runs(CoveringGrower grower) noexcept nogil:
    """Give neighbouring codes of a numeric feature one number if all their examples have one label vector."""
    cdef const Feature* feature
    cdef int f, code, labelset, previous, run
    for f in range(grower.features.n_features):
        feature = &grower.features.features[f]
        if feature.nominal:
            continue
        if feature.n_codes > 2:
            find_labelsets(grower, feature)
        previous, run = MIXED, 0
        for code in range(feature.n_codes):
            # Two codes have one threshold, which could only be lost if all examples were alike.
            labelset = grower.labelset_of_code[code] if feature.n_codes > 2 else <int>MIXED
            if labelset != ABSENT:
                run += labelset == MIXED or labelset != previous
                previous = labelset
            grower.search.runs[feature.first_code + code] = run


cdef void find_labelsets(CoveringGrower grower, const Feature* feature) noexcept nogil:
    """Write to `labelset_of_code` the one that the sample's examples with each code have."""
    cdef const int32_t* rows = grower.sampler.sample.rows()
    cdef int32_t* found
    cdef int i, row
    if not feature.is_column:
        for i in range(grower.sampler.sample.size):
            grower.codes[rows[i]] = feature.default_code
        for i in range(feature.n_items):
            row = grower.features.entry_rows[feature.first_item + i]
            grower.codes[row] = grower.features.entry_codes[feature.first_item + i]
    for i in range(feature.n_codes + 1):
        grower.labelset_of_code[i] = ABSENT
    for i in range(grower.sampler.sample.size):
        row = rows[i]
        found = &grower.labelset_of_code[
            grower.features.cells[feature.first_item + row] if feature.is_column else grower.codes[row]]
        found[0] = grower.labelsets[row] if found[0] in (ABSENT, grower.labelsets[row]) else <int>MIXED
