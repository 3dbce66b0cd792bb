from libc.stdint cimport int32_t, uint8_t

from workbench._core.features.coded cimport CodedFeatures, Condition, Cover
from workbench._core.induction.sampling cimport Sampler
from workbench._core.induction.search cimport Refinement, Search
from workbench._core.induction.statistics cimport Statistics


# Grows one rule from the top down (Algorithm 8), on the sampler's current sample.
cdef class Grower:
    cdef readonly Search search
    cdef readonly Sampler sampler
    cdef readonly Statistics statistics
    cdef CodedFeatures features
    cdef int max_conditions, max_head_refinements, beam_width
    cdef float min_gain
    cdef bint allow_empty_body, resample_in_beam

    # The rule so far.
    cdef Condition[::1] body
    cdef int n_conditions
    cdef Cover cover
    cdef float[::1] total  # the sum over `cover`
    cdef float quality
    cdef float[::1] head  # set once the head is retained, and by `grow`
    cdef bint head_is_retained

    # Restrictions on the next rule, for relearning one; NULL for none.
    cdef const float* fixed_head
    cdef const int32_t* fixed_features
    cdef int n_fixed_features

    cdef int size_when_summed
    cdef float[::1] removed_sum
    cdef Refinement[::1] refinements, finalists
    cdef Condition[:, :, ::1] beams  # the bodies of even length, those of odd length, and the best one
    cdef int32_t[::1] parents

    cdef void restart(self) noexcept nogil  # back to the empty body
    cdef void extend(self, const Condition* condition) noexcept nogil
    cdef void climb(self) noexcept nogil  # adds the best condition for as long as that improves the rule
    cdef bint grow(self) noexcept nogil  # all of the above, or a beam search; False if there is no rule
