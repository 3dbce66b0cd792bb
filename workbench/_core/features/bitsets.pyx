"""Features as a bitset per condition, for a learner that applies the same few conditions again and again."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

import numpy as np

from workbench._core.features.bits cimport count_members, intersect, list_members
from workbench._core.features.coded cimport EQUAL, IN, UNEQUAL, is_set
from workbench._core.features.filters cimport set_flags

MOST_BYTES = 2**27


cdef class ConditionBits:
    """Makes a condition's bitset when it is first asked for, and forgets them all once they fill `MOST_BYTES`."""

    def __init__(self, CodedFeatures features):
        self.features, self.everything, self.scratch = features, Cover(features), Cover(features)
        n_conditions, n_words = 2 * len(features.low) + 1, self.scratch.n_words
        n_conditions += 2 * features.n_features * features.descriptions["tests_missing"].any()
        self.joined = np.empty(n_words, dtype=np.uint64)
        self.slot_of = np.full(n_conditions, -1, dtype=np.int32)
        self.slots = np.empty((min(n_conditions, MOST_BYTES // (8 * n_words)), n_words), dtype=np.uint64)

    cdef int64_t number(self, const Condition* condition) noexcept nogil:
        cdef bint is_negated = condition.comparison & 1
        if condition.comparison <= UNEQUAL:
            return 2 * (self.features.features[condition.feature].first_code + condition.code) + is_negated
        if is_set(condition.comparison):
            return -1 - (2 * <int64_t>condition.code + is_negated)
        return 2 * (self.features.low.shape[0] + condition.feature) + is_negated

    cdef const uint64_t* satisfying(self, const Condition* condition) noexcept nogil:
        if is_set(condition.comparison):
            return join_members(self, condition)
        cdef int32_t* slot = &self.slot_of[self.number(condition)]
        if slot[0] < 0:
            if self.n_used == self.slots.shape[0]:
                self.forget()
            slot[0] = self.n_used
            self.n_used += 1
            self.scratch.reset(self.everything)
            self.scratch.restrict_to(condition)
            memcpy(&self.slots[slot[0], 0], self.scratch.bits(), self.scratch.n_words * sizeof(uint64_t))
        return &self.slots[slot[0], 0]

    cdef void forget(self) noexcept nogil:
        self.slot_of[:] = -1
        self.n_used = 0


cdef const uint64_t* join_members(ConditionBits bitsets, const Condition* condition) noexcept nogil:
    """Sets are too many to keep, but their members are few."""
    cdef const int32_t* members = bitsets.features.sets + condition.code + 1
    cdef const uint64_t* examples
    cdef uint64_t* joined = &bitsets.joined[0]
    cdef int i, word, n_words = bitsets.joined.shape[0]
    cdef bint is_in = condition.comparison == IN
    cdef Condition member = condition[0]
    member.comparison = EQUAL if is_in else UNEQUAL
    memset(joined, 0 if is_in else 255, n_words * sizeof(uint64_t))
    for i in range(members[-1]):
        member.code = bitsets.features.code_of(member.feature, EQUAL, members[i])
        examples = bitsets.satisfying(&member)
        for word in range(n_words):
            joined[word] = joined[word] | examples[word] if is_in else joined[word] & examples[word]
    return joined


cdef class BitCover(Cover):
    """A cover that is kept as bits, so that a condition narrows 64 examples at a time.

    Its rows and flags are worked out only if a search asks for them.
    """

    def __init__(self, ConditionBits conditions):
        self.conditions, self.is_packed = conditions, True
        super().__init__(conditions.features)

    cdef void assign(self, const uint64_t* examples) noexcept nogil:
        memcpy(&self.words[0], examples, self.n_words * sizeof(uint64_t))
        note_change(self)

    cdef void intersect(self, const uint64_t* examples) noexcept nogil:
        intersect(&self.words[0], &self.words[0], examples, self.n_words)
        note_change(self)

    cdef void reset(self, Cover source) noexcept nogil:
        self.assign(source.bits())

    cdef void restrict_to(self, const Condition* condition) noexcept nogil:
        self.intersect(self.conditions.satisfying(condition))

    cdef void recount(self) noexcept nogil:
        Cover.bits(self)  # packs the mask
        note_change(self)

    cdef const uint64_t* bits(self) noexcept nogil:
        return &self.words[0]

    cdef const int32_t* rows(self) noexcept nogil:
        if not self.is_listed:
            list_members(&self.listing[0], &self.words[0], NULL, self.n_words)
            self.is_listed = True
        return &self.listing[0]

    cdef const uint8_t* flags(self) noexcept nogil:
        cdef uint8_t* mask = &self.mask[0]
        cdef const int32_t* rows = self.rows()
        if not self.is_flagged:
            memset(mask, 0, self.features.n_rows)
            set_flags(mask, rows, self.size, True)
            self.is_flagged = True
        return mask


cdef inline void note_change(BitCover cover) noexcept nogil:
    cover.size = count_members(&cover.words[0], cover.n_words)
    cover.is_listed, cover.is_flagged, cover.n_removed = False, False, -1
