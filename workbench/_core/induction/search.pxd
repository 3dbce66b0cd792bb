from libc.stdint cimport int32_t

from workbench._core.features.coded cimport CodedFeatures, Cover
from workbench._core.induction.indicator_sums cimport IndicatorSums
from workbench._core.induction.statistics cimport Statistics
from workbench._core.induction.sums cimport Sum

# A condition that could be added to a body; `CodedFeatures.condition` spells it out.
cdef struct Refinement:
    float quality  # -inf if there is none
    float rest  # the quality of the examples that it leaves out
    int32_t coverage  # or the statistics' `support`, if they have one
    int32_t feature
    int32_t comparison
    int32_t lower  # the covered codes on either side of the threshold, or the category's code; a set's size
    int32_t upper

# Which refinements matter to the caller. The others may come back as none, which saves finding their thresholds.
cdef struct Wanted:
    float least  # no worse one matters
    float enough  # and once one is better than this, only its rivals do

# One thread's memory.
cdef struct Workspace:
    int thread
    Wanted wanted
    float* histograms
    float* sums  # of a batch of candidates
    float* inside  # their qualities
    float* outside  # and those of their complements
    float* total  # a sum each
    float* present
    float* carry
    float* scratch
    int32_t* rows  # a feature's covered entries, in groups
    int32_t* bounds
    int32_t* codes  # of the groups, or of the bins that are not empty
    float* categories  # a sum for each, while sets are made of them
    int32_t* candidates


cdef class Search:
    cdef CodedFeatures features
    cdef Statistics statistics
    cdef IndicatorSums indicators  # or None
    cdef int min_coverage, n_threads
    cdef bint negations, has_runs
    cdef const int32_t* sums_total  # while each column's histogram gives its own total: the feature whose total is kept
    cdef int32_t[::1] runs  # if `has_runs`, a number per code of each feature: no threshold splits a run of equal ones
    cdef public bint interrupted  # set from another thread; whatever is computed after that is meaningless
    cdef Workspace* workspaces
    cdef float* block_sums
    cdef size_t histogram_size  # in floats
    cdef list memory
    cdef int32_t[:, ::1] members  # per feature: the codes in the set that its last refinement tests

    # best[i] = the best condition on features[i] for the examples in `cover`, whose sum is `total`.
    # If there are indicators, the best of them follows. Returns the number of refinements.
    # Unless it `is_summed`, the total is worked out here: from the histograms if possible, which saves a pass.
    cdef int refine(self, Cover cover, Sum total, bint is_summed, const int32_t* features, int n, Wanted wanted,
                    Refinement* best) noexcept nogil
    # Replaces a set's size by its number, which `CodedFeatures.condition` takes. It must precede the next `refine`.
    cdef int number_set(self, Refinement* found) except -1 nogil
    # The sum over any number of rows.
    cdef void add_up(self, Sum sum, const int32_t* rows, int n) noexcept nogil
    # The quality of the best head for one sum.
    cdef float quality(self, Sum sum) noexcept nogil


cdef inline float noise(float quality) noexcept nogil:
    """Qualities closer than this differ only by rounding, and count as equal."""
    return 4e-6 * min(abs(quality), <float>1e30)


cdef inline bint improves(float quality, float old) noexcept nogil:
    return quality > old + noise(old)


cdef inline bint beats(float quality, int coverage, const Refinement* best) noexcept nogil:
    """Of equally good refinements the more general one wins, and then the first."""
    return improves(quality, best.quality) or (
        quality >= best.quality - noise(best.quality) and coverage > best.coverage and quality > -1e38)
