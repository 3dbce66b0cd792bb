"""The label-wise logistic loss, whose derivatives can do without the scores; `odds.h` says how."""

from libc.math cimport exp, fabs, log
from libc.stdint cimport int32_t

import numpy as np

from workbench._core.boosting.gradients cimport Gradients, SurrogateLoss

from workbench._core.buffers import aligned_zeros

cdef extern from "odds.h" nogil:
    void odds_factors(float* factors, const float* step, int padded)
    void multiply_odds(float* table, int padded, const float* weights, const float* factors, int first, int end,
                       const int32_t* rows, int n)


cdef class OddsGradients(Gradients):
    """Equal to `Gradients` but for rounding, and faster. It has no `scores`, so no example can be held out.

    It forgets how far a margin goes beyond ±30, which matters only if long steps are taken back.
    """

    cdef float[::1] factors

    def __init__(self, Y, weights, int n_threads=1, int n_buckets=0):
        if not (weights > 0).all():
            raise ValueError("Only a positive weight holds the odds.")
        super().__init__(SurrogateLoss("label-wise"), Y, weights, n_threads, n_buckets)
        self.factors = aligned_zeros(self.width)

    cdef start(self, signs):
        """At the score 0, each answer has the probability 1/2."""
        gradients, hessians, _ = self.derivatives()
        np.multiply(signs, self.weights[:, None] / -2, out=gradients)
        np.multiply(signs != 0, self.weights[:, None] / 4, out=hessians)
        self.table[:, self.width - 1] = 1

    cdef const float* prepare(self, const float* step) noexcept nogil:
        odds_factors(&self.factors[0], step, self.training.padded)
        return &self.factors[0]

    cdef void update(self, const float* prepared, int first, int end, const int32_t* rows, int n) noexcept nogil:
        multiply_odds(self.training.table, self.training.padded, self.training.weights, prepared, first, end, rows, n)

    cdef double loss_change(self, const float* step, const int32_t* rows, int n) noexcept nogil:
        cdef const float* row
        cdef double weight, size, change = 0
        cdef int i, k
        for i in range(n):
            row, weight = self.training.table + rows[i] * <size_t>self.width, self.training.weights[rows[i]]
            for k in range(self.n_labels):
                size = fabs(row[k])
                if size and step[k]:
                    change += weight * log_of_growth(size / weight, row[self.training.padded + k] / size,
                                                     step[k] if row[k] > 0 else -step[k])
        return change


cdef inline double log_of_growth(double wrong, double right, double step) noexcept nogil:
    """The change of -log(right) as the log-odds of `wrong` rise by a step. Their sum is 1 but for rounding."""
    return log((right + wrong * exp(step)) / (right + wrong))
