"""The base of all label-space statistics; `statistics.pxd` states the contract."""

from libc.stdlib cimport abort

from workbench._core.induction.sums cimport sum_row_groups


cdef class Statistics:
    """Abstract: a subclass overrides every method that aborts here."""

    def __cinit__(self):
        if type(self) is Statistics:
            raise TypeError("Statistics is abstract.")

    def loss(self, Cover examples):
        """Return the mean loss of the current model on these examples, for early stopping."""
        raise NotImplementedError

    cdef void sum_groups(self, float* sums, const int32_t* rows, const int32_t* bounds,
                         int n_groups) noexcept nogil:
        sum_row_groups(sums, self.table, self.width, rows, bounds, n_groups)

    cdef bint is_exhausted(self) noexcept nogil:
        return False

    cdef void rate(self, const float* sums, int n, const float* total, float* inside, float* outside,
                   int thread) noexcept nogil:
        abort()

    cdef bint begin(self, Cover sample, const float* counts, const uint8_t* labels, float* total) noexcept nogil:
        abort()

    cdef void find_head(self, const float* sum, float* head) noexcept nogil:
        abort()

    cdef bint retain(self, const float* head, Cover cover) noexcept nogil:
        abort()

    cdef void finish_head(self, float* head, Cover cover, const float* counts) noexcept nogil:
        abort()

    cdef double rate_head(self, const float* head, Cover cover, Cover examples) noexcept nogil:
        abort()

    cdef void apply(self, float* head, Cover cover, int position, bint is_new) noexcept nogil:
        abort()

    cdef void withdraw(self, const float* head, Cover cover, int position) noexcept nogil:
        abort()
