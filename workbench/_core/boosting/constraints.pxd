from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t

from workbench._core.features.coded cimport Condition

# The scores that a body bars a label from.
cdef enum:
    POSITIVE = 1
    NEGATIVE = 2
    ANY_SCORE = 3


cdef class Constraints:
    cdef const int64_t[::1] starts  # of each feature's labels and directions
    cdef const int32_t[::1] labels
    cdef const int8_t[::1] directions
    cdef uint8_t[::1] barred  # per label, by the current body
    cdef uint8_t[:, ::1] trials  # the same with one more condition, per thread

    cdef void follow(self, const Condition* body, int length) noexcept nogil
    # What the body would bar with this condition added; valid until the thread's next call.
    cdef const uint8_t* barred_with(self, int feature, int comparison, int thread) noexcept nogil


cdef inline bint is_barred(uint8_t barred, float score) noexcept nogil:
    return barred & (POSITIVE if score > 0 else NEGATIVE)
