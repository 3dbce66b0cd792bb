"""Turns the values of features into codes: ranks for the exact search, bins for the histogram search."""

from libc.math cimport ceil, floor, isnan
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

import numpy as np

from workbench._core.features.coded cimport Feature

from workbench._core.features.coded import FEATURE

cpdef enum Binning:
    RANKS
    QUANTILE
    EQUAL_FREQUENCY
    EQUAL_WIDTH

cdef enum:
    TOGETHER = 16  # binary searches that take their steps in turn, so that none waits for its last load

# Shares of the examples that have a feature's commonest code.
cdef double SPARSE_COLUMN = 0.6  # from here on, entries for the others are faster than a column
cdef double SPARSE_ENTRIES = 0.1  # and from here on, that code is worth leaving out of the entries


cdef class Coder:
    """Codes one feature after another; see `coding.code_features` for the arguments.

    It bins a feature's distinct values and not its entries, so the zeros of a sparse matrix cost nothing.
    """

    cdef int n_rows
    cdef int64_t total_weight
    cdef Binning binning
    cdef double n_bins
    cdef bint bins_are_share, allow_columns, is_dense
    # The distinct values of the current feature, ascending.
    cdef double[::1] value
    cdef int64_t[::1] weight
    cdef int32_t[::1] count, code_of_value
    cdef int n_values, n_missing
    cdef int zero  # the position among them of the zeros that are not stored, or -1
    cdef int32_t[::1] entry_code, row_code  # the code of each stored value, and of each example
    cdef int32_t[::1] code_count  # examples per code

    def __init__(self, int n_rows, int64_t total_weight, Binning binning, double n_bins, bint bins_are_share,
                 bint allow_columns, bint is_dense=False):
        self.n_rows, self.total_weight = n_rows, total_weight
        self.binning, self.n_bins, self.bins_are_share = binning, n_bins, bins_are_share
        self.allow_columns, self.is_dense = allow_columns, is_dense
        self.value = np.empty(self.n_rows + 1)
        self.weight = np.empty(self.n_rows + 1, dtype=np.int64)
        self.count, self.code_of_value, self.entry_code, self.row_code, self.code_count = np.empty(
            (5, self.n_rows + 2), dtype=np.int32
        )

    def code(self, const double[::1] values, const int32_t[::1] rows, const int64_t[::1] starts,
             const double[::1] ascending, const int64_t[::1] weights, const uint8_t[::1] nominal,
             const double[::1] cuts, const int64_t[::1] cut_starts):
        """Code a `coding.Chunk`. Return the arguments of `CodedFeatures`, with offsets that count from it."""
        cdef Py_ssize_t n_features = len(nominal), size = len(values), f, first
        cdef Py_ssize_t n_codes = 0, n_cells = 0, n_entries = 0
        cdef const int32_t* column_rows = NULL
        cdef Feature* feature
        cdef int n
        # A feature whose zeros get stored has fewer zeros than one and a half times its other values.
        cdef Py_ssize_t room = 1 + (size if rows is None else 3 * size)
        features_array = np.zeros(n_features, dtype=FEATURE)
        low_array, high_array = np.empty((2, size + n_features + 1))
        cells_array = np.empty(room, dtype=np.uint8)
        rows_array, codes_array = np.empty((2, room), dtype=np.int32)
        cdef Feature[::1] features = features_array
        cdef double[::1] low = low_array, high = high_array
        cdef uint8_t[::1] cells = cells_array
        cdef int32_t[::1] entry_rows = rows_array, entry_codes = codes_array
        with nogil:
            for f in range(n_features):
                feature, first, n = &features[f], starts[f], starts[f + 1] - starts[f]
                if rows is not None and n:
                    column_rows = &rows[first]
                self.find_values(&ascending[first] if n else NULL,
                                 &weights[first] if n and weights is not None else NULL, n)
                self.assign_bins(RANKS if nominal[f] else self.binning)
                feature.nominal, feature.first_code = nominal[f], n_codes
                feature.n_codes = self.number_bins(cuts, cut_starts[f], cut_starts[f + 1],
                                                   &low[n_codes], &high[n_codes])
                look_up(&self.entry_code[0], &values[first] if n else NULL, n, &low[n_codes], feature.n_codes)
                n_codes += feature.n_codes
                self.choose_layout(feature)
                if feature.is_column:
                    feature.first_item, feature.n_items = n_cells, self.n_rows
                    self.write_column(&cells[n_cells], column_rows, n)
                    n_cells += self.n_rows
                else:
                    feature.first_item = n_entries
                    self.write_entries(feature, &entry_rows[n_entries], &entry_codes[n_entries], column_rows, n)
                    n_entries += feature.n_items
        return (features_array, low_array[:n_codes].copy(), high_array[:n_codes].copy(),
                cells_array[:n_cells].copy(), rows_array[:n_entries].copy(), codes_array[:n_entries].copy())

    cdef void find_values(self, const double* ascending, const int64_t* weights, int n) noexcept nogil:
        """List the distinct values. NULL weights are all alike."""
        cdef int i, last = -1
        cdef int64_t weight = self.total_weight // self.n_rows, stored_weight = 0
        cdef double value
        self.zero, self.n_missing = -1, 0
        for i in range(n):
            value = ascending[i]
            if weights:
                weight = weights[i]
            stored_weight += weight
            if isnan(value):
                self.n_missing += 1
                continue
            if n < self.n_rows and self.zero < 0 and value > 0:  # the unstored zeros come just before
                last += 1
                self.zero, self.value[last] = last, 0
            if last < 0 or value != self.value[last]:
                last += 1
                self.value[last], self.weight[last], self.count[last] = value + 0.0, 0, 0  # -0.0 becomes 0.0
            self.weight[last] += weight
            self.count[last] += 1
        if n < self.n_rows:
            if self.zero < 0:
                last += 1
                self.zero, self.value[last] = last, 0
            self.weight[self.zero], self.count[self.zero] = self.total_weight - stored_weight, self.n_rows - n
        self.n_values = last + 1

    cdef void assign_bins(self, Binning binning) noexcept nogil:
        """Give each distinct value a bin number that never falls; numbers may be skipped."""
        cdef int v, n = self.n_values
        cdef double n_bins = max(2.0, ceil(self.n_bins * n - 1e-9)) if self.bins_are_share else self.n_bins
        cdef double span, total = 0, below = 0
        if binning == RANKS or n < 2 or (binning == QUANTILE and n <= n_bins):
            for v in range(n):
                self.code_of_value[v] = v
        elif binning == QUANTILE:
            self.assign_quantiles(n_bins)
        elif binning == EQUAL_WIDTH:  # (7.4), on halves so that the span cannot overflow
            span = max(self.value[n - 1] / 2 - self.value[0] / 2, 5e-324)
            for v in range(n):
                self.code_of_value[v] = <int>min(
                    floor((self.value[v] / 2 - self.value[0] / 2) / span * n_bins), n_bins - 1)
        else:  # (7.5)
            for v in range(n):
                total += self.weight[v]
            for v in range(n):
                self.code_of_value[v] = <int>floor(below * n_bins / total)
                below += self.weight[v]

    cdef void assign_quantiles(self, double n_bins) noexcept nogil:
        """Equal-frequency bins in which a very common value, such as zero, takes up one bin and no more."""
        cdef int v, _pass, n_heavy, number = 0
        cdef double light, limit = 1e300, filled = 0
        for _pass in range(3):  # setting heavy values aside lowers the limit, which can make others heavy
            light, n_heavy = 0, 0
            for v in range(self.n_values):
                if self.weight[v] > limit:
                    n_heavy += 1
                else:
                    light += self.weight[v]
            limit = light / max(n_bins - n_heavy, 1.0)
            if _pass and not n_heavy:
                break
        for v in range(self.n_values):
            if filled > 0 and (filled >= limit or self.weight[v] > limit):
                number += 1
                # What overflowed one bin counts towards the next, so that the bins do not drift.
                filled = 0 if filled < limit or self.weight[v - 1] > limit else filled - limit
            self.code_of_value[v] = number
            filled += self.weight[v]

    cdef int number_bins(self, const double[::1] cuts, Py_ssize_t cut, Py_ssize_t end_of_cuts,
                         double* low, double* high) noexcept nogil:
        """Number the bins from 0, split them at the given cuts, and record their extremes and sizes."""
        cdef int v, previous = -1, code = -1
        cdef bint opens
        for v in range(self.n_values):
            opens = self.code_of_value[v] != previous
            while cut < end_of_cuts and cuts[cut] < self.value[v]:
                opens, cut = True, cut + 1
            if opens:
                code += 1
                low[code], self.code_count[code] = self.value[v], 0
            previous, self.code_of_value[v] = self.code_of_value[v], code
            high[code] = self.value[v]
            self.code_count[code] += self.count[v]
        self.code_count[code + 1] = self.n_missing
        return code + 1

    cdef void choose_layout(self, Feature* feature) noexcept nogil:
        """Choose by the values alone, so that dense and sparse input are summed in the same order."""
        cdef int i, commonest = 0
        for i in range(feature.n_codes):
            if self.code_count[i] > self.code_count[commonest]:
                commonest = i
        cdef double share = self.code_count[commonest] / <double>self.n_rows if feature.n_codes and not self.is_dense else 0
        feature.is_column = self.allow_columns and feature.n_codes <= 255 and share < SPARSE_COLUMN
        feature.default_code = commonest if not feature.is_column and share >= SPARSE_ENTRIES else -1
        feature.tests_missing = 0 < self.n_missing < self.n_rows
        feature.can_split = feature.n_codes > 1 or (feature.nominal and feature.tests_missing)

    cdef void write_column(self, uint8_t* cells, const int32_t* rows, int n) noexcept nogil:
        cdef int i
        if self.zero >= 0:
            memset(cells, self.code_of_value[self.zero], self.n_rows)
        for i in range(n):
            cells[rows[i] if rows else i] = self.entry_code[i]

    cdef void write_entries(self, Feature* feature, int32_t* entry_rows, int32_t* entry_codes,
                            const int32_t* rows, int n) noexcept nogil:
        """Sort the rows by code, by counting, and leave out those with the default code."""
        cdef int i, size, position = 0
        cdef const int32_t* codes = &self.entry_code[0]
        if self.zero >= 0 and self.code_of_value[self.zero] != feature.default_code:  # zeros need entries
            for i in range(self.n_rows):
                self.row_code[i] = self.code_of_value[self.zero]
            for i in range(n):
                self.row_code[rows[i]] = codes[i]
            codes, rows, n = &self.row_code[0], NULL, self.n_rows
        for i in range(feature.n_codes + 1):  # each count becomes the place of its code's next entry
            size, self.code_count[i] = self.code_count[i], position
            if i != feature.default_code:
                position += size
        feature.n_items = position
        for i in range(n):
            if codes[i] != feature.default_code:
                position = self.code_count[codes[i]]
                self.code_count[codes[i]] += 1
                entry_rows[position], entry_codes[position] = rows[i] if rows else i, codes[i]
        n = feature.n_items
        feature.only_code = entry_codes[0] if n and entry_codes[0] == entry_codes[n - 1] else -1


cdef void look_up(int32_t* codes, const double* values, int n, const double* low, int n_codes) noexcept nogil:
    """Give each value the last code that starts at or below it, and a missing one `n_codes`."""
    cdef int i, size, half, n_left, first = 0
    cdef int[TOGETHER] found
    while first < n:
        size, n_left = min(n - first, <int>TOGETHER), n_codes
        memset(found, 0, sizeof(found))
        while n_left > 1:
            half = n_left // 2
            for i in range(size):
                found[i] += half & -(low[found[i] + half] <= values[first + i])
            n_left -= half
        for i in range(size):
            codes[first + i] = n_codes if isnan(values[first + i]) else found[i]
        first += size
