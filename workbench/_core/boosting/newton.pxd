from libc.stdint cimport int32_t

from workbench._core.boosting.gradients cimport Gradients
from workbench._core.boosting.objective cimport Objective


# Solves (6.13) for the head of a finished rule.
cdef class NewtonSolver:
    cdef Gradients gradients
    cdef Objective objective
    cdef bint iterative
    cdef double[::1] sums, product, residual, unknowns
    cdef double[:, ::1] system
    cdef float[::1] floats, scratch
    cdef int32_t[::1] group

    # Overwrites the head's scores; a label that is NaN stays out of it.
    cdef void solve(self, float* head, const int32_t* rows, int n, const float* counts) noexcept nogil
    # Minus twice the objective (6.11) of `step`, which has `padded` floats, on these rows.
    cdef double quality(self, const float* step, const int32_t* rows, int n) noexcept nogil
