"""Applies rules to feature values: which examples they cover, and the sum of their scores.

Examples go 64 at a time, one bit each. Each value is looked up once among the thresholds of its feature;
after that a condition is one word, and a body the conjunction of a few.
"""

cimport cython
from libc.math cimport isnan
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from functools import partial

import numpy as np

from workbench.common.threads import map_in_threads

from workbench._core.features.coded cimport ALSO, AT_MOST, EQUAL, IN, KNOWN, MISSING, NOT_IN, UNEQUAL

cdef extern from "scores.h" nogil:
    int lowest_bit(uint64_t word)
    void compare_with_each(uint64_t* words, const double* thresholds, int n_thresholds, const double* values, int n)
    void add_dense_heads(double* scores, int padded, const double* heads, const uint64_t* words, int n_rules)

cdef enum:
    FEW_THRESHOLDS = 16  # up to here, comparing with each in vectors beats searching among them
    TILE = 128  # features whose values are read together


cdef class Matcher:
    """The bodies of some rules, arranged for matching; `starts` says where each begins among the conditions.

    `is_ranked` flags the thresholds on ordered categories. An unseen category is -1, but has no rank, and fails them.
    """

    cdef int n_rules, n_used
    cdef Py_ssize_t n_words
    cdef const int64_t[::1] starts
    cdef int32_t[::1] used, position  # the features that conditions test, and each feature's place among them
    # Per used feature: its sorted thresholds and its words. Word j holds the examples whose value is at most
    # threshold j; the next holds all that have a value, and the last those that do not.
    cdef double[::1] thresholds
    cdef int64_t[::1] first_word, zero_word  # the second is that of the least threshold >= 0
    # A condition holds for the examples in its first word but not its second, or in its third. Word 0 is empty.
    cdef int64_t[:, ::1] tests

    def __init__(self, int n_features, starts, features, comparisons, values, is_ranked=False):
        self.n_rules, self.starts = len(starts) - 1, starts
        is_further = comparisons == ALSO
        firsts, runs = np.flatnonzero(~is_further), (~is_further).cumsum() - 1
        kinds = comparisons[firsts[runs]]
        # "x = v" is "v' < x <= v" for the number v' just below v, so it needs a second threshold.
        is_nominal, has_floor = kinds >= EQUAL, (kinds == AT_MOST) & is_ranked
        owners = np.concatenate([features, features[has_floor], features[is_nominal]]).astype(np.int64)
        limits = np.concatenate([values, np.full(has_floor.sum(), -1.0), np.nextafter(values[is_nominal], -np.inf)])
        words = self.arrange_thresholds(n_features, owners, limits)
        word = words[: len(features)]
        present = np.asarray(self.first_word)[np.asarray(self.position)[features] + 1] - 2
        tests = np.zeros((len(features), 3), dtype=np.int64)
        is_wanted = (kinds == EQUAL) | (kinds == IN)
        tests[:, 0] = np.where((kinds == AT_MOST) | is_wanted, word, present + (kinds == MISSING))
        tests[:, 1] = np.where((kinds == AT_MOST) | (kinds == KNOWN) | (kinds == MISSING), 0, word - is_wanted)
        tests[:, 2] = np.where((kinds == UNEQUAL) | (kinds == NOT_IN), word - 1, 0)
        tests[has_floor, 1] = words[len(features) : len(features) + has_floor.sum()]
        # "In a set" is a conjunction too. Each member rules out the values just below it and those above the last.
        members = np.flatnonzero(kinds == IN)
        tests[members, 0] = word[np.append(firsts, len(features))[runs[members] + 1] - 1]
        tests[members, 2] = np.where(is_further[members], word[members - 1], 0)
        self.tests = tests

    cdef arrange_thresholds(self, int n_features, features, limits):
        """Give each distinct pair of a feature and a limit a word, in sorted order, and return each pair's."""
        distinct, ranks = np.unique(limits, return_inverse=True)
        keys, slots = np.unique(features * len(distinct) + ranks, return_inverse=True)
        key_features, key_ranks = np.divmod(keys, max(len(distinct), 1))
        used, owner, sizes = np.unique(key_features, return_inverse=True, return_counts=True)
        first_word = np.append(0, (sizes + 2).cumsum()) + 1
        words = np.arange(len(keys)) + 2 * owner + 1
        thresholds = np.full(first_word[len(used)], np.inf)
        thresholds[words] = distinct[key_ranks]
        position = np.full(n_features, -1, dtype=np.int32)
        position[used] = np.arange(len(used))
        self.used, self.position, self.n_used = used.astype(np.int32), position, len(used)
        self.thresholds, self.first_word, self.n_words = thresholds, first_word, len(thresholds)
        n_negative = np.bincount(owner, thresholds[words] < 0, len(used)).astype(np.int64)
        self.zero_word = first_word[: len(used)] + n_negative
        return words[slots]

    def coverage(self, X):
        """Return a row of 64-bit words per rule, with a bit for each example, the lowest first."""
        cdef Values values = Values(X)
        cdef Py_ssize_t block, n_blocks = (values.n_rows + 63) // 64
        covered = np.zeros((n_blocks, self.n_rules + 1), dtype=np.uint64)
        cdef uint64_t[:, ::1] out = covered
        cdef uint64_t[::1] words = np.empty(self.n_words, dtype=np.uint64)
        with nogil:
            for block in range(n_blocks):
                self.match(values, block, &words[0], &out[block, 0])
        return np.ascontiguousarray(covered[:, : self.n_rules].T)

    def scores(self, X, HeadScores heads, int n_threads=1):
        """Return the sum of the covering rules' heads for each example."""
        cdef Values values = Values(X)
        result = np.empty((values.n_rows, heads.n_labels))
        bounds = np.arange(n_threads + 1) * ((values.n_rows + 63) // 64) // n_threads
        score = partial(self._score_blocks, values, heads, result)
        list(map_in_threads(score, bounds[:n_threads], bounds[1:], n_threads=n_threads))
        return result

    def _score_blocks(self, Values values, HeadScores heads, double[:, ::1] out, Py_ssize_t first, Py_ssize_t end):
        cdef uint64_t[::1] words = np.empty(self.n_words + self.n_rules + 1, dtype=np.uint64)
        cdef double[::1] sums = np.empty(64 * heads.padded)
        cdef Py_ssize_t block
        with nogil:
            for block in range(first, end):
                self.match(values, block, &words[0], &words[self.n_words])
                heads.add_up(&words[self.n_words], &sums[0], &out[64 * block, 0], min(64, values.n_rows - 64 * block))

    cdef void match(self, Values values, Py_ssize_t block, uint64_t* words, uint64_t* covered) noexcept nogil:
        """Write a word per rule, with a bit for each example of the block that it covers.

        The look-up puts an example into the word of the least threshold that it does not exceed, and a running
        union then into those of all larger ones.
        """
        cdef int u, rule, n = min(64, values.n_rows - 64 * block)
        cdef uint64_t seen, everyone = ~0ULL >> (64 - n)
        cdef int64_t w, c, missing
        memset(words, 0, self.n_words * sizeof(uint64_t))
        if values.is_sparse:
            self.look_up_sparse(values, 64 * block, n, words)
        else:
            self.look_up_dense(values, 64 * block, n, words)
        for u in range(self.n_used):
            missing = self.first_word[u + 1] - 1
            if values.is_sparse:  # whoever has no entry has a zero
                seen = 0
                for w in range(self.first_word[u], missing + 1):
                    seen |= words[w]
                words[self.zero_word[u]] |= everyone & ~seen
            for w in range(self.first_word[u] + 1, missing):
                words[w] |= words[w - 1]
            words[missing] = everyone & ~words[missing - 1]
        for rule in range(self.n_rules):
            seen = everyone
            for c in range(self.starts[rule], self.starts[rule + 1]):
                seen &= (words[self.tests[c, 0]] & ~words[self.tests[c, 1]]) | words[self.tests[c, 2]]
            covered[rule] = seen

    cdef void look_up_dense(self, Values values, Py_ssize_t first_row, int n, uint64_t* words) noexcept nogil:
        """Transpose a tile of features at a time, so that each one's values lie side by side."""
        cdef double[TILE][72] columns  # a little longer than 64, to spread them over the cache's sets
        cdef int tile, u, i, size
        for tile in range((self.n_used + TILE - 1) // TILE):
            size = min(<int>TILE, self.n_used - tile * TILE)
            for i in range(n):  # along the rows, as they lie in memory
                for u in range(size):
                    columns[u][i] = values.at(first_row + i, self.used[tile * TILE + u])
            for u in range(size):
                self.look_up_column(tile * TILE + u, columns[u], n, words)

    cdef void look_up_column(self, int u, const double* column, int n, uint64_t* words) noexcept nogil:
        """Binary searches for all examples in step, so that their loads overlap."""
        cdef const double* thresholds = &self.thresholds[0]
        cdef int64_t[64] found
        cdef int64_t first = self.first_word[u], missing = self.first_word[u + 1] - 1, size = missing - first, half
        cdef int i
        if size <= FEW_THRESHOLDS:
            compare_with_each(words + first, thresholds + first, size, column, n)
            return
        for i in range(n):
            found[i] = first
        while size > 1:
            half = size >> 1
            for i in range(n):
                found[i] += half & -<int64_t>(thresholds[found[i] + half - 1] < column[i])
            size -= half
        for i in range(n):
            words[missing if isnan(column[i]) else found[i]] |= 1ULL << i

    cdef void look_up_sparse(self, Values values, Py_ssize_t first_row, int n, uint64_t* words) noexcept nogil:
        """A binary search for each stored entry of a feature that some rule tests."""
        cdef int64_t entry, found, size, half, missing
        cdef double value
        cdef int i, u
        for i in range(n):
            for entry in range(values.row_starts[first_row + i], values.row_starts[first_row + i + 1]):
                u, value = self.position[values.columns[entry]], values.entries[entry]
                if u < 0:
                    continue
                found, missing = self.first_word[u], self.first_word[u + 1] - 1
                size = missing - found
                while size > 1:
                    half = size >> 1
                    found += half & -<int64_t>(self.thresholds[found + half - 1] < value)
                    size -= half
                words[missing if isnan(value) else found] |= 1ULL << i


@cython.final
cdef class Values:
    """A dense float matrix, read in place, or a CSR matrix without duplicates."""

    cdef Py_ssize_t n_rows
    cdef bint is_sparse, is_single
    cdef const double[:, :] doubles
    cdef const float[:, :] singles
    cdef const double[::1] entries
    cdef const int32_t[::1] columns
    cdef const int64_t[::1] row_starts

    def __init__(self, X):
        self.n_rows, self.is_sparse, self.is_single = X.shape[0], not isinstance(X, np.ndarray), X.dtype == np.float32
        if self.is_sparse:
            self.entries = np.ascontiguousarray(X.data, dtype=np.float64)
            self.columns = np.ascontiguousarray(X.indices, dtype=np.int32)
            self.row_starts = np.ascontiguousarray(X.indptr, dtype=np.int64)
        elif self.is_single:
            self.singles = X
        else:
            self.doubles = X

    cdef inline double at(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        return self.singles[row, column] if self.is_single else self.doubles[row, column]


@cython.final
cdef class HeadScores:
    """The rules' scores: as whole vectors if the heads are mostly full, else label by label.

    A rule flagged in `is_broad` is added to all examples at once, and taken off those that it misses.
    """

    cdef int n_rules, n_labels, padded
    cdef bint is_dense
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] labels
    cdef double[::1] scores, base  # `base` is the sum of the broad rules, whose own scores are negated
    cdef const uint8_t[::1] is_broad

    def __init__(self, starts, labels, scores, int n_labels, is_broad):
        self.n_rules, self.n_labels, self.padded = len(starts) - 1, n_labels, (n_labels + 3) & -4
        self.starts, self.labels, self.is_broad = starts, labels, is_broad.astype(np.uint8)
        self.is_dense = 0 < self.n_rules * self.padded <= 4 * len(labels)
        rules = np.repeat(np.arange(self.n_rules), np.diff(starts))
        broad = is_broad[rules]
        self.base = np.bincount(labels, scores * broad, self.padded).astype(np.float64)
        signed = np.where(broad, -scores, scores)
        if self.is_dense:
            signed = np.bincount(rules * self.padded + labels, signed, self.n_rules * self.padded)
        self.scores = signed

    cdef void add_up(self, uint64_t* covered, double* sums, double* out, int n) noexcept nogil:
        """Write the scores of a block's n examples, given a word per rule. `sums` is scratch for 64 padded rows."""
        cdef uint64_t word, everyone = ~0ULL >> (64 - n)
        cdef int i, rule
        cdef int64_t at
        for rule in range(self.n_rules):
            if self.is_broad[rule]:
                covered[rule] ^= everyone
        for i in range(n):
            memcpy(sums + i * self.padded, &self.base[0], self.padded * sizeof(double))
        if self.is_dense:
            add_dense_heads(sums, self.padded, &self.scores[0], covered, self.n_rules)
        else:
            for rule in range(self.n_rules):
                word = covered[rule]
                while word:
                    i, word = lowest_bit(word), word & (word - 1)
                    for at in range(self.starts[rule], self.starts[rule + 1]):
                        sums[i * self.padded + self.labels[at]] += self.scores[at]
        for i in range(n):
            memcpy(out + i * <size_t>self.n_labels, sums + i * self.padded, self.n_labels * sizeof(double))
