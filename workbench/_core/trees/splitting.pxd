from libc.stdint cimport int32_t

from workbench._core.trees.node cimport Node

cdef struct Split:
    double gain  # of information, in bits, summed over the examples
    int feature  # -1 if there is no split
    # The codes on both sides of the threshold. `upper` is the code of a missing value if only those are split
    # off, and `lower` is the tested value of a nominal feature.
    int lower, upper
    bint missing_goes_first

# One of the classes that occur in the node.
cdef struct Tally:
    double total  # its weight
    double moved  # how much of it a sweep has passed
    double mixing  # `mixing(moved, total)`, unless it is stale
    int32_t number
    int32_t is_stale


# Finds the split of a node with the highest information gain.
cdef class Splitter:
    cdef Node node
    cdef Split best
    cdef double min_leaf, min_gain
    cdef bint keeps_missing  # whether a missing value takes one of the branches, or none
    cdef const int32_t[::1] classes
    cdef const double[::1] weights
    cdef const int32_t[::1] tie_ranks  # of equally good features the one with the lowest wins
    cdef bint is_whole  # whether all sums of weights are whole numbers that `n_log_n` and float32 hold
    cdef const double[::1] n_log_n

    cdef Tally[::1] tallies
    cdef int n_tallies
    cdef int32_t[::1] tally_of_class, tally_of_row
    cdef double total, tolerance  # the node's weight, and the difference up to which gains are equal

    # The state of a sweep.
    cdef int n_moved, n_usable, n_stale
    cdef double moved, class_mixing
    cdef int32_t[::1] stale

    # Histograms: `table` has a row of `width` floats per example, or the width is 0 until it is needed.
    cdef int width
    cdef float[::1] table, bins

    cdef start_tree(self, weights, tie_ranks)
    # Adds up the node's classes, and forgets the best split. Returns the heaviest class.
    cdef Tally start_node(self) noexcept nogil
    cdef bint may_gain(self) noexcept nogil
    cdef void try_features(self, const int32_t* features, int n) noexcept nogil
