"""Learns which features matter to which label. A condition on any other is noise, and wastes half of a cover."""

import numpy as np

cdef float CHANCE = 25  # a gain that the search seldom reaches on noise
cdef float MEMORY = 0.95  # the share of a label's credit that outlasts its next good rule


cdef class Favourites:
    def __init__(self, int n_labels, int n_features):
        self.credit = np.zeros((n_labels, n_features), dtype=np.float32)
        self.gains = np.zeros(n_labels, dtype=np.float32)

    cdef void reward(self, const Condition* body, int length, ModelStatistics statistics) noexcept nogil:
        cdef float* credit
        cdef float earned
        cdef int label, i, feature, n_features = self.credit.shape[1]
        statistics.last_gains(&self.gains[0])
        for label in range(self.credit.shape[0] if length else 0):
            credit, earned = &self.credit[label, 0], self.gains[label] - CHANCE
            if earned > 0:
                for feature in range(n_features):
                    credit[feature] *= MEMORY
                for i in range(length):
                    for feature in range(body[i].feature, n_features):
                        credit[feature] += earned

    cdef int at(self, int label, double place) noexcept nogil:
        cdef const float* credit = &self.credit[label, 0]
        cdef int middle, first = 0, last = self.credit.shape[1] - 1
        cdef double target = place * credit[last]
        if not credit[last]:
            return -1
        while first < last:
            middle = (first + last) // 2
            if credit[middle] > target:
                last = middle
            else:
                first = middle + 1
        return first
