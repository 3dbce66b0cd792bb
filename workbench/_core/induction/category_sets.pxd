from libc.stdint cimport int32_t

from workbench._core.induction.statistics cimport Statistics
from workbench._core.induction.sums cimport Sum

cdef enum:
    MOST_MEMBERS = 32  # of a set that the search finds; a longer one could not be read

# The categories of one feature among the covered examples, and one thread's memory for joining them.
cdef struct Categories:
    int feature, thread
    int n
    Sum sums  # of each
    Sum total
    int batch  # the room in the next three
    Sum trials
    float* inside
    float* outside
    int32_t* candidates  # room for n


# Finds a set whose examples make a good rule or, for `is_outside`, whose complement does. Writes its sum, and the
# positions of its members in the order in which they joined, and returns how many they are.
cdef int grow_set(Statistics statistics, const Categories* categories, bint is_outside, Sum sum,
                  int32_t* members) noexcept nogil
