"""Applies a multi-label decision list (Algorithm 3), 64 examples at a time."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

import numpy as np

cdef extern from "bits.h" nogil:
    int count_bits(uint64_t word)
    int lowest_bit(uint64_t word)


def decide(uint64_t[:, ::1] covered, Py_ssize_t n_examples, int n_labels, const int64_t[::1] test_starts,
           const int64_t[::1] tests, const int64_t[::1] head_starts, const int64_t[::1] predictions,
           const uint8_t[::1] stops):
    """Return, per example and label, which of the `predictions` sets it, or -1; and each rule's coverage.

    `covered` holds the examples that satisfy each rule's conditions on features, and is narrowed in place by
    its `tests` of labels. Tests and predictions are twice a label plus a value, which is also their index in
    `predicted`: a word of the examples that earlier rules gave that value. So a test is one AND.

    A rule that `stops` flags ends the list for the examples in which it sets a label. A last rule that has no
    flag in `stops`, the default rule, still applies to them.
    """
    entries_array = np.full((n_examples, n_labels), -1, dtype=np.int32)
    coverage_array = np.zeros(covered.shape[0], dtype=np.int64)
    cdef int32_t[:, ::1] entries = entries_array
    cdef int64_t[::1] coverage = coverage_array
    cdef uint64_t[::1] predicted = np.empty(2 * n_labels, dtype=np.uint64)
    cdef Py_ssize_t word, rule, i, first
    cdef uint64_t cover, fresh, present, stopped, changed
    with nogil:
        for word in range((n_examples + 63) // 64):
            predicted[:] = 0
            stopped = 0
            first = 64 * word
            present = ~<uint64_t>0 >> max(0, first + 64 - n_examples)
            for rule in range(covered.shape[0]):
                cover = covered[rule, word] & present
                for i in range(test_starts[rule], test_starts[rule + 1]):
                    cover &= predicted[tests[i]]
                covered[rule, word] = cover
                if not cover:
                    continue
                coverage[rule] += count_bits(cover)
                if rule < stops.shape[0]:
                    cover &= ~stopped
                changed = 0
                for i in range(head_starts[rule], head_starts[rule + 1]):
                    fresh = cover & ~(predicted[predictions[i]] | predicted[predictions[i] ^ 1])
                    predicted[predictions[i]] |= fresh
                    changed |= fresh
                    while fresh:
                        entries[first + lowest_bit(fresh), predictions[i] >> 1] = i
                        fresh &= fresh - 1
                if rule < stops.shape[0] and stops[rule]:
                    stopped |= changed
    return entries_array, coverage_array
