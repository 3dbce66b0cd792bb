from libc.stdint cimport int32_t, int64_t, uint64_t

from workbench._core.features.coded cimport Cover
from workbench._core.induction.statistics cimport Statistics
from workbench._core.induction.sums cimport Sum


cdef class IndicatorSums:
    cdef Statistics statistics
    cdef int n
    cdef const int32_t[::1] features, lowers, entries  # as in `Indicators`
    cdef const int64_t[::1] starts
    cdef Cover everything
    cdef int32_t[::1] rows
    cdef uint64_t[::1] summed  # the examples that `sums` holds
    cdef double[::1] sums, of_all, of_all_at_first

    # Lists the indicators that split the cover, and their sums over it. Returns how many there are.
    cdef int list_splits(self, Cover cover, Sum sums, int32_t* indicators) noexcept nogil
    # Goes back to the sums of the statistics as they were at first, and drops all rounding errors since.
    cdef void revert(self) noexcept nogil
    # Takes these examples out of the sums (-1), or puts them in (1) as the statistics now have them.
    cdef void add_to_all(self, const uint64_t* examples, double sign) noexcept nogil
