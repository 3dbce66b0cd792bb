"""Adds rules to a model, prunes them, and relearns them."""

from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy

import numpy as np

from workbench._core.features.coded cimport EQUAL, IN, KNOWN, NOT_IN, UNEQUAL, is_set
from workbench._core.induction.growing cimport Given, nothing_given

from workbench._core.features.category_sets import searched_body, stored_bodies
from workbench._core.features.coded import CONDITION
from workbench.common.segments import gather

cdef enum:
    FIRST, LENGTH, COVERAGE  # the columns of `spans`
    RESAMPLES = 8  # samples of examples or labels that may fail to give a rule before learning ends
    ZEROS = 20  # and rules in a row that may come out as all zeros


cdef class Inducer:
    """Learns rules with a grower.

    `irep` prunes each body on the examples outside its sample. `recalculate_heads` takes a head's final
    values from all covered training examples, and not only from the sampled ones. With `skips_zeros`, a rule whose
    scores are all 0 is grown anew, and learning ends if that keeps happening.
    """

    def __init__(self, Grower grower, *, bint irep=False, bint recalculate_heads=True, bint skips_zeros=False):
        self.grower, self.statistics = grower, grower.statistics
        self.irep, self.recalculate_heads, self.skips_zeros = irep, recalculate_heads, skips_zeros
        self.everything, self.covered, self.covered_in_training, self.out_of_sample = (
            Cover(grower.features) for _ in range(4)
        )
        self.conditions = np.empty(1024, dtype=CONDITION)
        self.spans = np.empty((64, 3), dtype=np.int64)
        self.heads = np.empty((64, self.statistics.n_labels), dtype=np.float32)

    def interrupt(self):
        """Make the running and all later calls return soon. The rules finished so far stay valid."""
        self.grower.search.interrupted = True

    @property
    def interrupted(self):
        return self.grower.search.interrupted

    def learn(self, int n_rules):
        """Add up to `n_rules` rules, and return how many were found."""
        cdef int found = 0
        with nogil:
            while found < n_rules and not self.statistics.is_exhausted():
                if not propose(self, self.n_rules, nothing_given()):
                    break
                keep(self, self.n_rules, &self.grower.body[0], self.grower.n_conditions, &self.grower.head[0], True)
                found += 1
        return found

    def add(self, body, head, bint is_new=False):
        """Add a given rule: a stored body, whose codes are worked out here, and a head."""
        if (body["comparison"] >= IN).any():
            body = searched_body(body, self.grower.features)
        cdef Condition[::1] conditions = np.append(body, np.zeros(1, dtype=CONDITION))
        cdef float[::1] values = np.array(head, dtype=np.float32)
        cdef int i, length = len(body)
        for i in range(length):
            if not is_set(conditions[i].comparison):
                conditions[i].code = self.grower.features.code_of(
                    conditions[i].feature, conditions[i].comparison, conditions[i].value)
        with nogil:
            cover_with(self, &conditions[0], length)
            keep(self, self.n_rules, &conditions[0], length, &values[0], is_new)

    def relearn(self, int position, int round, bint refine_head, bint resample_features):
        """Grow a rule anew in the context of all the others, and keep it if it beats the old one there."""
        cdef Condition[::1] old_body = np.append(self.body(position), np.zeros(1, dtype=CONDITION))
        cdef float[::1] old_head = np.array(self.heads[position])
        cdef int length = self.spans[position, LENGTH]
        cdef int32_t[::1] own = np.unique(self.body(position)["feature"])
        cdef Given given = nothing_given()
        cdef double old_quality
        cdef bint is_better
        if not refine_head:
            given.head = &old_head[0]
        if not resample_features and length:
            given.features, given.n_features = &own[0], own.shape[0]
        with nogil:
            cover_with(self, &old_body[0], length)
            self.statistics.withdraw(&old_head[0], self.covered)
            old_quality = rate_in_training(self, &old_head[0])
            is_better = (propose(self, ((<uint64_t>round + 1) << 32) + position, given)
                         and rate_in_training(self, &self.grower.head[0]) > old_quality)
            if is_better:
                keep(self, position, &self.grower.body[0], self.grower.n_conditions, &self.grower.head[0], True)
            else:
                cover_with(self, &old_body[0], length)
                self.statistics.apply(&old_head[0], self.covered, False)
        return is_better

    def truncate(self, int n_rules):
        """Withdraw all rules after the first `n_rules`."""
        with nogil:
            while self.n_rules > n_rules:
                self.n_rules -= 1
                if not self.grower.search.interrupted:  # after which the statistics are of no further use
                    cover_with(self, &self.conditions[self.spans[self.n_rules, FIRST]],
                               self.spans[self.n_rules, LENGTH])
                    self.statistics.withdraw(&self.heads[self.n_rules, 0], self.covered)

    def body(self, int position):
        """Return one rule's conditions, as the search holds them."""
        if not 0 <= position < self.n_rules:
            raise IndexError(position)
        first = self.spans[position, FIRST]
        return self.conditions.base[first : first + self.spans[position, LENGTH]].copy()

    def export(self):
        """Return all conditions, where each body starts among them, the heads, and the rules' coverage."""
        first, length, coverage = np.asarray(self.spans[: self.n_rules]).T
        starts, positions = gather(first, first + length)
        conditions, starts = stored_bodies(self.conditions.base.take(positions), starts, self.grower.features)
        return conditions, starts, np.array(self.heads[: self.n_rules]), coverage.copy()


cdef bint propose(Inducer inducer, uint64_t key, Given given) except -1 nogil:
    """Leave a finished rule in the grower, and the examples that it covers in `covered`.

    The `key` selects the random numbers. Its low half is the rule's position, and its high half the round of
    relearning; the top byte is left for the attempts.
    """
    cdef uint64_t attempt
    cdef bint is_sampled = inducer.grower.sampler.draws_examples
    for attempt in range(ZEROS):
        inducer.grower.sampler.start_rule(key + (attempt << 56))
        if inducer.grower.grow(given):
            finish(inducer)
            if not (inducer.skips_zeros and is_zero(&inducer.grower.head[0], inducer.statistics.n_labels)):
                return not inducer.grower.search.interrupted
        elif attempt + 1 >= RESAMPLES or not (is_sampled or inducer.grower.sampler.labels):
            break
    return False


cdef bint is_zero(const float* head, int n_labels) noexcept nogil:
    cdef int k
    for k in range(n_labels):
        if fabs(head[k]) > 0:  # which NaN is not
            return False
    return True


cdef void finish(Inducer inducer) noexcept nogil:
    """Prune the grown rule, find all that it covers, and give its head the final values."""
    cdef float* head = &inducer.grower.head[0]
    if inducer.irep:
        prune(inducer)
    if inducer.grower.sampler.sample.size == inducer.everything.size:
        inducer.covered.reset(inducer.grower.cover)
        inducer.covered_in_training.reset(inducer.grower.cover)
    else:
        cover_with(inducer, &inducer.grower.body[0], inducer.grower.n_conditions)
    if inducer.recalculate_heads:
        inducer.statistics.finish_head(head, inducer.covered_in_training, NULL)
    else:
        inducer.statistics.finish_head(head, inducer.grower.cover, inducer.grower.sampler.counts)


cdef void cover_with(Inducer inducer, const Condition* body, int length) noexcept nogil:
    cdef int i
    inducer.covered.reset(inducer.everything)
    for i in range(length):
        inducer.covered.restrict_to(&body[i])
    inducer.covered_in_training.reset(inducer.covered)
    if inducer.grower.sampler.training.size < inducer.everything.size:
        for i in range(inducer.everything.size):
            inducer.covered_in_training.mask[i] &= inducer.grower.sampler.training.mask[i]
        inducer.covered_in_training.recount()


cdef double rate_in_training(Inducer inducer, const float* head) noexcept nogil:
    return inducer.statistics.rate_head(head, inducer.covered_in_training, inducer.grower.sampler.training)


cdef void prune(Inducer inducer) noexcept nogil:
    """IREP: cut the body to the prefix that does best on the examples that it was not grown on."""
    cdef int i, best_length = inducer.grower.n_conditions
    cdef double quality, best_quality = -INFINITY
    cdef float* head = &inducer.grower.head[0]
    for i in range(inducer.everything.size):
        inducer.out_of_sample.mask[i] = inducer.grower.sampler.training.mask[i] > inducer.grower.sampler.sample.mask[i]
    inducer.out_of_sample.recount()
    if inducer.out_of_sample.size == 0 or best_length < 2:
        return
    inducer.statistics.finish_head(head, inducer.grower.cover, inducer.grower.sampler.counts)
    inducer.covered.reset(inducer.out_of_sample)
    for i in range(inducer.grower.n_conditions):
        inducer.covered.restrict_to(&inducer.grower.body[i])
        quality = inducer.statistics.rate_head(head, inducer.covered, inducer.out_of_sample)
        if quality > best_quality:
            best_quality, best_length = quality, i + 1
    inducer.grower.n_conditions = best_length
    inducer.grower.cover.reset(inducer.grower.sampler.sample)
    for i in range(best_length):
        inducer.grower.cover.restrict_to(&inducer.grower.body[i])


cdef bint is_implied(const Condition* body, int at, int length) noexcept nogil:
    """Whether a later condition, which always narrows the cover, makes this one redundant."""
    cdef int i, comparison = body[at].comparison
    for i in range(at + 1, length):
        if body[i].feature != body[at].feature:
            continue
        if comparison == KNOWN or body[i].comparison == (EQUAL if comparison in (UNEQUAL, NOT_IN) else comparison):
            return True
    return False


cdef int keep(Inducer inducer, int position, const Condition* body, int length, float* head,
              bint is_new) except -1 nogil:
    """Apply the rule that covers `covered`, and store it at `position`; a new one without implied conditions."""
    cdef int i
    cdef int64_t first = inducer.n_conditions
    if first + length >= inducer.conditions.shape[0] or position == inducer.spans.shape[0]:
        with gil:
            make_room(inducer, length)
    inducer.statistics.apply(head, inducer.covered, is_new)
    for i in range(length):
        if not (is_new and is_implied(body, i, length)):
            inducer.conditions[inducer.n_conditions] = body[i]
            inducer.n_conditions += 1
    inducer.spans[position, FIRST], inducer.spans[position, LENGTH] = first, inducer.n_conditions - first
    if inducer.grower.sampler.favourites is not None:
        inducer.grower.sampler.favourites.reward(&inducer.conditions[first], inducer.n_conditions - first,
                                                 inducer.statistics)
    inducer.spans[position, COVERAGE] = inducer.covered_in_training.size
    memcpy(&inducer.heads[position, 0], head, inducer.statistics.n_labels * sizeof(float))
    inducer.n_rules = max(inducer.n_rules, position + 1)
    return 0


cdef make_room(Inducer inducer, int n_conditions):
    if inducer.n_conditions + n_conditions >= inducer.conditions.shape[0]:
        inducer.conditions = enlarged(inducer.conditions.base, 2 * (inducer.n_conditions + n_conditions))
    if inducer.n_rules == inducer.spans.shape[0]:
        inducer.spans = enlarged(inducer.spans.base, 2 * inducer.n_rules)
        inducer.heads = enlarged(inducer.heads.base, 2 * inducer.n_rules)


cdef enlarged(array, size):
    larger = np.empty((size, *array.shape[1:]), dtype=array.dtype)
    larger[: len(array)] = array
    return larger
