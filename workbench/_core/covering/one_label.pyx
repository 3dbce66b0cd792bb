"""Grows, trims and values the rules of one label at a time, for the default separate-and-conquer learner.

A *body* is a tuple of numbers of conditions, and a set of *examples* is a bytes object with a bit for each.
"""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from hashlib import sha256

import numpy as np
from scipy import sparse

from workbench._core.features.coded cimport ABOVE, AT_MOST, EQUAL, CodedFeatures, Condition, Cover
from workbench._core.induction.growing cimport Grower
from workbench._core.induction.sampling cimport Sampler
from workbench._core.induction.search cimport Refinement, Search, beats, improves, noise
from workbench._core.induction.statistics cimport Statistics
from workbench._core.induction.sums cimport largest, next_reaching

from workbench._core.buffers import aligned_zeros
from workbench._core.features.coded import CONDITION
from workbench._core.induction.growing import REFINEMENT

cdef extern from "bits.h" nogil:
    ctypedef struct Tally:
        double positive, negative
        int n_positive, size

    void intersect(uint64_t* out, const uint64_t* a, const uint64_t* b, int n_words)
    int count_differences(const uint64_t* a, const uint64_t* b, int n_words)
    int list_members(int32_t* rows, const uint64_t* a, const uint64_t* without, int n_words)
    void count_covers(int32_t* counts, uint64_t* uncovered, const uint64_t* cover, int change, int n_words)
    Tally tally(const uint64_t* a, const uint64_t* b, const uint64_t* positives, const double* weights, int n_words)

cdef extern from "one_label.h" nogil:
    void rate_by_m_estimate(const float* sums, int n, const float* total, float m, float head_start,
                            float* inside, float* outside)
    void add_to_features(double* sums, const float* table, double sign, const int32_t* rows, int n,
                         const int64_t* starts, const int32_t* features)
    int pack_splits(float* packed, int32_t* features, const double* sums, int n, int size)

MEAN_GRADE = 4  # the most indicators per entry that a feature may be turned into
ENOUGH_EXAMPLES, ENOUGH_OF_EACH_CLASS = 8192, 1024  # to choose a condition
LONGEST_KEY = 256  # bytes; larger sets of examples are remembered by their digest
KNOWN_COVERS_BYTES = 2**27


cdef class LabelStatistics(Statistics):
    """Rates bodies for one fixed head by the m-estimate. It serves a grower, and no inducer."""

    cdef float[:, ::1] rows
    cdef float m, prior

    def __init__(self, weights):
        self.n_labels = self.n_threads = 1
        self.width = self.sum_width = self.max_sum_width = 4
        rows = aligned_zeros(len(weights), 4)
        rows[:, 1], rows[:, 3] = weights, 1
        self.rows = rows
        self.table = &self.rows[0, 0]

    cdef void swap_classes(self, const int32_t* rows, int n) noexcept nogil:
        cdef float* row
        cdef int i
        for i in range(n):
            row = &self.rows[rows[i], 0]
            row[0], row[1], row[2] = row[1], row[0], 1 - row[2]

    cdef void rate(self, const float* sums, int n, const float* total, float* inside, float* outside,
                   int thread) noexcept nogil:
        rate_by_m_estimate(sums, n, total, self.m, self.m * self.prior, inside, outside)

    cdef bint begin(self, Cover sample, const float* counts, const uint8_t* labels, float* total) noexcept nogil:
        return False

    cdef void find_head(self, const float* sum, float* head) noexcept nogil:
        head[0] = 1

    cdef bint retain(self, const float* head, Cover cover) noexcept nogil:
        return False


cdef tuple find_indicators(CodedFeatures features):
    """Return each indicator's feature and the code below its threshold, and the examples' indicators as CSR.

    A feature qualifies if it is never missing, and has two values or is mostly at its lowest and seldom high.
    """
    info = features.features.base
    sizes = np.where(info["is_column"], 0, info["n_items"])
    owners = np.repeat(np.arange(len(info)), sizes)
    rows, codes = np.asarray(features.entry_rows)[: len(owners)], np.asarray(features.entry_codes)[: len(owners)]
    is_graded = (info["default_code"] == 0) & (info["nominal"] == 0) & (
        np.bincount(owners, codes, len(info)) <= MEAN_GRADE * sizes)
    qualifies = (sizes > 0) & (is_graded | (info["n_codes"] == 2) & (info["default_code"] >= 0))
    qualifies[owners[codes == info["n_codes"][owners]]] = False
    widths = np.where(qualifies, info["n_codes"] - 1, 0)
    numbers, lowers = spread(widths)
    entries, grades = spread(np.maximum(codes, 1) * qualifies[owners])
    columns = (widths.cumsum() - widths).astype(np.int32)[owners][entries] + grades
    matrix = sparse.csr_array((np.ones(len(entries), dtype=bool), (rows[entries], columns)),
                              shape=(features.n_rows, len(numbers) + 1))
    return numbers, lowers, matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)


cdef tuple spread(counts):
    """Return each index as often as its count says, and beside it 0, 1, 2 and so on."""
    indices = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    return indices, (np.arange(len(indices)) - (counts.cumsum() - counts)[indices]).astype(np.int32)


cdef class Indicators:
    """The conditions that few examples satisfy, such as "has this word", stored by example.

    Their sums are carried from one cover to the next, at a cost that depends on the examples that change.
    """

    cdef CodedFeatures features
    cdef LabelStatistics statistics
    cdef int n, n_words
    cdef int32_t[::1] numbers, lowers, entries, splitting, rows
    cdef int64_t[::1] starts
    cdef double[:, ::1] sums, all_negative, of_all
    cdef uint64_t[::1] summed, everything
    cdef float[::1] packed, inside, outside

    def __init__(self, CodedFeatures features, LabelStatistics statistics, everything):
        self.features, self.statistics, self.everything = features, statistics, everything
        self.numbers, self.lowers, self.starts, self.entries = find_indicators(features)
        self.n, self.n_words, self.summed = len(self.numbers), len(everything), everything.copy()
        self.rows = np.arange(features.n_rows, dtype=np.int32)
        self.sums, self.all_negative, self.of_all = np.zeros((3, self.n, 4))
        self.packed, self.inside, self.outside = (aligned_zeros(size * self.n) for size in (4, 1, 1))
        self.splitting = np.empty(self.n, dtype=np.int32)
        self.add(self.all_negative, 1, &self.everything[0], NULL)

    cdef void add(self, double[:, ::1] sums, double sign, const uint64_t* examples,
                  const uint64_t* without) noexcept nogil:
        if self.n:
            add_to_features(&sums[0, 0], self.statistics.table, sign, &self.rows[0],
                            list_members(&self.rows[0], examples, without, self.n_words),
                            &self.starts[0], &self.entries[0])

    cdef void swap_classes(self, const uint64_t* examples) noexcept nogil:
        self.statistics.swap_classes(&self.rows[0], list_members(&self.rows[0], examples, NULL, self.n_words))

    cdef void change_label(self, const uint64_t* old_positives, const uint64_t* positives) noexcept nogil:
        """Update the statistics, and the sums in a way that does not depend on the labels before."""
        self.swap_classes(old_positives)
        if not self.n:
            self.swap_classes(positives)
            return
        memcpy(&self.of_all[0, 0], &self.all_negative[0, 0], 4 * self.n * sizeof(double))
        self.add(self.of_all, -1, positives, NULL)
        self.swap_classes(positives)
        self.add(self.of_all, 1, positives, NULL)
        self.start_from_all()

    cdef void start_from_all(self) noexcept nogil:
        memcpy(&self.sums[0, 0], &self.of_all[0, 0], 4 * self.n * sizeof(double))
        memcpy(&self.summed[0], &self.everything[0], 8 * self.n_words)

    cdef void sum_over(self, const uint64_t* cover, int size) noexcept nogil:
        """Start from the last cover, from nothing or from all examples, whichever is nearest."""
        cdef int changes = count_differences(cover, &self.summed[0], self.n_words)
        if size <= min(changes, self.features.n_rows - size):
            memset(&self.sums[0, 0], 0, 4 * self.n * sizeof(double))
            memset(&self.summed[0], 0, 8 * self.n_words)
        elif self.features.n_rows - size < changes:
            self.start_from_all()
        self.add(self.sums, 1, cover, &self.summed[0])
        self.add(self.sums, -1, &self.summed[0], cover)
        memcpy(&self.summed[0], cover, 8 * self.n_words)

    cdef void refine(self, const uint64_t* cover, const float* total, int min_coverage,
                     Refinement* best) noexcept nogil:
        """Let the conditions on these features challenge `best`."""
        cdef int i, side, coverage, size = <int>total[3]
        self.sum_over(cover, size)
        cdef int n = pack_splits(&self.packed[0], &self.splitting[0], &self.sums[0, 0], self.n, size)
        cdef float* inside = &self.inside[0]
        cdef float* outside = &self.outside[0]
        self.statistics.rate(&self.packed[0], n, total, inside, outside, 0)
        cdef float quality, contender = largest(inside, outside, n) if min_coverage == 1 else -INFINITY
        contender -= 2 * noise(contender)
        i = next_reaching(inside, outside, 0, n, contender)
        while i < n:
            for side in range(2):
                quality = outside[i] if side else inside[i]
                coverage = size - <int>self.packed[4 * i + 3] if side else <int>self.packed[4 * i + 3]
                if coverage >= min_coverage and beats(quality, coverage, best):
                    best[0] = self.refinement(self.splitting[i], side, quality, coverage)
            i = next_reaching(inside, outside, i + 1, n, contender)

    cdef Refinement refinement(self, int indicator, bint is_negated, float quality, int coverage) noexcept nogil:
        cdef int feature = self.numbers[indicator], lower = self.lowers[indicator]
        cdef int is_high = self.features.features[feature].default_code ^ (not is_negated)
        cdef Refinement made = Refinement(quality, coverage, feature, ABOVE if is_high else AT_MOST, lower, lower + 1)
        if self.features.features[feature].nominal:
            made.comparison, made.lower = EQUAL, is_high
        return made


cdef inline uint64_t* words(bytes examples):
    return <uint64_t*><char*>examples


cdef class LabelProblem:
    """The examples of one label after another; see `start`. One object serves one thread."""

    cdef CodedFeatures features
    cdef LabelStatistics statistics
    cdef Search search
    cdef Grower grower
    cdef Indicators indicators
    cdef int n_words, max_conditions
    cdef int32_t[::1] others  # the features that are no indicators
    cdef Refinement[::1] refinements
    cdef const double[::1] weights
    cdef const double* weights_unless_one
    cdef readonly bytes everything
    cdef bytes positives
    cdef double gain
    cdef public double cost
    cdef Condition[::1] conditions
    cdef dict numbers, best_conditions
    cdef dict known_covers  # of single conditions
    cdef set counted  # bodies; `n_covers` says how many of them cover each example, and `left` where none does
    cdef int32_t[::1] n_covers
    cdef bytes left
    cdef uint64_t[:, ::1] suffixes
    cdef uint64_t[:, ::1] samples  # a random half of the examples, half of that, and so on

    def __init__(self, CodedFeatures features, weights, *, int max_conditions, int min_coverage=1, int beam_width=1):
        self.features, self.weights = features, weights
        if (weights != 1).any():
            self.weights_unless_one = &self.weights[0]
        self.statistics = LabelStatistics(weights)
        self.search = Search(features, self.statistics, min_coverage)
        self.grower = Grower(self.search, Sampler(features, 1), max_conditions=max_conditions, beam_width=beam_width)
        self.n_words, self.max_conditions = (features.n_rows + 63) // 64, self.grower.max_conditions
        self.everything, self.positives = self.packed(np.ones(features.n_rows, dtype=bool)), bytes(8 * self.n_words)
        self.indicators = Indicators(features, self.statistics, np.frombuffer(self.everything, np.uint64).copy())
        self.others = np.setdiff1d(features.splittable, self.indicators.numbers)
        self.refinements = np.empty(len(self.others), dtype=REFINEMENT)
        self.conditions = np.empty(256, dtype=CONDITION)
        self.suffixes = np.empty((self.max_conditions + 2, self.n_words), dtype=np.uint64)
        halves = np.random.PCG64(0).random_raw((int(features.n_rows // ENOUGH_EXAMPLES).bit_length(), self.n_words))
        self.samples = np.bitwise_and.accumulate(halves)

    def start(self, is_positive, *, double gain, double cost):
        """Turn to a new label, for which a body is worth `gain * p - n - cost * length`."""
        cdef bytes positives = self.packed(is_positive)
        self.indicators.change_label(words(self.positives), words(positives))
        self.positives, self.gain, self.cost = positives, gain, cost
        self.numbers, self.best_conditions, self.known_covers, self.counted = {}, {}, {}, set()
        self.n_covers, self.left = np.zeros(self.features.n_rows, dtype=np.int32), self.copy(self.everything)

    def interrupt(self):
        """Make growing find nothing from now on."""
        self.search.interrupted = True

    @property
    def interrupted(self):
        return self.search.interrupted

    def spell_out(self, tuple body):
        """Return a body as an array of `CONDITION`."""
        return self.conditions.base[list(body)]

    def uncovered(self, bodies):
        """Return the examples that none of these bodies covers."""
        cdef set now = set(bodies)
        for body in now ^ self.counted:  # from one call to the next, few bodies change
            self.recount(body, 1 if body in now else -1)
        self.counted = now
        return self.copy(self.left)

    def count(self, tuple body, bytes examples):
        """Return the weight of the positive and of the negative ones among these examples that a body covers."""
        cdef uint64_t* cover = &self.suffixes[0, 0]
        self.narrow(cover, words(examples), body)
        cdef Tally sum = self.tally(cover, cover)
        return sum.positive, sum.negative

    def value(self, tuple body, bytes examples):
        """Return what a body is worth on these examples."""
        cdef uint64_t* cover = &self.suffixes[0, 0]
        self.narrow(cover, words(examples), body)
        return self.worth(cover, cover, len(body))

    def grow(self, tuple body, bytes examples, double m):
        """Add the best condition for as long as that improves the m-estimate on these examples."""
        cdef Tally sum = self.tally(words(examples), words(examples))
        if not sum.n_positive:
            return body
        self.statistics.m, self.statistics.prior = m, sum.positive / (sum.positive + sum.negative)
        if self.grower.beam_width > 1 and not body:
            return self.search_beams(examples)
        cdef bytes cover = self.copy(examples)
        self.narrow(words(cover), words(examples), body)
        while len(body) < self.max_conditions:
            # Regrowing meets the same examples again and again.
            key = cover if len(cover) <= LONGEST_KEY else sha256(cover).digest(), m, self.statistics.prior
            if (number := self.best_conditions.get(key)) is None:
                number = self.best_conditions[key] = self.best_condition_in_sample(cover, m)
            if number < 0:
                break
            body, cover = (*body, number), self.copy(cover)
            intersect(words(cover), words(cover), self.satisfying(number), self.n_words)
        return body

    def trim(self, tuple body, bytes examples):
        """Delete conditions greedily down to one. Return the best value, and the shortest body that has it."""
        cdef list rest = list(body)
        cdef double value, best_value = self.value(body, examples)
        while len(rest) > 1:
            value = self.delete_one(rest, words(examples))
            if value >= best_value:
                best_value, body = value, tuple(rest)
        return best_value, body

    cdef void recount(self, tuple body, int change):
        cdef uint64_t* cover = &self.suffixes[0, 0]
        self.narrow(cover, words(self.everything), body)
        count_covers(&self.n_covers[0], words(self.left), cover, change, self.n_words)

    cdef double delete_one(self, list body, const uint64_t* examples):
        cdef int i, weakest = 0, n = len(body)
        cdef uint64_t* prefix = &self.suffixes[n + 1, 0]
        cdef double value, best_value = -INFINITY
        memcpy(prefix, examples, 8 * self.n_words)
        memcpy(&self.suffixes[n, 0], examples, 8 * self.n_words)
        for i in range(n - 1, 0, -1):
            intersect(&self.suffixes[i, 0], &self.suffixes[i + 1, 0], self.satisfying(body[i]), self.n_words)
        for i in range(n):
            value = self.worth(prefix, &self.suffixes[i + 1, 0], n - 1)
            if value >= best_value:
                best_value, weakest = value, i
            intersect(prefix, prefix, self.satisfying(body[i]), self.n_words)
        del body[weakest]
        return best_value

    cdef int best_condition_in_sample(self, bytes cover, double m) except -2:
        """Halve the examples for as long as both classes stay large enough to tell the same story."""
        cdef Tally sum = self.tally(words(cover), words(cover))
        cdef int rarer = min(sum.n_positive, sum.size - sum.n_positive)
        excess = min(sum.size // ENOUGH_EXAMPLES, rarer // ENOUGH_OF_EACH_CLASS)
        cdef int halvings = (excess // 2).bit_length() if self.search.min_coverage == 1 else 0
        if halvings:
            cover = self.copy(cover)
            intersect(words(cover), words(cover), &self.samples[halvings - 1, 0], self.n_words)
            sum = self.tally(words(cover), words(cover))
        self.statistics.m = m / (1 << halvings)
        return self.best_condition(words(cover), sum)

    cdef int best_condition(self, const uint64_t* cover, Tally sum) except -2:
        """Return the number of the condition that improves the m-estimate most, or -1."""
        cdef float[4] total = [sum.positive, sum.negative, sum.n_positive, sum.size]
        cdef Refinement best = Refinement(-INFINITY, 0, 0, 0, 0, 0)
        cdef int i, n_others = self.others.shape[0]
        if sum.n_positive == 0 or sum.n_positive == sum.size or self.search.interrupted:
            return -1
        with nogil:
            if n_others:
                self.unpack(cover, self.grower.cover)
                self.search.refine(self.grower.cover, total, &self.others[0], n_others, &self.refinements[0])
            for i in range(n_others):
                if beats(self.refinements[i].quality, self.refinements[i].coverage, &best):
                    best = self.refinements[i]
            if self.indicators.n:
                self.indicators.refine(cover, total, self.search.min_coverage, &best)
        if not improves(best.quality, self.search.quality(total)):
            return -1
        return self.number_of(self.features.condition(best.feature, best.comparison, best.lower, best.upper))

    cdef tuple search_beams(self, bytes examples):
        cdef bint is_found
        self.unpack(words(examples), self.grower.sampler.sample)
        with nogil:
            is_found = self.grower.grow()
        return tuple([self.number_of(self.grower.body[i]) for i in range(self.grower.n_conditions * is_found)])

    cdef int number_of(self, Condition condition) except -2:
        cdef int n_before = len(self.numbers)
        cdef int number = self.numbers.setdefault((condition.feature, condition.comparison, condition.code), n_before)
        if number == self.conditions.shape[0]:
            self.conditions = np.resize(self.conditions.base, 2 * number)
        if number == n_before:
            self.conditions[number] = condition
        return number

    cdef const uint64_t* satisfying(self, number) except NULL:
        """Return the examples that satisfy a condition. They are valid until the next call."""
        cdef bytes cover = self.known_covers.get(number)
        if cover is None:
            if len(self.known_covers) * len(self.everything) > KNOWN_COVERS_BYTES:
                self.known_covers.clear()
            self.grower.cover.become(&self.conditions[<int>number])
            cover = self.known_covers[number] = self.packed(self.grower.cover.mask.base[: self.features.n_rows])
        return words(cover)

    cdef void narrow(self, uint64_t* out, const uint64_t* examples, tuple body):
        memcpy(out, examples, 8 * self.n_words)
        for number in body:
            intersect(out, out, self.satisfying(number), self.n_words)

    cdef Tally tally(self, const uint64_t* a, const uint64_t* b):
        return tally(a, b, words(self.positives), self.weights_unless_one, self.n_words)

    cdef double worth(self, const uint64_t* a, const uint64_t* b, int length):
        cdef Tally sum = self.tally(a, b)
        return self.gain * sum.positive - sum.negative - self.cost * length

    cdef bytes copy(self, bytes examples):
        return PyBytes_FromStringAndSize(examples, len(examples))

    cdef bytes packed(self, flags):
        return np.packbits(flags, bitorder="little").tobytes().ljust(8 * self.n_words, b"\0")

    cdef void unpack(self, const uint64_t* examples, Cover cover) noexcept nogil:
        cdef int i
        cover.size = list_members(&cover.listing[0], examples, NULL, self.n_words)
        cover.is_listed, cover.n_removed = True, -1
        memset(&cover.mask[0], 0, self.features.n_rows)
        for i in range(cover.size):
            cover.mask[cover.listing[i]] = 1
