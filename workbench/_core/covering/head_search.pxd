cimport cython
from libc.stdint cimport int32_t, uint64_t

from workbench._core.covering.head_quality cimport Evaluation

cdef enum Method:
    SINGLE, DECOMPOSABLE, RELAXED, ANTI_MONOTONIC, EXHAUSTIVE

# One thread's memory, and the best head that it has found.
cdef struct Scratch:
    double* cells  # for a batch of bodies; see `Body`
    double* singles
    double* ranking  # per label, the quality of its better prediction,
    int32_t* choices  # which is this one
    int32_t* path  # the predictions of the head that is being rated,
    uint64_t* bits  # and the same for example-based averaging
    int32_t* best
    int n_best
    double best_quality, best_right
    char[128] gap  # so that threads share no cache line


@cython.final
cdef class HeadSearch:
    cdef Evaluation evaluation  # the owner of the sums sets `all`, the columns and the patterns
    cdef Method method
    cdef bint either, needs_fresh, needs_majority, vetoes
    cdef int n_choices  # the predictions that a head may hold: n_labels, or twice that
    cdef const double[::1] lifts, top_lifts  # by the size of a head: its lift, and the largest of any larger head
    cdef const int32_t* retained
    cdef int n_retained
    cdef volatile bint interrupted
    cdef dict rated  # unless None, collects the plain and lifted quality of every head that is rated
    cdef Scratch* scratches
    cdef list memory

    # From now on sums hold n_labels labels. If there are retained predictions, only their head is rated.
    cdef void focus(self, int n_labels, const int32_t* retained, int n_retained) noexcept nogil
    # The lifted quality of the best head, or -inf if none is allowed, for each of n sums that lie `width` apart
    # or, if `complement_of` is not NULL, for their complements in it.
    cdef void rate_bodies(self, const float* sums, size_t width, int n, const float* complement_of, float* out,
                          int thread) noexcept nogil
    # The same for one sum, whose best head is left in the first scratch.
    cdef double find_best(self, const float* sum) noexcept nogil
    # The true positives of the best head for one sum, or for its complement.
    cdef double count_right(self, const float* sum, const float* complement_of, int thread) noexcept nogil
