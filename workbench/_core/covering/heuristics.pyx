"""The heuristics of `heuristics.h`, by name."""

import numpy as np

cdef extern from "heuristics.h" nogil:
    enum: N_HEURISTICS, IS_QUOTIENT, IS_SHIFTED_QUOTIENT, IS_LINEAR
    const Heuristic* HEURISTICS

HEURISTIC_NAMES = tuple([HEURISTICS[i].name.decode() for i in range(N_HEURISTICS)])


cdef const Heuristic* heuristic_by_name(str name) except NULL:
    return &HEURISTICS[<int>HEURISTIC_NAMES.index(name)]


def heuristic_parameter(str name):
    """Return the name of a heuristic's parameter, which is empty if it has none, and its default."""
    return heuristic_by_name(name).parameter.decode(), heuristic_by_name(name).default_value


def heuristic_properties(str name):
    """Return whether a heuristic is a quotient, a shifted quotient, and linear; see heuristics.h."""
    cdef int flags = heuristic_by_name(name).properties
    return bool(flags & IS_QUOTIENT), bool(flags & IS_SHIFTED_QUOTIENT), bool(flags & IS_LINEAR)


def heuristic_values(str name, double parameter, tp, fp, fn, tn):
    """Apply a heuristic to confusion matrices whose cells are given as arrays that broadcast."""
    arrays = np.broadcast_arrays(tp, fp, fn, tn)
    cdef double[:, ::1] cells = np.array(arrays, dtype=np.float64, order="C").reshape(4, arrays[0].size)
    cdef double[::1] values = np.empty(cells.shape[1])
    if len(values):
        heuristic_by_name(name).of_many(&values[0], &cells[0, 0], len(values), len(values), parameter)
    return values.base.reshape(arrays[0].shape)
