"""The label-space statistics of multi-label covering: confusion matrices under label weights (section 5.1)."""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport NAN, isnan, pow
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np

from workbench._core.features.coded cimport CodedFeatures, Cover
from workbench._core.induction.statistics cimport Statistics

from workbench._core.buffers import aligned_zeros
from workbench._core.covering.selection import HEURISTIC_NAMES, heuristic_values

cdef extern from "head_search.h" nogil:
    enum: EXAMPLE_BASED, RETAINED, CHUNK
    ctypedef struct Heuristic:
        pass
    const Heuristic* HEURISTICS

    ctypedef struct Evaluation:
        const Heuristic* heuristic
        double parameter
        bint is_independent, counts_relevance
        int averaging, n_labels, n_predictions, counts_stride
        const float* all
        const double* of_counts
        const uint64_t* patterns
        int n_patterns, patterns_at, n_words

    ctypedef struct HeadSearch:
        Evaluation evaluation
        int method, n_choices, fresh_at, needs_fresh, needs_majority, n_retained, interrupted
        const double* lifts
        const double* top_lifts
        const int32_t* retained

    ctypedef struct Scratch:
        double* cells
        double* singles
        double* ranking
        int32_t* choices
        int32_t* path
        int32_t* best
        uint64_t* bits
        int n_best
        double* log
        size_t n_logged

    double find_best_head(const HeadSearch*, Scratch*, const float* sum)
    void rate_bodies(const HeadSearch*, Scratch*, const float* sums, size_t width, int n, const float* total,
                     float* out)

# In the order of the headers' enums.
AVERAGINGS = ("micro", "label-based", "example-based", "macro")
SEARCHES = ("single", "decomposable", "relaxed", "anti-monotonic", "exhaustive")
MAX_PATTERN_CELLS = 2**29

cdef enum:
    UNSET = 2  # the code of a label that no rule has predicted, which is missing to a condition
    SPACING = 4  # between the threads' scratch structs, so that they share no cache line


cdef inline int padded(int width) noexcept nogil:
    return 4 if width <= 4 else (width + 7) & -8


cdef class CoveringStatistics(Statistics):
    """Rates deterministic heads by a heuristic, on the labels that earlier rules have left open.

    Heads call labels relevant, or with `either` also irrelevant, after those in `flipped` have been inverted.
    A covered label's weight is multiplied by `decay`; an example with `drop_at` covered labels has none left.
    With `label_features`, predictions are written to the last features of that matrix, for conditions to test.
    """

    cdef HeadSearch heads
    cdef Scratch* scratches
    cdef int method, n_rows, drop_at
    cdef bint either, counts_fresh
    cdef double decay, tolerated
    cdef const double[::1] weights, training_weights
    cdef const uint8_t[:, ::1] relevant
    cdef const uint8_t[::1] flipped, defaults
    cdef int32_t[:, ::1] times_covered
    cdef int32_t[::1] n_covered, labels, retained, pattern_of  # `labels` are those in the table now
    cdef uint8_t[:, ::1] predicted  # a row per label
    cdef const float* counts
    cdef const int32_t* sample_rows
    cdef int sample_size
    cdef float[::1] rows, all, one_sum
    cdef double[::1] lifts, top_lifts, of_counts, long_sum
    cdef uint64_t[:, ::1] patterns
    cdef list memory

    def __init__(self, Y, weights, *, str heuristic, double parameter, str averaging, bint independent,
                 bint counts_relevance, str search, lifts, bint either, flipped, defaults, bint needs_fresh=True,
                 bint needs_majority=False, double decay=0, drop_at=None, double stop_at=0, training=True,
                 CodedFeatures label_features=None, int n_threads=1):
        self.n_rows, self.n_labels, self.n_threads = len(Y), Y.shape[1], n_threads
        self.flipped, self.defaults = np.array(flipped, dtype=np.uint8), np.array(defaults, dtype=np.uint8)
        self.relevant = np.ascontiguousarray(Y != flipped).view(np.uint8)
        self.weights, self.training_weights = np.array(weights, dtype=float), np.where(training, weights, 0.0)
        self.either, self.decay, self.drop_at = either, decay, drop_at or self.n_labels + 1
        self.times_covered, self.n_covered = np.zeros(Y.shape, dtype=np.int32), np.zeros(len(Y), dtype=np.int32)
        self.predicted = (np.full(Y.shape[::-1], UNSET, dtype=np.uint8) if label_features is None
                          else np.asarray(label_features.cells)[-Y.size:].reshape(Y.shape[::-1]))
        self.tolerated = stop_at * self.uncovered_mistakes()
        # Only whole weights add up so exactly that they tell whether a prediction is ever right.
        self.counts_fresh = decay > 0 or (weights % 1).any() or weights.max() * len(weights) > 2**24
        self.method, self.heads.needs_fresh, self.heads.needs_majority = (
            SEARCHES.index(search), needs_fresh, needs_majority)
        self.lifts = np.append(1.0, lifts)
        self.top_lifts = np.append(np.maximum.accumulate(lifts[::-1])[::-1], 0.0)
        self.heads.lifts, self.heads.top_lifts = &self.lifts[0], &self.top_lifts[0]
        self.choose_evaluation(heuristic, parameter, averaging, independent, counts_relevance)
        self.allocate()

    cdef choose_evaluation(self, heuristic, parameter, averaging, independent, counts_relevance):
        cdef Evaluation* e = &self.heads.evaluation
        e.heuristic, e.parameter = &HEURISTICS[<int>HEURISTIC_NAMES.index(heuristic)], parameter
        e.averaging, e.is_independent, e.counts_relevance = AVERAGINGS.index(averaging), independent, counts_relevance
        e.counts_stride = self.n_labels + 1 if e.averaging == EXAMPLE_BASED else 2
        first, second = np.indices((e.counts_stride, e.counts_stride)).reshape(2, -1)
        self.of_counts = np.column_stack([heuristic_values(heuristic, parameter, first, second, 0, 0),
                                          heuristic_values(heuristic, parameter, 0, 0, first, second)]).ravel()
        e.of_counts = &self.of_counts[0]

    cdef allocate(self):
        n, most_patterns = self.n_labels, 0
        if self.heads.evaluation.averaging == EXAMPLE_BASED:
            most_patterns = min(self.n_rows, int(3) ** min(n, 16))
            if most_patterns * self.n_rows > MAX_PATTERN_CELLS:
                raise ValueError(f"Example-based averaging over {n} labels takes at most "
                                 f"{max(MAX_PATTERN_CELLS // most_patterns, int(MAX_PATTERN_CELLS**0.5)):,} "
                                 f"examples, but there are {self.n_rows:,}. Choose another averaging.")
        self.max_sum_width = padded((4 if self.counts_fresh else 2) * n + most_patterns + 1)
        self.rows = aligned_zeros(self.n_rows * <size_t>self.max_sum_width)
        self.all, self.one_sum = aligned_zeros(self.max_sum_width), aligned_zeros(self.max_sum_width)
        self.long_sum, self.pattern_of = np.empty(self.max_sum_width), np.zeros(self.n_rows, dtype=np.int32)
        self.labels, self.retained = np.empty((2, n), dtype=np.int32)
        self.table, self.heads.evaluation.all, self.heads.retained = &self.rows[0], &self.all[0], &self.retained[0]
        self.scratches, self.memory = <Scratch*>PyMem_Calloc(SPACING * self.n_threads, sizeof(Scratch)), []
        if not self.scratches:
            raise MemoryError
        cdef Scratch* t
        cdef int size = max(<int>CHUNK, 2 * self.n_labels)
        for thread in range(self.n_threads):
            t = &self.scratches[SPACING * <int>thread]
            t.cells, t.singles, t.ranking = self.reserve(4 * size), self.reserve(size), self.reserve(size)
            t.choices, t.path = <int32_t*>self.reserve(size), <int32_t*>self.reserve(size)
            t.best, t.bits = <int32_t*>self.reserve(size), <uint64_t*>self.reserve(size)

    cdef double* reserve(self, size_t n) except NULL:
        cdef double[::1] block = np.zeros(n)
        self.memory.append(block)
        return &block[0]

    def __dealloc__(self):
        PyMem_Free(self.scratches)

    def interrupt(self):
        """End the search for heads, which can be long even for one body."""
        self.heads.interrupted = True

    def loss(self, Cover examples):
        """Return the Hamming loss of the list so far."""
        rows, predicted = examples.members(), np.asarray(self.predicted).T
        predictions = np.where(predicted[rows] == UNSET, self.defaults, predicted[rows])
        truth = np.asarray(self.relevant)[rows] ^ np.asarray(self.flipped)
        return float(np.average((predictions != truth).mean(axis=1), weights=np.asarray(self.weights)[rows]))

    def trace(self, covered, is_open, size_t most_heads):
        """Search the heads of one body, given which labels are open. Return those that were rated, with
        their plain and lifted quality, and the best one. A head is a tuple of (label, value)."""
        self.times_covered = np.ascontiguousarray(~is_open, dtype=np.int32)
        cdef int32_t[::1] rows = np.append(np.flatnonzero(covered), np.arange(self.n_rows)).astype(np.int32)
        cdef double[::1] log = np.empty(most_heads * (self.n_labels + 3))
        cdef int i, size, at = 0, n_covered = len(rows) - self.n_rows
        self.counts, self.sample_rows, self.sample_size = NULL, &rows[n_covered], self.n_rows
        self.lay_out(NULL)
        self.add_up(&self.one_sum[0], &rows[0], n_covered)
        self.scratches.log, self.scratches.n_logged = &log[0], 0
        find_best_head(&self.heads, self.scratches, &self.one_sum[0])
        self.scratches.log, rated = NULL, {}
        while at < self.scratches.n_logged:
            size = <int>log[at]
            rated[self.spell_out(log.base[at + 1 : at + 1 + size])] = log[at + size + 1], log[at + size + 2]
            at += size + 3
        return rated, self.spell_out([self.scratches.best[i] for i in range(self.scratches.n_best)])

    cdef tuple spell_out(self, predictions):
        is_negative, labels = np.divmod(np.array(predictions, dtype=int), self.n_labels)
        values = (is_negative == np.asarray(self.flipped)[labels]).astype(int)
        return tuple(sorted(zip(labels.tolist(), values.tolist())))

    cdef void lay_out(self, const float* head) noexcept nogil:
        """Fill the table and sum the sample: for any head (NULL), or with just the labels that this one needs."""
        cdef Evaluation* e = &self.heads.evaluation
        cdef int k, row, n = 0, n_retained = 0
        for k in range(self.n_labels):
            self.labels[n] = k
            if head == NULL or e.is_independent or not isnan(head[k]):
                n += 1
        for k in range(n if head else 0):
            if not isnan(head[self.labels[k]]):
                self.retained[n_retained] = k + n * (head[self.labels[k]] == self.flipped[self.labels[k]])
                n_retained += 1
        self.heads.method, self.heads.n_retained = RETAINED if head else self.method, n_retained
        self.heads.n_choices, self.heads.fresh_at = n << self.either, 2 * n * self.counts_fresh
        e.n_labels, e.n_predictions = n, n << (self.either | e.is_independent)
        e.patterns_at = self.heads.fresh_at + 2 * n
        if e.averaging == EXAMPLE_BASED:
            with gil:
                self.find_patterns()
        self.width = self.sum_width = padded(e.patterns_at + e.n_patterns + 1)
        for row in range(self.n_rows):
            self.fill_row(row)
        self.add_up(&self.all[0], self.sample_rows, self.sample_size)

    cdef void find_patterns(self) noexcept:
        cdef Evaluation* e = &self.heads.evaluation
        labels = np.asarray(self.labels)[: e.n_labels]
        e.n_words = (e.n_labels + 63) // 64
        flags = np.zeros((self.n_rows, 2, 64 * e.n_words), dtype=bool)
        flags[:, 0, : e.n_labels] = is_open = np.asarray(self.times_covered)[:, labels] == 0
        flags[:, 1, : e.n_labels] = is_open & np.asarray(self.relevant)[:, labels]
        packed = np.packbits(flags.reshape(self.n_rows, -1), axis=1, bitorder="little")
        distinct, numbers = np.unique(packed.view(f"V{16 * e.n_words}").ravel(), return_inverse=True)
        self.patterns, self.pattern_of = distinct.view(np.uint64).reshape(len(distinct), -1), numbers.astype(np.int32)
        e.patterns, e.n_patterns = &self.patterns[0, 0], len(distinct)

    cdef void fill_row(self, int row) noexcept nogil:
        cdef float* out = &self.rows[row * <size_t>self.width]
        cdef int k, times, column, n = self.heads.evaluation.n_labels
        cdef float weight = self.weights[row] * (self.counts[row] if self.counts else 1)
        memset(out, 0, self.width * sizeof(float))
        out[self.width - 1] = 1
        if self.n_covered[row] >= self.drop_at:
            return
        for k in range(n):
            times, column = self.times_covered[row, self.labels[k]], k + n * (1 - self.relevant[row, self.labels[k]])
            if times == 0:
                out[self.heads.fresh_at + column] = 1
                out[column] = weight
            elif self.decay:
                out[column] = weight * pow(self.decay, times)
        if self.heads.evaluation.n_patterns:
            out[self.heads.evaluation.patterns_at + self.pattern_of[row]] = weight

    cdef void add_up(self, float* out, const int32_t* rows, int n) noexcept nogil:
        cdef double* sum = &self.long_sum[0]
        cdef const float* row
        cdef int i, j, width = self.width
        memset(sum, 0, width * sizeof(double))
        for i in range(n):
            row = self.table + rows[i] * <size_t>width
            for j in range(width):
                sum[j] += row[j]
        for j in range(width):
            out[j] = sum[j]

    cdef void rate(self, const float* sums, int n, const float* total, float* inside, float* outside,
                   int thread) noexcept nogil:
        rate_bodies(&self.heads, &self.scratches[SPACING * thread], sums, self.width, n, NULL, inside)
        rate_bodies(&self.heads, &self.scratches[SPACING * thread], sums, self.width, n, total, outside)

    cdef bint begin(self, Cover sample, const float* counts, const uint8_t* labels, float* total) noexcept nogil:
        self.counts, self.sample_rows, self.sample_size = counts, sample.rows(), sample.size
        self.lay_out(NULL)
        memcpy(total, &self.all[0], self.width * sizeof(float))
        return True

    cdef void find_head(self, const float* sum, float* head) noexcept nogil:
        cdef int i, label
        find_best_head(&self.heads, self.scratches, sum)
        for label in range(self.n_labels):
            head[label] = NAN
        for i in range(self.scratches.n_best):
            label = self.scratches.best[i] % self.n_labels
            head[label] = (self.scratches.best[i] < self.n_labels) != self.flipped[label]

    cdef bint retain(self, const float* head, Cover cover) noexcept nogil:
        cdef int label
        for label in range(self.n_labels):
            if not isnan(head[label]):  # an interrupted search finds no head
                self.lay_out(head)
                return True
        return False

    cdef void finish_head(self, float* head, Cover cover, const float* counts) noexcept nogil:
        pass

    cdef double rate_head(self, const float* head, Cover cover, Cover examples) noexcept nogil:
        self.counts, self.sample_rows, self.sample_size = NULL, examples.rows(), examples.size
        self.retain(head, cover)
        self.add_up(&self.one_sum[0], cover.rows(), cover.size)
        return find_best_head(&self.heads, self.scratches, &self.one_sum[0])

    cdef void apply(self, float* head, Cover cover, int position, bint is_new) noexcept nogil:
        self.count_cover(head, cover, 1)

    cdef void withdraw(self, const float* head, Cover cover, int position) noexcept nogil:
        self.count_cover(head, cover, -1)

    cdef void count_cover(self, const float* head, Cover cover, int step) noexcept nogil:
        """Algorithm 2, or its reverse."""
        cdef const int32_t* rows = cover.rows()
        cdef int i, label, row
        for label in range(self.n_labels):
            for i in range(0 if isnan(head[label]) else cover.size):
                row = rows[i]
                self.times_covered[row, label] += step
                if self.times_covered[row, label] == (step > 0):  # the first rule comes, or the last one goes
                    self.n_covered[row] += step
                    self.predicted[label, row] = <uint8_t>head[label] if step > 0 else <uint8_t>UNSET

    cdef bint is_exhausted(self) noexcept nogil:
        return self.uncovered_mistakes() <= self.tolerated

    cdef double uncovered_mistakes(self) noexcept nogil:
        """(5.1): the weight of the open labels that the default rule gets wrong."""
        cdef double total = 0
        cdef int row, k, n
        for row in range(self.n_rows):
            n = 0
            for k in range(self.n_labels if self.n_covered[row] < self.drop_at else 0):
                n += (self.times_covered[row, k] == 0) & (self.relevant[row, k] ^ self.flipped[k] ^ self.defaults[k])
            total += n * self.training_weights[row]
        return total
