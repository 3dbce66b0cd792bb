from workbench._core.features.coded cimport Condition


# For each label, the features that its rules have lately gained most from.
cdef class Favourites:
    cdef float[:, ::1] credit  # per label, as running sums over the features

    # `gains` has a chi-squared value per label.
    cdef void reward(self, const Condition* body, int length, const float* gains) noexcept nogil
    # The feature at a place from 0 to 1 in the label's credit, or -1 if no rule has earned any.
    cdef int at(self, int label, double place) noexcept nogil
