"""The paths of a tree: the one that an example takes, and the body of a rule that each stands for."""

cimport cython
from libc.math cimport isnan
from libc.stdint cimport int32_t, int64_t, uint8_t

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


def bodies_of(tree, nodes):
    """Return the conditions on the way to each node, less those that later ones imply.

    Each body comes as bytes, which are equal for equal conditions in any order.
    """
    cdef const Condition[::1] conditions = tree.conditions
    cdef const int32_t[::1] parents = tree.parents
    keys_array = np.empty(parents.shape[0], dtype=np.int64)
    cdef int64_t[::1] keys = keys_array
    # For each feature and comparison, the last node whose path was seen to have it.
    cdef int32_t[:, ::1] seen = np.zeros((tree.conditions["feature"].max() + 1, 4), dtype=np.int32)
    cdef const Condition* condition
    cdef int end, node, n
    bodies = []
    for end in nodes:
        node, n = end, 0
        while node:
            condition, node = &conditions[node], parents[node]
            if seen[condition.feature, EQUAL if condition.comparison == UNEQUAL else condition.comparison] != end:
                seen[condition.feature, condition.comparison] = end
                keys[n] = <int64_t>condition.feature << FEATURE_SHIFT | condition.code << CODE_SHIFT
                keys[n] |= condition.comparison
                n += 1
        body = keys_array[:n]
        body.sort()
        bodies.append(body.tobytes())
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
