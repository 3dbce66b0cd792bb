from libc.stdint cimport int32_t, int64_t, uint64_t

from workbench._core.features.coded cimport CodedFeatures

cdef struct Item:
    int32_t code
    int32_t row


# The examples of the node that is being split, and their codes.
cdef class Node:
    cdef CodedFeatures features
    cdef int number, size
    cdef int32_t* rows
    cdef int32_t[::1] node_of_row  # the deepest node that each example has reached; -1 if it is not used

    cdef Item[::1] items, unsorted
    cdef int32_t[::1] code_counts  # all 0 between calls, like `code_bits`
    cdef uint64_t[::1] code_bits
    cdef const int64_t[::1] row_starts
    cdef const int32_t[::1] row_features, row_codes
    cdef int32_t[::1] varying  # starts with the n_columns features that are stored as columns
    cdef int n_columns
    cdef int32_t[::1] is_listed

    # Fills `items` with the examples that do not have the feature's default code, sorted by code.
    cdef int list_items(self, int feature) noexcept nogil
    # Fills `varying` with the columns, and the features in which an example of the node has an entry.
    cdef int list_varying(self) noexcept nogil
