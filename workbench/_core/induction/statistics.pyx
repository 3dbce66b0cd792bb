"""The bases of all label-space statistics; `statistics.pxd` states the contract."""

from workbench._core.induction.sums cimport cumulate, cumulate_row_groups, fill_histograms, sum_row_groups

cdef extern from "indicators.h" nogil:
    void add_to_indicators(double* sums, const float* table, double sign, const int64_t* starts,
                           const int32_t* indicators, const int32_t* rows, int n)


cdef require(Statistics statistics, str name, void* method, void* abstract):
    """Cython has no abstract methods, so the constructors check that the empty ones are overridden."""
    if method == abstract:
        raise TypeError(f"{type(statistics).__name__} must define {name}.")


cdef class Statistics:
    def __init__(self, int n_labels, int n_threads):
        self.n_labels, self.n_threads = n_labels, n_threads
        require(self, "focus", <void*>self.focus, <void*>Statistics.focus)
        require(self, "rate", <void*>self.rate, <void*>Statistics.rate)
        require(self, "find_head", <void*>self.find_head, <void*>Statistics.find_head)

    cdef SumLayout focus(self, Scope scope, Cover sample, Cover cover) noexcept nogil:
        pass

    cdef void rate(self, Sum sums, int n, Sum total, float* inside, float* outside, int thread) noexcept nogil:
        pass

    cdef bint find_head(self, Sum sum, float* head) noexcept nogil:
        pass

    cdef bint recall_sum(self, Sum sum, Cover cover) noexcept nogil:
        return False

    cdef void constrain(self, const Condition* body, int length) noexcept nogil:
        pass

    cdef void rate_constrained(self, int feature, int comparison, Sum sums, int n, Sum total, float* inside,
                               float* outside, int thread) noexcept nogil:
        self.rate(sums, n, total, inside, outside, thread)

    cdef float evidence(self, Sum category, Sum total, float gain) noexcept nogil:
        """By default there is none, and so no sets."""
        return 0

    cdef int support(self, Sum sum, const float* complement_of, int thread) noexcept nogil:
        return 0

    cdef void sum_groups(self, Sum sums, const int32_t* rows, const int32_t* bounds, int n_groups) noexcept nogil:
        sum_row_groups(sums.floats, self.table, self.width, rows, bounds, n_groups)

    cdef void cumulate_groups(self, Sum sums, const int32_t* rows, const int32_t* bounds, int n_groups,
                              Sum carry, float* scratch) noexcept nogil:
        if sums.layout.width == self.width:  # plain sums of rows take one pass
            cumulate_row_groups(sums.floats, self.table, self.width, rows, bounds, n_groups, carry.floats, scratch)
        else:
            self.sum_groups(sums, rows, bounds, n_groups)
            cumulate(sums.floats, n_groups, sums.layout.width, carry.floats, scratch)

    cdef void fill_histograms(self, Sum bins, size_t stride, const uint8_t** columns, size_t step, int n_columns,
                              const int32_t* rows, int n) noexcept nogil:
        fill_histograms(bins.floats, stride, self.table, self.width, columns, step, n_columns, rows, n)

    cdef void add_to_indicators(self, double* sums, double sign, const int64_t* starts, const int32_t* indicators,
                                const int32_t* rows, int n) noexcept nogil:
        add_to_indicators(sums, self.table, sign, starts, indicators, rows, n)


cdef class ModelStatistics(Statistics):
    def __init__(self, int n_labels, int n_threads):
        super().__init__(n_labels, n_threads)
        require(self, "rate_head", <void*>self.rate_head, <void*>ModelStatistics.rate_head)
        require(self, "apply", <void*>self.apply, <void*>ModelStatistics.apply)
        require(self, "withdraw", <void*>self.withdraw, <void*>ModelStatistics.withdraw)

    def loss(self, Cover examples):
        """Return the mean loss of the current model on these examples, for early stopping."""
        raise NotImplementedError

    cdef double rate_head(self, const float* head, Cover cover, Cover examples) noexcept nogil:
        pass

    cdef void apply(self, float* head, Cover cover, bint is_new) noexcept nogil:
        pass

    cdef void withdraw(self, const float* head, Cover cover) noexcept nogil:
        pass

    cdef void finish_head(self, float* head, Cover cover, const float* counts) noexcept nogil:
        """By default a head is final as it was found."""

    cdef void last_gains(self, float* gains) noexcept nogil:
        pass

    cdef bint is_exhausted(self) noexcept nogil:
        return False
