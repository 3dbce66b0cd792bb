from libc.stdint cimport int32_t, uint8_t

from workbench._core.features.coded cimport Cover

# Label-space statistics (chapter 4): all that the search and the induction know of a learner.
#
# A *head* is one float per label, NaN where the rule abstains. A *sum* is `sum_width` floats that add up
# over examples; its float at `width - 1` counts them. A higher quality is better, and -inf rules a
# candidate out. `counts` says how often each example was drawn, and is NULL for "once".
cdef class Statistics:
    cdef readonly int n_labels, n_threads
    # A row of `width` floats per example; `width` is 4 or a multiple of 8. When `sum_width` is the same, a
    # sum must be the plain sum of rows. All three may change in `begin` and `retain`, within `max_sum_width`.
    cdef const float* table
    cdef int width, sum_width, max_sum_width

    # The search. These two run in parallel, and may write only to their output and their thread's scratch.
    # sums[g] = the sum over rows[bounds[g]:bounds[g + 1]]; a group may be empty.
    cdef void sum_groups(self, float* sums, const int32_t* rows, const int32_t* bounds,
                         int n_groups) noexcept nogil
    # The quality of the best head for each of n sums (inside), and for total minus that sum (outside).
    cdef void rate(self, const float* sums, int n, const float* total, float* inside, float* outside,
                   int thread) noexcept nogil

    # A new rule is grown on `sample`, for the flagged labels (NULL: all). Returns whether it has written the
    # sample's sum to `total`; if not, the caller adds it up.
    cdef bint begin(self, Cover sample, const float* counts, const uint8_t* labels, float* total) noexcept nogil
    # The head that `rate` had in mind for this sum.
    cdef void find_head(self, const float* sum, float* head) noexcept nogil
    # Until the next `begin`, rate only this head, on subsets of `cover`. Returns whether sums changed form.
    cdef bint retain(self, const float* head, Cover cover) noexcept nogil
    # Gives the head of a finished rule its final values, from the examples in `cover`.
    cdef void finish_head(self, float* head, Cover cover, const float* counts) noexcept nogil
    # The quality of exactly this head on `cover`, a subset of `examples`.
    cdef double rate_head(self, const float* head, Cover cover, Cover examples) noexcept nogil

    # The model gains or loses its rule at `position`. `cover` includes examples that are held out.
    # A new rule's head may still be adjusted.
    cdef void apply(self, float* head, Cover cover, int position, bint is_new) noexcept nogil
    cdef void withdraw(self, const float* head, Cover cover, int position) noexcept nogil
    # Whether nothing is left to learn.
    cdef bint is_exhausted(self) noexcept nogil
