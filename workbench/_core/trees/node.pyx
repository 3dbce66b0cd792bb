"""Finds the codes of a node's examples, at a cost that shrinks with the node."""

import numpy as np

from workbench._core.features.coded cimport Feature

cdef extern from "scores.h" nogil:
    int lowest_bit(uint64_t word)

ITEM = np.dtype([("code", "i4"), ("row", "i4")])

cdef enum:
    LOOK_UP_COST = 16  # finding an example's entry takes as long as passing over this many entries


cdef class Node:
    """Serves one tree after another; see `features.TreeFeatures` for the arguments."""

    def __init__(self, CodedFeatures features, by_row):
        self.features = features
        self.node_of_row = np.empty(features.n_rows, dtype=np.int32)
        self.items, self.unsorted = np.empty((2, features.n_rows + 1), dtype=ITEM)
        most_codes = features.descriptions["n_codes"].max() + 1
        self.code_counts = np.zeros(most_codes, dtype=np.int32)
        self.code_bits = np.zeros(most_codes // 64 + 1, dtype=np.uint64)
        self.row_starts = by_row.indptr.astype(np.int64, copy=False)
        self.row_features, self.row_codes = by_row.indices.astype(np.int32, copy=False), by_row.data
        columns = np.flatnonzero(features.descriptions["is_column"])
        self.n_columns = len(columns)
        self.varying = np.concatenate([columns, np.zeros(features.n_features + 1, dtype=int)], dtype=np.int32)
        self.is_listed = np.zeros(features.n_features, dtype=np.int32)

    cdef int list_items(self, int feature) noexcept nogil:
        cdef const Feature* info = &self.features.features[feature]
        cdef int n
        if info.is_column:
            n = read_column(self, info)
        elif LOOK_UP_COST * self.size < info.n_items:
            n = look_up_entries(self, feature)
        else:
            return filter_entries(self, info)
        sort_by_code(self, n, info.n_codes)
        return n

    cdef int list_varying(self) noexcept nogil:
        cdef int i, feature, n = self.n_columns
        cdef int64_t entry
        for i in range(self.size):
            for entry in range(self.row_starts[self.rows[i]], self.row_starts[self.rows[i] + 1]):
                self.varying[n] = feature = self.row_features[entry]
                n += 1 - self.is_listed[feature]
                self.is_listed[feature] = 1
        for i in range(self.n_columns, n):
            self.is_listed[self.varying[i]] = 0
        return n


cdef int read_column(Node node, const Feature* info) noexcept nogil:
    cdef const unsigned char* cells = &node.features.cells[info.first_item]
    cdef Item* items = &node.unsorted[0]
    cdef int i
    for i in range(node.size):
        items[i] = Item(cells[node.rows[i]], node.rows[i])
    return node.size


cdef int look_up_entries(Node node, int feature) noexcept nogil:
    """Bisect the entries of each example."""
    cdef int i, row, n = 0
    cdef int64_t first, middle, end
    for i in range(node.size):
        row = node.rows[i]
        first, end = node.row_starts[row], node.row_starts[row + 1]
        while end - first > 1:
            middle = (first + end) >> 1
            if node.row_features[middle] <= feature:
                first = middle
            else:
                end = middle
        if first < end and node.row_features[first] == feature:
            node.unsorted[n] = Item(node.row_codes[first], row)
            n += 1
    return n


cdef int filter_entries(Node node, const Feature* info) noexcept nogil:
    """Keep the feature's entries that belong to the node. They are sorted already."""
    cdef const int32_t* rows = &node.features.entry_rows[info.first_item]
    cdef const int32_t* codes = &node.features.entry_codes[info.first_item]
    cdef const int32_t* node_of_row = &node.node_of_row[0]
    cdef Item* items = &node.items[0]
    cdef int i, row, n = 0, number = node.number
    for i in range(info.n_items):
        row = rows[i]
        items[n] = Item(codes[i], row)
        n += node_of_row[row] == number
    return n


cdef void sort_by_code(Node node, int n, int last_code) noexcept nogil:
    """A counting sort from `unsorted` to `items`, in which a bit per code saves visiting the absent ones."""
    cdef const Item* unsorted = &node.unsorted[0]
    cdef Item* items = &node.items[0]
    cdef int32_t* counts = &node.code_counts[0]
    cdef uint64_t* bits = &node.code_bits[0]
    cdef int i, code, count, position = 0
    for i in range(n):
        code = unsorted[i].code
        counts[code] += 1
        bits[code >> 6] |= 1ULL << (code & 63)
    for i in range(last_code // 64 + 1):
        while bits[i]:  # each count becomes the place of its code's next item
            code = 64 * i + lowest_bit(bits[i])
            count, counts[code] = counts[code], position
            position += count
            bits[i] &= bits[i] - 1
    for i in range(n):
        code = unsorted[i].code
        position = counts[code]
        items[position], counts[code] = unsorted[i], position + 1
    for i in range(n):
        counts[items[i].code] = 0
