from workbench._core.features.coded cimport Condition
from workbench._core.induction.statistics cimport ModelStatistics


# For each label, the features that its rules have lately gained most from.
cdef class Favourites:
    cdef float[:, ::1] credit  # per label, as running sums over the features
    cdef float[::1] gains

    # Credits the body of the rule that the statistics have last applied.
    cdef void reward(self, const Condition* body, int length, ModelStatistics statistics) noexcept nogil
    # The feature at a place from 0 to 1 in the label's credit, or -1 if no rule has earned any.
    cdef int at(self, int label, double place) noexcept nogil
