"""Grows, trims and values the bodies of one label at a time, for the default separate-and-conquer learner.

A *body* is a tuple of the numbers that `ConditionBits` gives to conditions, and a set of *examples* is a bytes
object with a bit for each. Both are cheap for Python to hold, compare and hash.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from workbench._core.covering.label_growing cimport LabelGrower, LabelStatistics
from workbench._core.features.bits cimport Tally, count_covers, intersect
from workbench._core.features.bitsets cimport BitCover, ConditionBits
from workbench._core.features.coded cimport CodedFeatures, Condition
from workbench._core.induction.growing cimport Given, Grower, nothing_given
from workbench._core.induction.sampling cimport Sampler
from workbench._core.induction.search cimport Search

from workbench._core.features.category_sets import stored_body
from workbench._core.features.coded import CONDITION

cdef double MEMBER_LENGTH = 0.5  # what each further category of a set adds to the length of a body


cdef inline const uint64_t* words(bytes examples):
    return <const uint64_t*><const char*>examples


cdef class BodyEditor:
    """Works on the label that it was last turned to, without the `excluded` features. One object serves one thread."""

    cdef LabelStatistics statistics
    cdef ConditionBits bitsets
    cdef LabelGrower climber
    cdef Grower from_scratch  # the same, unless a beam search grows the empty bodies
    cdef int n_words, n_bytes
    cdef Condition[::1] given_body
    cdef uint64_t[::1] scratch
    cdef uint64_t[:, ::1] suffixes

    # The current label.
    cdef readonly bytes everything  # the examples for which it is known
    cdef double gain
    cdef public double cost
    cdef dict conditions  # by number: the bytes of the first such Condition that was found
    cdef set counted  # bodies
    cdef int32_t[::1] n_covers  # how many of those cover each example
    cdef uint64_t[::1] left  # the examples that none of them covers

    def __init__(self, CodedFeatures features, weights, *, int max_conditions, int beam_width=1, excluded=()):
        self.statistics, self.bitsets = LabelStatistics(weights), ConditionBits(features)
        self.from_scratch = self.climber = LabelGrower(self.bitsets, self.statistics, max_conditions, excluded)
        if beam_width > 1:  # a beam wants the best condition of each feature, which indicators do not give
            self.from_scratch = Grower(Search(features, self.statistics), Sampler(features, 1, excluded=excluded),
                                       max_conditions=max_conditions, beam_width=beam_width)
            self.from_scratch.sampler.sample = self.climber.sampler.sample
        self.n_words = self.climber.cover.n_words
        self.n_bytes = self.n_words * sizeof(uint64_t)
        self.given_body = np.empty(self.climber.max_conditions, dtype=CONDITION)
        self.scratch = np.empty(self.n_words, dtype=np.uint64)
        self.suffixes = np.empty((self.climber.max_conditions + 1, self.n_words), dtype=np.uint64)

    def start(self, is_positive, is_negative, *, double gain, double cost, int min_coverage=1):
        """Turn to a new label, for which a body is worth `gain * p - n - cost * length`.

        Examples that are neither positive nor negative do not count.
        """
        cdef bytes positives = self.packed(is_positive)
        self.climber.turn_to(words(positives))
        self.climber.search.min_coverage = self.from_scratch.search.min_coverage = min_coverage
        self.bitsets.forget()
        self.everything = self.packed(is_positive | is_negative)
        self.gain, self.cost, self.conditions, self.counted = gain, cost, {}, set()
        self.n_covers = np.zeros(len(is_positive), dtype=np.int32)
        self.left = np.frombuffer(self.everything, dtype=np.uint64).copy()

    def interrupt(self):
        """Make growing find nothing new from now on."""
        self.climber.search.interrupted = self.from_scratch.search.interrupted = True

    def spell_out(self, tuple body):
        """Return a body as it is stored."""
        conditions = bytearray().join([self.conditions[number] for number in body])
        return stored_body(np.frombuffer(conditions, dtype=CONDITION), self.bitsets.features)

    def uncovered(self, bodies):
        """Return the examples that none of these bodies covers."""
        cdef set now = set(bodies)
        for body in now ^ self.counted:  # from one call to the next, few bodies change
            count_covers(&self.n_covers[0], &self.left[0], self.cover(body, self.everything),
                         1 if body in now else -1, self.n_words)
        self.counted = now
        return (<const char*>&self.left[0])[: self.n_bytes]

    def count(self, tuple body, bytes examples):
        """Return the weight of the positive and of the negative ones among these examples that a body covers."""
        cdef const uint64_t* cover = self.cover(body, examples)
        cdef Tally covered = self.statistics.tally(cover, cover)
        return covered.positive, covered.negative

    def value(self, tuple body, bytes examples):
        """Return what a body is worth on these examples."""
        cdef const uint64_t* cover = self.cover(body, examples)
        return self.worth(cover, cover, self.length(body))

    def grow(self, tuple body, bytes examples, double m):
        """Add conditions to a body for as long as that improves its m-estimate on these examples."""
        cdef Grower grower = self.climber if body else self.from_scratch
        cdef Tally classes = self.statistics.tally(words(examples), words(examples))
        cdef Given given = nothing_given()
        cdef int i
        if not classes.n_positive:
            return body
        self.statistics.m, self.statistics.prior = m, classes.positive / (classes.positive + classes.negative)
        (<BitCover>grower.sampler.sample).assign(words(examples))
        given.body, given.n_conditions = &self.given_body[0], len(body)
        for i in range(given.n_conditions):
            self.given_body[i] = self.condition(body[i])[0]
        if grower is self.climber:  # it lets go of the GIL only for the choices that it does not remember
            grower.grow(given)
        else:
            with nogil:
                grower.grow(given)
        return body + tuple([self.number(&grower.body[i]) for i in range(len(body), grower.n_conditions)])

    def trim(self, tuple body, bytes examples):
        """Delete conditions greedily down to one. Return the best value, and the shortest body that has it."""
        cdef list rest = list(body)
        cdef double value, best_value = self.value(body, examples)
        while len(rest) > 1:
            value = self.delete_weakest(rest, words(examples))
            if value >= best_value:
                best_value, body = value, tuple(rest)
        return best_value, body

    cdef double delete_weakest(self, list body, const uint64_t* examples):
        """Delete the condition that is missed least, the last of equals, and return what the rest is worth.

        Without condition i a body covers what the conditions before i and those after i both cover. So two
        passes over the body rate every deletion.
        """
        cdef int i, weakest = 0, n = len(body)
        cdef uint64_t* prefix = &self.scratch[0]
        cdef double value, best_value = -INFINITY, length = self.length(body)
        memcpy(&self.suffixes[n, 0], examples, self.n_bytes)
        for i in range(n - 1, 0, -1):
            intersect(&self.suffixes[i, 0], &self.suffixes[i + 1, 0], self.satisfying(body[i]), self.n_words)
        memcpy(prefix, examples, self.n_bytes)
        for i in range(n):
            value = self.worth(prefix, &self.suffixes[i + 1, 0], length - 1)
            if length > n:
                value += self.cost * self.extra_length(body[i])
            if value >= best_value:
                best_value, weakest = value, i
            intersect(prefix, prefix, self.satisfying(body[i]), self.n_words)
        del body[weakest]
        return best_value

    cdef double length(self, body):
        cdef double length = len(body)
        if self.bitsets.features.sets:
            for number in body:
                length += self.extra_length(number)
        return length

    cdef double extra_length(self, number):
        return MEMBER_LENGTH * (self.bitsets.features.sets[self.condition(number).code] - 1) if number < 0 else 0

    cdef double worth(self, const uint64_t* a, const uint64_t* b, double length):
        cdef Tally covered = self.statistics.tally(a, b)
        return self.gain * covered.positive - covered.negative - self.cost * length

    cdef const uint64_t* cover(self, tuple body, bytes examples) except NULL:
        """The ones among these examples that a body covers; valid until the next call."""
        memcpy(&self.scratch[0], words(examples), self.n_bytes)
        for number in body:
            intersect(&self.scratch[0], &self.scratch[0], self.satisfying(number), self.n_words)
        return &self.scratch[0]

    cdef object number(self, const Condition* condition):
        number = self.bitsets.number(condition)
        self.conditions.setdefault(number, (<const char*>condition)[: sizeof(Condition)])
        return number

    cdef const Condition* condition(self, number) except NULL:
        return <const Condition*><const char*><bytes>self.conditions[number]

    cdef const uint64_t* satisfying(self, number) except NULL:
        return self.bitsets.satisfying(self.condition(number))

    cdef bytes packed(self, flags):
        return np.packbits(flags, bitorder="little").tobytes().ljust(self.n_bytes, b"\0")
