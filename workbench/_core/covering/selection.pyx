"""The selection of given rules by covering (section 5.3)."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

import numpy as np

from workbench._core.covering.heuristics cimport Heuristic, heuristic_by_name

from workbench._core.covering.heuristics import heuristic_values

cdef extern from "bits.h" nogil:
    int list_members(int32_t* rows, const uint64_t* a, const uint64_t* without, int n_words)

cdef double ROUNDING = 1e-13  # qualities closer than this share are equal

cdef enum:  # the columns of a candidate's tally: the weight of the examples that it covers, and a count
    POSITIVE, NEGATIVE, N_POSITIVE

cdef enum:  # the rows of `cells`, which has a column per candidate as `Heuristic.of_many` wants it
    TP, FP, FN, TN, QUALITY


cdef class Candidates:
    """The candidate rules of one label: the examples that each covers, as bits, and the length of its body.

    The bits are kept both ways round, so that removing an example updates only the candidates that cover it.
    """

    cdef int n, n_words
    cdef const uint64_t[:, ::1] covered
    cdef uint64_t[:, ::1] covering  # a row per example, with a bit for each candidate
    cdef const uint8_t[::1] is_positive
    cdef const double[::1] weights
    cdef const int64_t[::1] lengths
    cdef int32_t[::1] rows, rules
    cdef double[:, ::1] whole  # the tally of each candidate on all examples
    cdef double[2] totals  # the POSITIVE and NEGATIVE weight of all examples

    def __init__(self, covered, lengths, is_positive, weights):
        self.covered, self.lengths, self.weights = covered, lengths, np.array(weights, dtype=float)
        self.is_positive, self.n, self.n_words = is_positive.astype(np.uint8), len(covered), covered.shape[1]
        self.covering = np.zeros((len(weights), self.n // 64 + 1), dtype=np.uint64)
        self.rows, self.rules = np.empty(64 * self.n_words, dtype=np.int32), np.empty(self.n + 1, dtype=np.int32)
        self.whole, self.totals = np.zeros((self.n, 3)), [weights[is_positive].sum(), weights[~is_positive].sum()]
        cdef int rule, i, row
        with nogil:
            for rule in range(self.n):
                for i in range(list_members(&self.rows[0], &self.covered[rule, 0], NULL, self.n_words)):
                    row = self.rows[i]
                    self.covering[row, rule >> 6] |= <uint64_t>1 << (rule & 63)
                    self.whole[rule, POSITIVE if self.is_positive[row] else NEGATIVE] += self.weights[row]
                    self.whole[rule, N_POSITIVE] += self.is_positive[row]

    def rate(self, str heuristic, double parameter, rules):
        """Return the quality and the true positives of these candidates on all examples."""
        tp, fp, _ = self.whole.base[rules].T
        fn, tn = self.totals[POSITIVE] - tp, self.totals[NEGATIVE] - fp
        return heuristic_values(heuristic, parameter, tp, fp, fn, tn), tp

    def select(self, str heuristic, double parameter, stop):
        """Return candidates in the order of their choice, until none covers a further positive example.

        Each is the best on the examples that are left. `stop` is an Event that ends the selection.
        """
        cdef const Heuristic* function = heuristic_by_name(heuristic)
        cdef double[:, ::1] left = self.whole.copy()
        cdef double[:, ::1] cells = np.empty((5, self.n + 1))
        cdef double[2] totals = self.totals
        cdef int32_t[::1] alive = np.arange(self.n + 1, dtype=np.int32)
        cdef uint64_t[::1] done = np.zeros(self.n_words, dtype=np.uint64)
        cdef int best, n_alive = self.n
        chosen = []
        while not stop.is_set():
            with nogil:
                n_alive = keep_useful(left, totals, alive, n_alive, cells)
                if not n_alive:
                    break
                function.of_many(&cells[QUALITY, 0], &cells[TP, 0], self.n + 1, n_alive, parameter)
                best = self.best_of(alive, n_alive, cells)
                self.separate(best, done, left, totals)
            chosen.append(best)
        return np.array(chosen, dtype=np.intp)

    cdef int best_of(self, int32_t[::1] alive, int n, double[:, ::1] cells) noexcept nogil:
        """Of equally good candidates the one with more true positives wins, and then the shorter one."""
        cdef const double* qualities = &cells[QUALITY, 0]
        cdef double least = -INFINITY, size, best_size = 0
        cdef int i, best = -1
        for i in range(n):
            least = max(least, qualities[i])
        least -= ROUNDING * fabs(least)
        for i in range(n):
            if qualities[i] >= least:
                size = cells[TP, i]
                if best < 0 or size > best_size * (1 + ROUNDING) or (
                    size >= best_size * (1 - ROUNDING) and self.lengths[alive[i]] < self.lengths[best]
                ):
                    best, best_size = alive[i], size
        return best

    cdef void separate(self, int rule, uint64_t[::1] done, double[:, ::1] left, double* totals) noexcept nogil:
        """Take the examples that `rule` covers, and that are not `done`, out of the tallies and totals."""
        cdef int i, j, row, is_positive, side
        cdef double weight
        for i in range(list_members(&self.rows[0], &self.covered[rule, 0], &done[0], self.n_words)):
            row = self.rows[i]
            weight, is_positive = self.weights[row], self.is_positive[row]
            side = POSITIVE if is_positive else NEGATIVE
            done[row >> 6] |= <uint64_t>1 << (row & 63)
            totals[side] -= weight
            for j in range(list_members(&self.rules[0], &self.covering[row, 0], NULL, self.covering.shape[1])):
                left[self.rules[j], side] -= weight
                left[self.rules[j], N_POSITIVE] -= is_positive


cdef int keep_useful(double[:, ::1] left, const double* totals, int32_t[::1] alive, int n,
                     double[:, ::1] cells) noexcept nogil:
    """Drop the candidates that cover no positive example any more, and write the others' confusion matrices."""
    cdef int i, rule, kept = 0
    cdef double tp, fp
    for i in range(n):
        alive[kept] = rule = alive[i]
        tp, fp = max(left[rule, POSITIVE], 0.0), max(left[rule, NEGATIVE], 0.0)
        cells[TP, kept], cells[FP, kept] = tp, fp
        cells[FN, kept], cells[TN, kept] = max(totals[POSITIVE] - tp, 0.0), max(totals[NEGATIVE] - fp, 0.0)
        kept += left[rule, N_POSITIVE] > 0
    return kept
