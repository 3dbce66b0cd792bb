from libc.stdint cimport int32_t

from workbench._core.features.coded cimport CodedFeatures, Condition, Cover
from workbench._core.induction.sampling cimport Sampler
from workbench._core.induction.search cimport Refinement, Search
from workbench._core.induction.statistics cimport Statistics
from workbench._core.induction.sums cimport Sum


# What is settled about a rule before it is grown. A NULL settles nothing.
cdef struct Given:
    const Condition* body  # the conditions that it starts with
    int n_conditions
    const float* head
    const int32_t* features  # all that its conditions may test, in place of those that the sampler draws
    int n_features


cdef inline Given nothing_given() noexcept nogil:
    return Given(NULL, 0, NULL, NULL, 0)


# Grows one rule from the top down (Algorithm 8), on the sampler's current sample.
cdef class Grower:
    cdef readonly Search search
    cdef readonly Sampler sampler
    cdef readonly Statistics statistics
    cdef CodedFeatures features
    cdef int max_conditions, max_head_refinements, beam_width
    cdef float min_gain, min_contrast, broad_discount
    cdef bint allow_empty_body, resample_in_beam

    # The rule so far.
    cdef Given given
    cdef Condition[::1] body
    cdef int n_conditions
    cdef Cover cover
    cdef bint is_glimpse  # whether the search sees only the sampler's `glimpse` of a large cover
    cdef Sum total  # over what the search sees
    cdef bint is_summed  # if not, `total` and `quality` wait for the next search, which reads the same rows
    cdef int size_when_summed  # of the cover, when `total` was last added up and not found by subtraction
    cdef float quality
    cdef float[::1] head
    cdef bint head_is_retained

    cdef float[::1] total_floats, removed_floats
    cdef Refinement[::1] refinements, finalists
    cdef Condition[:, :, ::1] beams  # the bodies of one length at [length % 2], so those before them are intact
    cdef Condition[::1] best_body
    cdef int32_t[::1] parents  # the beam that each finalist refines

    # Leaves the rule in `body`, `head` and `cover`, and returns whether there is one.
    cdef bint grow(self, Given given) except -1 nogil
    # A step of hill climbing: finds the condition that improves the rule most, and returns whether any does.
    cdef bint choose(self, Condition* chosen) except -1 nogil
    # Works out `total` and `quality` from `cover`.
    cdef void take_stock(self) noexcept nogil
