# Label-space statistics (chapter 4): all that the search and the induction know of a learner.
#
# A *head* is one float per label, NaN where the rule abstains. A higher *quality* is better, and -inf rules
# a candidate out.

from libc.stdint cimport int32_t, int64_t, uint8_t

from workbench._core.features.coded cimport Condition, Cover
from workbench._core.induction.sums cimport Sum, SumLayout


# The heads that a search may consider, and how it weighs the examples.
cdef struct Scope:
    const float* counts  # how often each example was drawn; NULL for once
    const uint8_t* labels  # flags those that a head may predict; NULL for all
    const float* head  # the only head to rate; NULL for the best one of each sum


# What growing a rule needs. A subclass supplies `focus`, `rate` and `find_head`, or cannot be constructed.
cdef class Statistics:
    cdef readonly int n_labels, n_threads
    cdef int max_sum_width
    cdef bint is_constrained  # whether the heads that a rule may have depend on what its body tests
    cdef bint has_support  # whether `support`, and not the coverage, decides between equally good refinements

    # Private to statistics: a row of `width` floats per example, 4 or a multiple of 8, of which the last is 1.
    # The inherited ways of summing take a sum to be the plain sum of such rows.
    cdef const float* table
    cdef int width

    # Prepares to search the subsets of `cover`, which is part of the `sample` that the rule is grown on.
    # It does not depend on any earlier focus, and is the only source of the layout that a Sum needs.
    cdef SumLayout focus(self, Scope scope, Cover sample, Cover cover) noexcept nogil
    # Writes the sum over `cover` if that is known without adding up its rows, and returns whether it is.
    cdef bint recall_sum(self, Sum sum, Cover cover) noexcept nogil
    # Writes the best head for a sum. Returns whether focusing on that head would narrow the search.
    cdef bint find_head(self, Sum sum, float* head) noexcept nogil
    # If constrained: all heads from now on are for this body, or for one that it implies.
    cdef void constrain(self, const Condition* body, int length) noexcept nogil

    # The rest runs on several threads at once, and writes only to its output and its thread's scratch.

    # The quality of the best head for each of n sums (inside), and for `total` minus that sum (outside).
    cdef void rate(self, Sum sums, int n, Sum total, float* inside, float* outside, int thread) noexcept nogil
    # If constrained, it replaces `rate`. The body gains `comparison` on `feature` for the inside, and its opposite
    # for the outside. With a feature of -1 it stays as it is, and only the inside is rated.
    cdef void rate_constrained(self, int feature, int comparison, Sum sums, int n, Sum total, float* inside,
                               float* outside, int thread) noexcept nogil
    # How surely a category belongs in a set whose quality it raises by `gain`, as a chi-squared value.
    cdef float evidence(self, Sum category, Sum total, float gain) noexcept nogil
    # What speaks for a body besides its quality; positive if it has a head. The body covers the examples of `sum`
    # or, if `complement_of` is not NULL, the others in that.
    cdef int support(self, Sum sum, const float* complement_of, int thread) noexcept nogil
    # sums[g] = the sum over rows[bounds[g]:bounds[g + 1]], which may be empty.
    cdef void sum_groups(self, Sum sums, const int32_t* rows, const int32_t* bounds, int n_groups) noexcept nogil
    # sums[g] = carry + the sum over rows[bounds[0]:bounds[g + 1]]; no group is empty. Advances the carry.
    cdef void cumulate_groups(self, Sum sums, const int32_t* rows, const int32_t* bounds, int n_groups,
                              Sum carry, float* scratch) noexcept nogil
    # Algorithm 10: adds each row to bin columns[c][row * step] of histogram c. Histograms lie `stride` floats apart.
    cdef void fill_histograms(self, Sum bins, size_t stride, const uint8_t** columns, size_t step, int n_columns,
                              const int32_t* rows, int n) noexcept nogil
    # Adds `sign` times each row to sums[i], in float64, for each i in indicators[starts[row]:starts[row + 1]].
    cdef void add_to_indicators(self, double* sums, double sign, const int64_t* starts, const int32_t* indicators,
                                const int32_t* rows, int n) noexcept nogil


cdef inline void rate_splits(Statistics statistics, int feature, int comparison, Sum sums, int n, Sum total,
                             float* inside, float* outside, int thread) noexcept nogil:
    if statistics.is_constrained:
        statistics.rate_constrained(feature, comparison, sums, n, total, inside, outside, thread)
    else:
        statistics.rate(sums, n, total, inside, outside, thread)


# Statistics that follow a model as it gains and loses rules, which an inducer needs.
# A subclass also supplies `rate_head`, `apply` and `withdraw`.
cdef class ModelStatistics(Statistics):
    # Gives the head of a finished rule its final values, from the examples in `cover`.
    cdef void finish_head(self, float* head, Cover cover, const float* counts) noexcept nogil
    # The quality of exactly this head on `cover`, a subset of `examples`.
    cdef double rate_head(self, const float* head, Cover cover, Cover examples) noexcept nogil
    # The model gains or loses a rule. `cover` includes held-out examples. A new head may still be adjusted.
    cdef void apply(self, float* head, Cover cover, bint is_new) noexcept nogil
    cdef void withdraw(self, const float* head, Cover cover) noexcept nogil
    # Writes each label's gain from the rule that was last applied, as a chi-squared value, if that is known.
    cdef void last_gains(self, float* gains) noexcept nogil
    # Whether nothing is left to learn.
    cdef bint is_exhausted(self) noexcept nogil
