"""Which scores a body may give. A sum of rules keeps a constraint if each of them does."""

from libc.string cimport memcpy, memset

import numpy as np

from workbench._core.features.coded cimport ABOVE, AT_MOST, KNOWN, MISSING

cpdef enum Direction:
    RISING = 1
    FALLING
    FORBIDDEN


cdef class Constraints:
    """`directions` is a CSR matrix with a row per feature, a column per label, and a `Direction` where there is one."""

    def __init__(self, directions, int n_threads=1):
        self.starts, self.labels = directions.indptr.astype(np.int64), directions.indices.astype(np.int32)
        self.directions = directions.data.astype(np.int8)
        self.barred = np.zeros(directions.shape[1], dtype=np.uint8)
        self.trials = np.zeros((n_threads, directions.shape[1] + 64), dtype=np.uint8)  # a cache line apart

    def find_breach(self, const Condition[::1] conditions, const int64_t[::1] body_starts, const float[:, ::1] signs):
        """Return the first rule and label with a barred score, or None. `signs` has 0 where a rule abstains."""
        cdef int rule, label
        for rule in range(signs.shape[0]):
            if body_starts[rule] < body_starts[rule + 1]:
                self.follow(&conditions[body_starts[rule]], body_starts[rule + 1] - body_starts[rule])
                for label in range(signs.shape[1]):
                    if signs[rule, label] and is_barred(self.barred[label], signs[rule, label]):
                        return rule, label
        return None

    cdef void follow(self, const Condition* body, int length) noexcept nogil:
        cdef int i
        memset(&self.barred[0], 0, self.barred.shape[0])
        for i in range(length):
            bar(self, &self.barred[0], body[i].feature, body[i].comparison)

    cdef const uint8_t* barred_with(self, int feature, int comparison, int thread) noexcept nogil:
        memcpy(&self.trials[thread, 0], &self.barred[0], self.barred.shape[0])
        bar(self, &self.trials[thread, 0], feature, comparison)
        return &self.trials[thread, 0]


cdef void bar(Constraints constraints, uint8_t* barred, int feature, int comparison) noexcept nogil:
    cdef int64_t at
    if feature < constraints.starts.shape[0] - 1:  # and not a label
        for at in range(constraints.starts[feature], constraints.starts[feature + 1]):
            barred[constraints.labels[at]] |= barred_by(comparison, constraints.directions[at])


cdef inline uint8_t barred_by(int comparison, int direction) noexcept nogil:
    """A rising score may gain above a threshold and lose below one. Bounds on both sides thus bar any score."""
    if direction == FORBIDDEN:
        return ANY_SCORE
    if comparison == KNOWN or comparison == MISSING:  # they treat all values alike
        return 0
    if comparison != ABOVE and comparison != AT_MOST:
        return ANY_SCORE
    return NEGATIVE if (comparison == ABOVE) == (direction == RISING) else POSITIVE
