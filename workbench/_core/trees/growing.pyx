"""Grows decision trees by information gain, level by level."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, log2
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

import numpy as np

from workbench._core.features.coded import CONDITION
from workbench._core.trees.tree import Tree
from workbench.common.cancelling import raise_if_cancelled

from workbench._core.features.coded cimport ABOVE, AT_MOST, EQUAL, UNEQUAL, CodedFeatures, Condition, Feature, satisfies
from workbench._core.trees.node cimport Node
from workbench._core.trees.splitting cimport Split, Splitter, Tally

cdef enum:
    SMALL_NODE = 8  # a node with less than this part of the examples first finds out which features vary in it
    WORK_BETWEEN_CHECKS = 20000000  # examples times features, after which cancelling is looked for


cdef class Grower:
    """Grows trees for one target, which has a class from 0 on for each example. It serves one thread.

    A split leaves a weight of `min_leaf` on both sides, and gains at least `min_gain` bits in all. It uses one of
    the first `n_features` features: the best of all, or of `n_drawn` random ones and as many more as it takes to
    find a split. With `keeps_missing`, a missing value takes the branch where it gains more, or else the heavier
    one. Without, it takes none, just as no rule covers it. With `by_value`, a nominal feature gets a branch for
    each of its values, whatever their weight, and none for a missing one.
    """

    cdef CodedFeatures features
    cdef Node node
    cdef Splitter splitter
    cdef int n_features, n_drawn, max_depth, n_nodes
    cdef int32_t[::1] order  # the features, shuffled, twice in a row; a node draws a run of them
    cdef int32_t[::1] draws  # where the run of each node starts
    cdef int32_t[::1] rows, second_rows, code_of_row
    # For each node: its part of `rows`, its depth, and the fields of `Tree`.
    cdef int32_t[::1] firsts, sizes, depths, parents, first_children, majorities
    cdef double[::1] weights, majority_weights
    cdef uint8_t[::1] takes_missing
    cdef Condition[::1] conditions
    cdef object fields
    cdef bint by_value
    cdef double[:, ::1] value_weights  # of each class, with a row per code of one feature
    cdef int32_t[::1] child_of_code

    def __init__(self, features, classes, *, n_features=None, n_drawn=None, max_depth=None, double min_leaf=0,
                 double min_gain=0, bint keeps_missing=True, bint by_value=False):
        self.features, self.node = features.coded, Node(*features)
        cdef int n_rows = self.features.n_rows, most_nodes = 2 * n_rows
        if len(classes) != n_rows or classes.min() < 0:
            raise ValueError("Each example needs a class, numbered from 0.")
        self.splitter = Splitter(self.node, classes.astype(np.int32), min_leaf, min_gain, keeps_missing)
        self.n_features = min(n_features or self.features.n_features, self.features.n_features)
        self.n_drawn = min(n_drawn or self.n_features, self.n_features)
        self.max_depth = n_rows if max_depth is None else max_depth
        self.by_value = by_value
        if by_value:
            most_codes = self.features.descriptions["n_codes"].max() + 1
            self.value_weights = np.empty((most_codes, classes.max() + 1))
            self.child_of_code = np.empty(most_codes, dtype=np.int32)
        self.second_rows, self.code_of_row = np.empty((2, n_rows), dtype=np.int32)
        self.firsts, self.sizes, self.depths = np.zeros((3, most_nodes), dtype=np.int32)
        self.fields = [np.zeros(most_nodes, dtype=kind) for kind in (CONDITION, "u1", "i4", "i4", "f8", "i4", "f8")]
        (self.conditions, self.takes_missing, self.parents, self.first_children, self.weights, self.majorities,
         self.majority_weights) = self.fields

    def grow(self, weights, rng):
        """Return a `Tree` for the examples with a positive weight, and the node in which each example ends.

        That is -1 for the others. The NumPy generator draws the features and breaks ties between them.
        """
        rows = np.flatnonzero(weights > 0).astype(np.int32)
        if len(weights) != self.features.n_rows or not len(rows):
            raise ValueError("Each example needs a weight, and at least one a positive one.")
        order = rng.permutation(self.n_features).astype(np.int32)
        self.order = np.concatenate([order, order])
        if self.n_drawn < self.n_features:
            self.draws = rng.integers(self.n_features, size=2 * len(rows), dtype=np.int32)
        self.splitter.start_tree(np.ascontiguousarray(weights, dtype=np.float64), order)
        self.node.node_of_row = node_of_row = (weights > 0).astype(np.int32) - 1
        self.rows, self.sizes[0], self.n_nodes = rows, len(rows), 1
        cdef int number = 0
        cdef int64_t work
        while number < self.n_nodes:
            PyErr_CheckSignals()
            raise_if_cancelled()
            with nogil:
                work = 0
                while number < self.n_nodes and work < WORK_BETWEEN_CHECKS:
                    self.visit(number)
                    work += <int64_t>self.sizes[number] * self.n_drawn
                    number += 1
        return Tree(*[field[: self.n_nodes].copy() for field in self.fields]), node_of_row

    cdef void visit(self, int number) noexcept nogil:
        self.node.number, self.node.size = number, self.sizes[number]
        self.node.rows = &self.rows[self.firsts[number]]
        cdef Tally heaviest = self.splitter.start_node()
        self.weights[number], self.first_children[number] = self.splitter.total, 0
        self.majorities[number], self.majority_weights[number] = heaviest.number, heaviest.total
        if self.depths[number] < self.max_depth and self.splitter.may_gain():
            self.search()
            if self.splitter.best.feature < 0:
                return
            if self.splits_by_value(self.splitter.best.feature):
                self.branch_by_value(self.splitter.best.feature)
            else:
                self.branch(self.splitter.best)

    cdef void search(self) noexcept nogil:
        cdef const int32_t* drawn
        cdef int i
        if self.n_drawn < self.n_features:
            drawn = &self.order[self.draws[self.node.number]]
            self.try_features(drawn, self.n_drawn)
            for i in range(self.n_drawn, self.n_features):
                if self.splitter.best.feature >= 0:
                    break
                self.try_features(drawn + i, 1)
        elif SMALL_NODE * self.node.size < self.features.n_rows:
            self.try_features(&self.node.varying[0], self.node.list_varying())
        else:
            self.try_features(&self.order[0], self.n_features)

    cdef void try_features(self, const int32_t* features, int n) noexcept nogil:
        cdef int i
        self.splitter.try_features(features, n)
        for i in range(n if self.by_value else 0):  # all values gain at least as much as one against the rest
            if features[i] < self.n_features and self.splits_by_value(features[i]):
                self.try_all_values(features[i])

    cdef inline bint splits_by_value(self, int feature) noexcept nogil:
        cdef const Feature* info = &self.features.features[feature]
        return self.by_value and info.nominal and info.n_codes > 2

    cdef void try_all_values(self, int feature) noexcept nogil:
        cdef int n_codes = self.features.features[feature].n_codes, n_classes = self.value_weights.shape[1]
        cdef int i, row, code, n_branches = 0
        cdef double* known = &self.value_weights[n_codes, 0]  # the row of the missing values holds all others
        memset(&self.value_weights[0, 0], 0, (n_codes + 1) * n_classes * sizeof(double))
        self.read_codes(feature)
        for i in range(self.node.size):
            row = self.node.rows[i]
            if self.code_of_row[row] != n_codes:
                self.value_weights[self.code_of_row[row], self.splitter.classes[row]] += self.splitter.weights[row]
                known[self.splitter.classes[row]] += self.splitter.weights[row]
        cdef double gain = information(known, n_classes)
        for code in range(n_codes):
            gain -= information(&self.value_weights[code, 0], n_classes)
            n_branches += total_of(&self.value_weights[code, 0], n_classes) > 0
        if n_branches > 1 and gain > self.splitter.best.gain + self.splitter.tolerance:
            self.splitter.best = Split(gain, feature, 0, 0, False)

    cdef void branch_by_value(self, int feature) noexcept nogil:
        """Give the node a child for each value that occurs in it, and sort its examples by that."""
        cdef int i, row, code, child, parent = self.node.number, n_codes = self.features.features[feature].n_codes
        cdef int first = self.firsts[parent]
        cdef int32_t* counts = &self.child_of_code[0]  # each count makes way for its child's number
        self.read_codes(feature)
        memset(counts, 0, (n_codes + 1) * sizeof(int32_t))
        for i in range(self.node.size):
            self.second_rows[i] = row = self.node.rows[i]
            counts[self.code_of_row[row]] += 1
        self.first_children[parent] = self.n_nodes
        for code in range(n_codes):
            if counts[code]:
                child = self.n_nodes
                self.conditions[child] = self.features.condition(feature, EQUAL, code, -1)
                self.parents[child], self.depths[child] = parent, self.depths[parent] + 1
                self.firsts[child], self.sizes[child], self.takes_missing[child] = first, 0, False
                first += counts[code]
                self.child_of_code[code] = child
                self.n_nodes += 1
        for i in range(self.node.size):
            row = self.second_rows[i]
            if self.code_of_row[row] != n_codes:
                self.node.node_of_row[row] = child = self.child_of_code[self.code_of_row[row]]
                self.rows[self.firsts[child] + self.sizes[child]] = row
                self.sizes[child] += 1

    cdef void branch(self, Split split) noexcept nogil:
        """Give the node two children, and divide its examples between them."""
        cdef const Feature* info = &self.features.features[split.feature]
        cdef int i, parent = self.node.number, child = self.n_nodes
        self.first_children[parent] = child
        self.n_nodes += 2
        for i in range(2):
            self.conditions[child + i] = self.condition(split, is_second=i)
            self.parents[child + i], self.depths[child + i] = parent, self.depths[parent] + 1
        self.read_codes(split.feature)

        cdef int comparison = self.conditions[child].comparison, limit = self.conditions[child].code
        cdef int row, code, n_first = 0, n_second = 0
        cdef int32_t* rows = self.node.rows
        cdef double lead_of_first = 0
        cdef bint is_first, has_missing = False
        for i in range(self.node.size):
            row = rows[i]
            code = self.code_of_row[row]
            if code != info.n_codes:
                is_first = satisfies(code, info.n_codes, comparison, limit)
            elif self.splitter.keeps_missing:
                is_first, has_missing = split.missing_goes_first, True
            else:
                continue
            rows[n_first] = self.second_rows[n_second] = row  # only one of the two counts advances
            n_first, n_second = n_first + is_first, n_second + 1 - is_first
            self.node.node_of_row[row] = child + 1 - is_first
            lead_of_first += (2 * is_first - 1) * self.splitter.weights[row]
        memcpy(rows + n_first, &self.second_rows[0], n_second * sizeof(int32_t))
        self.firsts[child], self.firsts[child + 1] = self.firsts[parent], self.firsts[parent] + n_first
        self.sizes[child], self.sizes[child + 1] = n_first, n_second
        is_first = split.missing_goes_first if has_missing else lead_of_first >= 0
        self.takes_missing[child], self.takes_missing[child + 1] = is_first, not is_first

    cdef Condition condition(self, Split split, bint is_second) noexcept nogil:
        cdef const Feature* info = &self.features.features[split.feature]
        cdef int side = ABOVE if is_second else AT_MOST
        if split.upper == info.n_codes:  # known against missing
            return Condition(INFINITY, INFINITY, INFINITY, split.feature, side, info.n_codes - 1)
        if info.nominal:
            side = UNEQUAL if is_second else EQUAL
        return self.features.condition(split.feature, side, split.lower, split.upper)

    cdef void read_codes(self, int feature) noexcept nogil:
        """Set `code_of_row` for the node's examples."""
        cdef const Feature* info = &self.features.features[feature]
        cdef int i, row
        for i in range(self.node.size):
            row = self.node.rows[i]
            self.code_of_row[row] = self.features.cells[info.first_item + row] if info.is_column else info.default_code
        if not info.is_column:
            for i in range(self.node.list_items(feature)):
                self.code_of_row[self.node.items[i].row] = self.node.items[i].code


cdef inline double total_of(const double* weights, int n) noexcept nogil:
    cdef double total = 0
    cdef int i
    for i in range(n):
        total += weights[i]
    return total


cdef inline double information(const double* weights, int n) noexcept nogil:
    """The bits that it takes to name the class of each example, given the weight of each class."""
    cdef double total = total_of(weights, n), bits = 0
    cdef int i
    for i in range(n):
        if 0 < weights[i] < total:
            bits -= weights[i] * log2(weights[i] / total)
    return bits
