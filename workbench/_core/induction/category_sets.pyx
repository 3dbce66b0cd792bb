"""Joins categories into a set, greedily: the best one, and then whichever improves the set most.

Among L categories that tell nothing, the best has a chi-squared value of about 2 ln L, and a set that took all
the lucky ones would beat any true condition. So a further category needs more evidence than that of its own.
"""

from libc.math cimport INFINITY, log

from workbench._core.features.coded cimport IN
from workbench._core.induction.search cimport improves
from workbench._core.induction.statistics cimport rate_splits
from workbench._core.induction.sums cimport add_scaled, add_sums, clear_sums, nth

cdef float MARGIN = 2  # for the many features and steps in which chance gets another try


cdef int grow_set(Statistics statistics, const Categories* categories, bint is_outside, Sum sum,
                  int32_t* members) noexcept nogil:
    cdef int32_t* candidates = categories.candidates
    cdef const float* qualities = categories.outside if is_outside else categories.inside
    cdef int i, best, n_kept, n = categories.n, size = 0
    cdef float tried, best_quality, quality = -INFINITY, needed = 2 * log(categories.n) + MARGIN
    for i in range(n):
        candidates[i] = i
    clear_sums(sum, 1)
    while size < min(<int>MOST_MEMBERS, categories.n - 2):  # to leave out only one is to test that one
        best, best_quality, n_kept = -1, quality, 0
        for i in range(n):
            if i % categories.batch == 0:
                try_adding(statistics, categories, sum, candidates + i, min(categories.batch, n - i))
            tried = qualities[i % categories.batch]
            if size and not (improves(tried, quality) and needed <= statistics.evidence(
                    nth(categories.sums, candidates[i]), categories.total, tried - quality)):
                continue  # and it is not tried again, so that noise costs two passes
            if improves(tried, best_quality):
                best, best_quality = n_kept, tried
            candidates[n_kept] = candidates[i]
            n_kept += 1
        if best < 0:
            break
        add_sums(sum, nth(categories.sums, candidates[best]), 1)
        members[size], quality, n = candidates[best], best_quality, n_kept - 1
        size += 1
        for i in range(best, n):
            candidates[i] = candidates[i + 1]
    return size


cdef void try_adding(Statistics statistics, const Categories* categories, Sum sum, const int32_t* candidates,
                     int n) noexcept nogil:
    """Rate the set with each one of n candidates more."""
    cdef int i
    for i in range(n):
        add_scaled(nth(categories.trials, i).floats, sum.floats, 1, nth(categories.sums, candidates[i]).floats,
                   sum.layout.width)
    rate_splits(statistics, categories.feature, IN, categories.trials, n, categories.total, categories.inside,
                categories.outside, categories.thread)
