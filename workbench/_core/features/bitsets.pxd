from libc.stdint cimport int32_t, int64_t, uint64_t

from workbench._core.features.coded cimport CodedFeatures, Condition, Cover


cdef class ConditionBits:
    cdef CodedFeatures features
    cdef Cover everything, scratch
    cdef int32_t[::1] slot_of  # by a condition's number: its row in `slots`, or -1
    cdef uint64_t[:, ::1] slots
    cdef int n_used
    cdef uint64_t[::1] joined  # the last set's examples

    # A number that two conditions share if they test the same code of the same feature in the same way.
    # It is negative for a set.
    cdef int64_t number(self, const Condition* condition) noexcept nogil
    # The examples that satisfy a condition; valid until the next call.
    cdef const uint64_t* satisfying(self, const Condition* condition) noexcept nogil
    cdef void forget(self) noexcept nogil


cdef class BitCover(Cover):
    cdef ConditionBits conditions
    cdef bint is_flagged

    cdef void assign(self, const uint64_t* examples) noexcept nogil
    cdef void intersect(self, const uint64_t* examples) noexcept nogil
