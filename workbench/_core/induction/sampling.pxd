from libc.stdint cimport int32_t, uint8_t, uint64_t

from workbench._core.features.coded cimport Cover
from workbench._core.induction.favourites cimport Favourites


# Draws the examples, labels and features that one rule is grown on (section 4.3).
cdef class Sampler:
    cdef readonly Cover training  # the examples that are not held out
    cdef Cover sample  # the current rule's
    cdef const float* counts  # how often each of those was drawn; NULL for "once"
    cdef const uint8_t* labels  # a flag per label; NULL for all
    cdef int32_t[::1] features  # the last draw is its first n_features
    cdef int n_features
    cdef Cover glimpse  # the last part that was drawn from a large cover
    cdef int glimpse_size
    cdef Favourites favourites  # or None
    cdef int n_favoured, favoured_label

    cdef const int32_t[::1] leads  # a feature for each rule from `first_led` on
    cdef uint64_t first_led
    cdef int lead  # that of the current rule until it is drawn, or -1
    cdef int n_beside_lead  # of the retained features

    cdef uint64_t seed, state
    cdef uint64_t first_state  # of the current rule
    cdef double share
    cdef bint draws_examples, with_replacement, round_robin
    cdef const int32_t[::1] strata_rows, strata_bounds  # the training rows by stratum, and where each starts
    cdef const int32_t[::1] leaders  # for each row the first of its group; empty without groups
    cdef const int32_t[::1] pool  # the features to draw from, the retained ones first
    cdef int32_t[::1] shuffled, swaps, label_order
    cdef float[::1] drawn
    cdef uint8_t[::1] label_flags
    cdef readonly object retained  # the features that it was told to retain
    cdef int n_drawn_labels, n_named, n_retained, n_others, n_drawn_features

    # Each `key` has its own random numbers, so a rule does not depend on how the earlier ones were drawn.
    cdef void start_rule(self, uint64_t key) noexcept nogil
    cdef void draw_features(self) noexcept nogil
    # Draws `glimpse` from a cover if that is large enough for it to pay, and returns whether it is.
    cdef bint draw_glimpse(self, Cover cover) noexcept nogil
    cdef void take_all_features(self) noexcept nogil
