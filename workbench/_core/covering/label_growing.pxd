from libc.stdint cimport int32_t, uint64_t

from workbench._core.features.bits cimport Tally
from workbench._core.features.coded cimport Condition
from workbench._core.induction.growing cimport Grower
from workbench._core.induction.statistics cimport Statistics


cdef class LabelStatistics(Statistics):
    cdef float m, prior
    cdef float[:, ::1] rows
    cdef const double[::1] weights
    cdef bint is_weighted
    cdef uint64_t[::1] positives
    cdef int32_t[::1] listing

    # Makes the positive ones among these examples negative, and the others positive.
    cdef void swap_classes(self, const uint64_t* examples) noexcept nogil
    # The two classes among the examples that are in both sets.
    cdef Tally tally(self, const uint64_t* a, const uint64_t* b) noexcept nogil


cdef class LabelGrower(Grower):
    cdef LabelStatistics label
    cdef dict chosen  # by cover, m and prior: the bytes of the best condition, or none at all
    cdef uint64_t[:, ::1] halves  # a random half of the examples, half of that, and so on

    cdef turn_to(self, const uint64_t* positives)
    cdef bytes recall_or_choose(self)
    cdef bytes choose_in_sample(self, bytes cover)
    cdef bytes choose_in_cover(self)
