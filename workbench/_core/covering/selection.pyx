"""The heuristics as Python sees them, and the selection of given rules by covering (section 5.3)."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

import numpy as np

cdef extern from "heuristics.h" nogil:
    enum: N_HEURISTICS, IS_QUOTIENT, IS_SHIFTED_QUOTIENT, IS_LINEAR
    ctypedef struct Heuristic:
        const char* name
        void (*of_many)(double* out, const double* cells, size_t stride, int n, double parameter) noexcept nogil
        const char* parameter
        double default_value
        int properties
    const Heuristic* HEURISTICS

cdef extern from "bits.h" nogil:
    int list_members(int32_t* rows, const uint64_t* a, const uint64_t* without, int n_words)

HEURISTIC_NAMES = tuple([HEURISTICS[i].name.decode() for i in range(N_HEURISTICS)])

cdef double ROUNDING = 1e-13  # qualities closer than this share are equal


cdef const Heuristic* named(str name) except NULL:
    return &HEURISTICS[<int>HEURISTIC_NAMES.index(name)]


def heuristic_parameter(str name):
    """Return the name of a heuristic's parameter, which is empty if it has none, and its default."""
    return named(name).parameter.decode(), named(name).default_value


def heuristic_properties(str name):
    """Return whether a heuristic is a quotient, a shifted quotient, and linear; see heuristics.h."""
    cdef int flags = named(name).properties
    return bool(flags & IS_QUOTIENT), bool(flags & IS_SHIFTED_QUOTIENT), bool(flags & IS_LINEAR)


def heuristic_values(str name, double parameter, tp, fp, fn, tn):
    """Apply a heuristic to confusion matrices whose cells are given as arrays that broadcast."""
    arrays = np.broadcast_arrays(tp, fp, fn, tn)
    cdef double[:, ::1] cells = np.array(arrays, dtype=np.float64, order="C").reshape(4, arrays[0].size)
    cdef double[::1] values = np.empty(cells.shape[1])
    if len(values):
        named(name).of_many(&values[0], &cells[0, 0], len(values), len(values), parameter)
    return values.base.reshape(arrays[0].shape)


cdef class Candidates:
    """The candidate rules of one label: the examples that each covers, as bits, and the length of its body."""

    cdef int n, n_words
    cdef const uint64_t[:, ::1] covered
    cdef uint64_t[:, ::1] covering  # a row per example, with a bit for each candidate
    cdef const uint8_t[::1] is_positive
    cdef const double[::1] weights
    cdef const int64_t[::1] lengths
    cdef int32_t[::1] rows, rules
    cdef double[:, ::1] whole  # per candidate: its positive and negative weight, and its positive examples
    cdef double[2] totals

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
                    self.whole[rule, 1 - self.is_positive[row]] += self.weights[row]
                    self.whole[rule, 2] += self.is_positive[row]

    def qualities(self, str heuristic, double parameter, rules):
        """Return the quality of these candidates on all examples."""
        tp, fp, _ = self.whole.base[rules].T
        return heuristic_values(heuristic, parameter, tp, fp, self.totals[0] - tp, self.totals[1] - fp)

    def select(self, str heuristic, double parameter, stop):
        """Return candidates in the order of their choice, until none covers a further positive example.

        Each is the best on the examples that are left. `stop` is an Event that ends the selection.
        """
        cdef const Heuristic* function = named(heuristic)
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
                function.of_many(&cells[4, 0], &cells[0, 0], self.n + 1, n_alive, parameter)
                best = self.best_of(alive, n_alive, cells)
                self.separate(best, done, left, totals)
            chosen.append(best)
        return np.array(chosen, dtype=np.intp)

    cdef int best_of(self, int32_t[::1] alive, int n, double[:, ::1] cells) noexcept nogil:
        """Of equally good candidates the one that covers more wins, and then the shorter one."""
        cdef const double* qualities = &cells[4, 0]
        cdef double least = -INFINITY, size, best_size = 0
        cdef int i, best = -1
        for i in range(n):
            least = max(least, qualities[i])
        least -= ROUNDING * fabs(least)
        for i in range(n):
            if qualities[i] >= least:
                size = cells[0, i] + cells[1, i]
                if best < 0 or size > best_size * (1 + ROUNDING) or (
                    size >= best_size * (1 - ROUNDING) and self.lengths[alive[i]] < self.lengths[best]
                ):
                    best, best_size = alive[i], size
        return best

    cdef void separate(self, int rule, uint64_t[::1] done, double[:, ::1] left, double* totals) noexcept nogil:
        cdef int i, j, row, is_positive
        cdef double weight
        for i in range(list_members(&self.rows[0], &self.covered[rule, 0], &done[0], self.n_words)):
            row = self.rows[i]
            weight, is_positive = self.weights[row], self.is_positive[row]
            done[row >> 6] |= <uint64_t>1 << (row & 63)
            totals[1 - is_positive] -= weight
            for j in range(list_members(&self.rules[0], &self.covering[row, 0], NULL, self.covering.shape[1])):
                left[self.rules[j], 1 - is_positive] -= weight
                left[self.rules[j], 2] -= is_positive


cdef int keep_useful(double[:, ::1] left, const double* totals, int32_t[::1] alive, int n,
                     double[:, ::1] cells) noexcept nogil:
    """Drop the candidates that cover no positive example any more, and write the others' confusion matrices."""
    cdef int i, rule, kept = 0
    cdef double tp, fp
    for i in range(n):
        alive[kept] = rule = alive[i]
        tp, fp = max(left[rule, 0], 0.0), max(left[rule, 1], 0.0)
        cells[0, kept], cells[1, kept] = tp, fp
        cells[2, kept], cells[3, kept] = max(totals[0] - tp, 0.0), max(totals[1] - fp, 0.0)
        kept += left[rule, 2] > 0
    return kept
