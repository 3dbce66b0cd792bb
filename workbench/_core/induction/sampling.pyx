"""Instance, label and feature sampling."""

from libc.string cimport memcpy, memset

import numpy as np

from workbench._core.features.coded cimport CodedFeatures
from workbench._core.features.filters cimport list_flagged, set_flags

cdef enum:
    RUN = 16  # neighbouring rows that a glimpse takes together
    LONGEST_SPAN = 64  # rows in which it looks for them
    RESOLUTION = 1 << 24  # of a random fraction
    CURIOSITY = 10  # one in so many places for a favourite keeps the feature that chance put there
    RULES_PER_CHALLENGE = 4  # in one of which the lead has to beat all retained features
    TRIES = 4  # for a favourite that is not yet drawn


cdef inline uint64_t scramble(uint64_t bits) noexcept nogil:
    """The output function of SplitMix64."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline int share_of(uint64_t state, int n) noexcept nogil:
    """The whole number from 0 to n - 1 that a state stands for."""
    return <int>(((scramble(state) >> 32) * <uint64_t>n) >> 32)


cdef inline int below(Sampler sampler, int n) noexcept nogil:
    """A random whole number from 0 to n - 1."""
    sampler.state += 0x9E3779B97F4A7C15ULL
    return share_of(sampler.state, n)


cdef class Sampler:
    """Draws samples; with the default arguments it takes everything.

    `share` of the `training` examples are drawn with replacement or, within each of the `strata`, without.
    With `groups`, only the first row of each is drawn, and the others go where it goes.
    `n_features` are drawn for each refinement, besides the `retained` ones and never the `excluded` ones.
    Up to `n_favoured` of them are the `Favourites` of one label, which is drawn for each rule.
    `n_drawn_labels` are drawn for each rule, or taken in turn with `round_robin`.
    A condition is chosen on `glimpse_size` examples of a cover that has at least twice as many; 0 is on all.
    """

    def __init__(self, CodedFeatures features, int n_labels, *, uint64_t seed=0, training=None, share=None,
                 bint with_replacement=False, strata=None, groups=None, n_features=None, retained=(),
                 excluded=(), n_drawn_labels=None, bint round_robin=False, int glimpse_size=0, int n_favoured=0):
        self.n_favoured = n_favoured
        self.favourites = Favourites(n_labels, features.n_features) if n_favoured else None
        self.seed, self.glimpse_size = seed, glimpse_size
        self.glimpse = Cover(features) if glimpse_size else None
        self.training, self.sample = Cover(features, training), Cover(features, training)
        self.draws_examples, self.share, self.with_replacement = share is not None, share or 1, with_replacement
        if self.draws_examples:
            rows = np.flatnonzero(self.training.members())
            self.leaders = np.empty(0, dtype=np.int32)
            if groups is not None:
                _, first, which = np.unique(groups, return_index=True, return_inverse=True)
                self.leaders, rows = first[which].astype(np.int32), np.intersect1d(rows, first)
            kinds = np.zeros(len(rows), dtype=int) if strata is None else strata[rows]
            self.strata_rows = rows[np.argsort(kinds, kind="stable")].astype(np.int32)
            self.strata_bounds = np.append(0, np.unique(kinds, return_counts=True)[1].cumsum()).astype(np.int32)
            self.shuffled = np.empty(len(rows), dtype=np.int32)
            self.drawn = np.zeros(features.n_rows, dtype=np.float32)
        self.n_drawn_labels, self.round_robin = min(n_drawn_labels or n_labels, n_labels), round_robin
        self.label_flags, self.label_order = np.zeros(n_labels, dtype=np.uint8), np.zeros(n_labels, dtype=np.int32)
        pool = features.splittable[~np.isin(features.splittable, excluded)]
        is_retained = np.isin(pool, retained)
        self.retained, self.n_others = pool[is_retained], n_features or len(pool)
        self.n_named = len(self.retained)
        self.draw_from(pool[:0], pool[~is_retained])

    def draw_from(self, retained, others, leads=(), uint64_t first_led=0):
        """From now on retain these features too, and draw from these `others`.

        The first draw of rule `first_led` + i takes leads[i] in place of any others. Mostly it also leaves out
        the features that are retained only here, each of which costs a pass over all examples.
        """
        self.leads, self.first_led, self.lead = np.asarray(leads, dtype=np.int32), first_led, -1
        self.pool = np.concatenate([self.retained, retained, others], dtype=np.int32)
        self.features, self.swaps = np.append(self.pool, np.int32(0)), np.zeros(len(self.pool) + 1, dtype=np.int32)
        self.n_retained = self.n_named + len(retained)
        self.n_drawn_features = self.n_retained + min(self.n_others, len(others))
        self.n_features = 0

    cdef void start_rule(self, uint64_t key) noexcept nogil:
        self.state = self.first_state = scramble(scramble(self.seed) + key)
        cdef uint64_t turn = key - self.first_led  # huge for an earlier rule, and for one that is relearned
        self.lead = self.leads[turn] if turn < <uint64_t>self.leads.shape[0] else -1
        self.n_beside_lead = self.n_named if turn % RULES_PER_CHALLENGE else self.n_retained
        if self.draws_examples:
            draw_examples(self)
        if self.n_drawn_labels < self.label_flags.shape[0]:
            draw_labels(self, key)
        while self.n_favoured:
            self.favoured_label = below(self, self.label_flags.shape[0])
            if not self.labels or self.labels[self.favoured_label]:
                break

    cdef void draw_features(self) noexcept nogil:
        """The first steps of a Fisher-Yates shuffle, which are noted in `swaps` so that they can be undone."""
        cdef int i, j, n = self.pool.shape[0]
        self.take_all_features()
        if self.n_drawn_features < n and self.lead >= 0:
            self.features[self.n_beside_lead], self.swaps[self.n_beside_lead] = self.lead, self.n_beside_lead
            self.n_features, self.lead = self.n_beside_lead + 1, -1
        elif self.n_drawn_features < n:
            for i in range(self.n_retained, self.n_drawn_features):
                self.swaps[i] = j = i + below(self, n - i)
                self.features[i], self.features[j] = self.features[j], self.features[i]
            self.n_features = self.n_drawn_features
            for i in range(self.n_retained, min(self.n_retained + self.n_favoured, self.n_features)):
                if below(self, CURIOSITY):
                    place_favourite(self, i)

    cdef bint draw_glimpse(self, Cover cover) noexcept nogil:
        """Takes the covered ones among a few neighbours in each stretch of rows, which suits cache and sorted data.

        All glimpses of one rule start at the same places, so that many of their rows are still in the cache.
        """
        if not self.glimpse_size or cover.size < 2 * self.glimpse_size:
            return False
        cdef const uint8_t* is_covered = cover.flags()
        cdef int32_t* drawn = &self.glimpse.listing[0]
        cdef long long n_rows = cover.features.n_rows
        cdef int i, first, n = 0, span = min(RUN * n_rows // cover.size, <long long>LONGEST_SPAN)
        cdef int n_runs = max(n_rows * self.glimpse_size // cover.size // span, 1), stretch = n_rows // n_runs
        flag_glimpse(self, False)
        for i in range(n_runs):
            first = n_rows * i // n_runs + share_of(self.first_state + i, stretch - span + 1)
            n += list_flagged(drawn + n, is_covered, first, first + span, True)
        self.glimpse.size = n
        flag_glimpse(self, True)
        return n > 0

    cdef void take_all_features(self) noexcept nogil:
        cdef int i
        if 0 < self.n_features < self.pool.shape[0]:  # undo the last draw, at a cost that ignores the pool's size
            for i in range(min(self.n_retained, self.n_features - 1), self.n_features):
                self.features[i], self.features[self.swaps[i]] = self.pool[i], self.pool[self.swaps[i]]
        self.n_features = self.pool.shape[0]


cdef void place_favourite(Sampler sampler, int place) noexcept nogil:
    cdef int32_t* drawn = &sampler.features[0]
    cdef int _try, i, feature
    for _try in range(TRIES):
        feature = sampler.favourites.at(sampler.favoured_label, below(sampler, RESOLUTION) / <double>RESOLUTION)
        if feature < 0:
            return
        for i in range(sampler.n_features):
            if drawn[i] == feature:
                break
        else:
            drawn[place] = feature
            return


cdef void flag_glimpse(Sampler sampler, bint flag) noexcept nogil:
    """Only features that are stored as entries read its mask."""
    if sampler.glimpse.features.max_entries:
        set_flags(&sampler.glimpse.mask[0], &sampler.glimpse.listing[0], sampler.glimpse.size, flag)


cdef void draw_examples(Sampler sampler) noexcept nogil:
    cdef int i, row, n = sampler.strata_rows.shape[0], size = max(1, <int>(sampler.share * n + 0.5))
    cdef uint8_t* mask = &sampler.sample.mask[0]
    memset(mask, 0, sampler.drawn.shape[0])
    if sampler.with_replacement:
        memset(&sampler.drawn[0], 0, sampler.drawn.shape[0] * sizeof(float))
        for i in range(size):
            row = sampler.strata_rows[below(sampler, n)]
            mask[row] = 1
            sampler.drawn[row] += 1
        sampler.counts = &sampler.drawn[0]
    else:
        draw_from_strata(sampler, mask, n, min(size, n))
    for row in range(sampler.leaders.shape[0]):
        mask[row], sampler.drawn[row] = mask[sampler.leaders[row]], sampler.drawn[sampler.leaders[row]]
    sampler.sample.recount()


cdef void draw_from_strata(Sampler sampler, uint8_t* mask, int n, int size) noexcept nogil:
    """Each stratum gets its share of the sample; a random offset decides which shares are rounded up."""
    cdef int32_t* rows = &sampler.shuffled[0]
    cdef long long offset = below(sampler, n)
    cdef int stratum, i, j, first, end, quota
    memcpy(rows, &sampler.strata_rows[0], n * sizeof(int32_t))
    for stratum in range(sampler.strata_bounds.shape[0] - 1):
        first, end = sampler.strata_bounds[stratum], sampler.strata_bounds[stratum + 1]
        quota = (<long long>end * size + offset) // n - (<long long>first * size + offset) // n
        for i in range(first, first + quota):
            j = i + below(sampler, end - i)
            mask[rows[j]] = 1
            rows[j] = rows[i]


cdef void draw_labels(Sampler sampler, uint64_t key) noexcept nogil:
    cdef int i, j, n = sampler.label_flags.shape[0]
    for i in range(n):
        sampler.label_flags[i], sampler.label_order[i] = 0, i
    for i in range(sampler.n_drawn_labels):
        if sampler.round_robin:
            sampler.label_flags[(key * sampler.n_drawn_labels + i) % n] = 1
        else:
            j = i + below(sampler, n - i)
            sampler.label_flags[sampler.label_order[j]] = 1
            sampler.label_order[j] = sampler.label_order[i]
    sampler.labels = &sampler.label_flags[0]
