from libc.stdint cimport int32_t, int64_t, uint64_t

from workbench._core.features.coded cimport Condition, Cover
from workbench._core.induction.growing cimport Grower
from workbench._core.induction.statistics cimport ModelStatistics


# The model under construction, and the steps that add a rule to it or replace one (Figures 4.1 and 4.2).
cdef class Inducer:
    cdef readonly Grower grower
    cdef readonly ModelStatistics statistics
    cdef readonly int n_rules
    cdef bint irep, recalculate_heads, skips_zeros
    cdef Cover everything, out_of_sample
    cdef Cover covered, covered_in_training  # by the rule at hand, with and without the held-out examples

    cdef Condition[::1] conditions  # of all bodies; a relearned one goes to the end, and leaves a gap
    cdef int64_t n_conditions
    cdef int64_t[:, ::1] spans  # per rule: its first condition, their number, and its training coverage
    cdef float[:, ::1] heads
