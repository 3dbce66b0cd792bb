"""The paths of a tree: the one that an example takes, and the body of a rule that each stands for."""

cimport cython
from libc.math cimport isnan
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport qsort

import numpy as np

from workbench._core.features.coded import CONDITION

from workbench._core.features.coded cimport ABOVE, AT_MOST, EQUAL, UNEQUAL, CodedFeatures, Condition

# A condition as one number: its feature in the high bits, then its code, and its comparison in the lowest two.
cdef enum:
    FEATURE_SHIFT = 32
    CODE_SHIFT = 2


cdef inline bint holds(const Condition* condition, double value) noexcept nogil:
    if condition.comparison == AT_MOST:
        return value <= condition.value
    if condition.comparison == ABOVE:
        return value > condition.value
    return (value == condition.value) == (condition.comparison == EQUAL)


def find_leaves(tree, X):
    """Return the leaf of each row of an array or a canonical CSR matrix, of float32 or float64."""
    if isinstance(X, np.ndarray):
        return _find_leaves(tree, X, None, None)
    return _find_leaves(tree, X.data[None], X.indptr.astype(np.int64), X.indices.astype(np.int32, copy=False))


def _find_leaves(tree, const cython.floating[:, :] values, const int64_t[::1] starts, const int32_t[:] features):
    """A sparse matrix comes as one row of values, with the start of each example and the feature of each value."""
    cdef const Condition[::1] conditions = tree.conditions
    cdef const int32_t[::1] first_children = tree.first_children, parents = tree.parents
    cdef const uint8_t[::1] takes_missing = tree.takes_missing
    cdef bint is_sparse = starts is not None
    found = np.empty(starts.shape[0] - 1 if is_sparse else values.shape[0], dtype=np.int32)
    cdef int32_t[::1] leaves = found
    cdef int64_t row, first, middle, end
    cdef int node, feature, n_nodes = parents.shape[0]
    cdef double value
    with nogil:
        for row in range(leaves.shape[0]):
            node = 0
            while first_children[node]:
                node = first_children[node]
                feature = conditions[node].feature
                if is_sparse:
                    first, end = starts[row], starts[row + 1]
                    while end - first > 1:
                        middle = (first + end) >> 1
                        first, end = (middle, end) if features[middle] <= feature else (first, middle)
                    value = values[0, first] if first < end and features[first] == feature else 0
                else:
                    value = values[row, feature]
                # The last sibling takes what the others leave, such as an unseen category.
                while node + 1 < n_nodes and parents[node + 1] == parents[node] and not (
                    takes_missing[node] != 0 if isnan(value) else holds(&conditions[node], value)
                ):
                    node += 1
            leaves[row] = node
    return found


cdef inline bint same_feature(int64_t one, int64_t other) noexcept nogil:
    return one >> FEATURE_SHIFT == other >> FEATURE_SHIFT


cdef inline bint implies(int64_t later, int64_t earlier) noexcept nogil:
    """On one path, a later threshold is the tighter one, and a value rules out all others."""
    return same_feature(later, earlier) and later & 3 == (EQUAL if earlier & 3 == UNEQUAL else earlier & 3)


cdef int compare_keys(const void* one, const void* other) noexcept nogil:
    cdef int64_t first = (<const int64_t*>one)[0], second = (<const int64_t*>other)[0]
    return (first > second) - (first < second)


def bodies_of(tree, nodes, bint first_only=False):
    """Return the conditions on the way to each node, less those that later ones imply.

    With `first_only`, a body keeps just the first condition on each feature. It comes as bytes, which are equal for
    equal conditions in any order.
    """
    cdef const Condition[::1] conditions = tree.conditions
    cdef const int32_t[::1] parents = tree.parents
    cdef int64_t[::1] keys = np.empty(parents.shape[0], dtype=np.int64)
    cdef const Condition* condition
    cdef int node, i, n
    cdef int64_t key
    bodies = []
    for node in nodes:
        n = 0
        while node:  # upwards, so an earlier condition is seen later
            condition, node = &conditions[node], parents[node]
            key = <int64_t>condition.feature << FEATURE_SHIFT | condition.code << CODE_SHIFT | condition.comparison
            i = 0
            while i < n and not (same_feature(keys[i], key) if first_only else implies(keys[i], key)):
                i += 1
            if i == n or first_only:
                keys[i] = key
            n += i == n
        qsort(&keys[0], n, sizeof(int64_t), compare_keys)
        bodies.append((<char*>&keys[0])[: n * sizeof(int64_t)])
    return bodies


def conditions_of(CodedFeatures features, bodies):
    """Return all conditions of these bodies, and where each body starts among them."""
    cdef const int64_t[::1] keys = np.frombuffer(b"".join(bodies), dtype=np.int64)
    found = np.zeros(keys.shape[0], dtype=CONDITION)
    cdef Condition[::1] conditions = found
    cdef Py_ssize_t i
    cdef int code
    with nogil:
        for i in range(keys.shape[0]):
            code = <int32_t>keys[i] >> CODE_SHIFT
            conditions[i] = features.condition(keys[i] >> FEATURE_SHIFT, keys[i] & 3, code, code + 1)
    return found, np.cumsum([0, *map(len, bodies)]) // sizeof(int64_t)
