"""The label-space statistics of multi-label covering: confusion matrices under label weights (section 5.1)."""

from libc.math cimport INFINITY, NAN, ceil, isnan, pow
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np

from workbench._core.covering.head_quality cimport EXAMPLE_BASED, Evaluation
from workbench._core.covering.head_search cimport HeadSearch, Scratch
from workbench._core.features.coded cimport CodedFeatures, Cover
from workbench._core.induction.statistics cimport ModelStatistics, Scope
from workbench._core.induction.sums cimport Sum, SumLayout

from workbench._core.buffers import aligned_zeros

MAX_PATTERN_CELLS = 2**29

cdef enum:
    UNSET = 2  # the code of a label that no rule has predicted, which is missing to a condition
    MISSING = 2  # in `truth`
    MOST_SUPPORT = 1 << 30

cdef double UNFINISHED_SHARE = 0.01  # of the examples that a stopping rule covers


cdef inline int padded(int width) noexcept nogil:
    return 4 if width <= 4 else (width + 7) & -8


cdef class CoveringStatistics(ModelStatistics):
    """Rates deterministic heads by a heuristic, on the labels that earlier rules have left open.

    `head_options` go to the `HeadSearch`, which sees the labels in `flipped` inverted. A missing label
    has no weight: rules predict it, and conditions may test that prediction, but it is never right or wrong.
    A covered label's weight is multiplied by `decay`; an example with `drop_at` covered labels has none left.
    With `label_features`, predictions are written to the last features of that matrix, for conditions to test.

    The other arguments give the published runs. `removes_examples` is their loop, in which `stop_at` is a share
    of the examples, and `stopping_rules` a variant of it. `counts_set` is their counting: a label that is set still
    counts, unless the body covers the example and the head has none of its open labels. `published_search` breaks
    ties by true positives, and rates a retained head without its lift.
    """

    cdef HeadSearch heads
    cdef int n_rows, drop_at
    cdef bint counts_fresh, counts_set, removes_examples, stopping_rules, published_search
    cdef double decay, tolerated, support_per_weight
    cdef double lifted_quality  # of the rule when its head was retained, which later conditions must beat
    cdef readonly list stops  # whether each rule is a stopping rule
    cdef readonly uint8_t[::1] has_left  # the examples that are gone for every label
    cdef uint8_t[::1] was_changed  # those of which the last rule has set a label
    cdef const double[::1] weights, training_weights
    cdef const uint8_t[:, ::1] truth  # 0 or 1 after flipping, or MISSING
    cdef const uint8_t[::1] flipped, defaults
    cdef int32_t[:, ::1] times_covered  # per example and label
    cdef int32_t[::1] n_covered  # the labels of each example that some rule covers
    cdef uint8_t[:, ::1] predicted  # a row per label
    # The table, whose columns `head_quality.pxd` describes, and the sample that it was filled for.
    cdef float[::1] rows, all, one_sum
    cdef double[::1] long_sum
    cdef int32_t[::1] labels, retained, pattern_of
    cdef uint64_t[:, ::1] patterns
    cdef const float* counts
    cdef const int32_t* sample_rows
    cdef int sample_size

    def __init__(self, Y, weights, *, flipped, defaults, double decay=0, drop_at=None, double stop_at=0,
                 training=True, CodedFeatures label_features=None, int n_threads=1,
                 bint removes_examples=False, bint stopping_rules=False, bint counts_set=False,
                 bint published_search=False, **head_options):
        super().__init__(Y.shape[1], n_threads)
        self.n_rows = len(Y)
        self.heads = HeadSearch(self.n_labels, n_threads, vetoes=published_search, **head_options)
        self.flipped, self.defaults = np.array(flipped, dtype=np.uint8), np.array(defaults, dtype=np.uint8)
        self.truth = np.ascontiguousarray(np.where(np.isnan(Y), np.uint8(MISSING), Y != flipped))
        self.weights, self.training_weights = np.array(weights, dtype=float), np.where(training, weights, 0.0)
        self.decay, self.drop_at = decay, drop_at or self.n_labels + 1
        self.times_covered, self.n_covered = np.zeros(Y.shape, dtype=np.int32), np.zeros(len(Y), dtype=np.int32)
        self.predicted = (np.full(Y.shape[::-1], UNSET, dtype=np.uint8) if label_features is None
                          else np.asarray(label_features.cells)[-Y.size:].reshape(Y.shape[::-1]))
        self.removes_examples, self.stopping_rules, self.counts_set = removes_examples, stopping_rules, counts_set
        self.published_search = self.has_support = published_search
        self.support_per_weight = MOST_SUPPORT / (self.n_labels * weights.max() * self.n_rows)
        self.stops, self.lifted_quality = [], -INFINITY
        self.has_left, self.was_changed = np.zeros((2, self.n_rows), dtype=np.uint8)
        self.tolerated = stop_at * self.left_to_learn()
        # Only whole weights add up so exactly that they tell whether a prediction is ever right.
        self.counts_fresh = decay > 0 or (weights % 1).any() or weights.max() * len(weights) > 2**24
        self.allocate()

    cdef allocate(self):
        n, most_patterns = self.n_labels, 0
        if self.heads.evaluation.averaging == EXAMPLE_BASED:
            most_patterns = min(self.n_rows, int(5 if self.counts_set else 3) ** min(n, 16))
            if most_patterns * self.n_rows > MAX_PATTERN_CELLS:
                raise ValueError(f"Example-based averaging over {n} labels takes at most "
                                 f"{max(MAX_PATTERN_CELLS // most_patterns, int(MAX_PATTERN_CELLS**0.5)):,} "
                                 f"examples, but there are {self.n_rows:,}. Choose another averaging.")
        self.max_sum_width = padded(2 * n * (1 + self.counts_fresh + self.counts_set) + most_patterns + 1)
        self.rows = aligned_zeros(self.n_rows * <size_t>self.max_sum_width)
        self.all, self.one_sum = aligned_zeros(self.max_sum_width), aligned_zeros(self.max_sum_width)
        self.long_sum, self.pattern_of = np.empty(self.max_sum_width), np.zeros(self.n_rows, dtype=np.int32)
        self.labels, self.retained = np.empty((2, n), dtype=np.int32)
        self.table, self.heads.evaluation.all = &self.rows[0], &self.all[0]

    def interrupt(self):
        """End the search for heads, which can be long even for one body."""
        self.heads.interrupted = True

    def loss(self, Cover examples):
        """Return the Hamming loss of the list so far, over the known labels."""
        rows, predicted = examples.members(), np.asarray(self.predicted).T
        predictions = np.where(predicted[rows] == UNSET, self.defaults, predicted[rows])
        truth, weights = np.asarray(self.truth)[rows], np.asarray(self.weights)[rows]
        is_wrong = truth == 1 - (predictions ^ np.asarray(self.flipped))
        wrong, known = [np.average(flags.mean(axis=1), weights=weights) for flags in (is_wrong, truth != MISSING)]
        return float(wrong / known) if known else 0.0

    def trace(self, covered, is_open):
        """Search the heads of one body, given which labels are open. Return those that were rated, with
        their plain and lifted quality, and the best one. A head is a tuple of (label, value)."""
        self.times_covered = np.ascontiguousarray(~is_open, dtype=np.int32)
        cdef int32_t[::1] rows = np.append(np.flatnonzero(covered), np.arange(self.n_rows)).astype(np.int32)
        cdef int n_covered = len(rows) - self.n_rows
        cdef const Scratch* found = self.heads.scratches
        self.counts, self.sample_rows, self.sample_size = NULL, &rows[n_covered], self.n_rows
        self.lay_out(NULL)
        self.add_up(&self.one_sum[0], &rows[0], n_covered)
        self.heads.rated = {}
        self.heads.find_best(&self.one_sum[0])
        rated, self.heads.rated = self.heads.rated, None
        return ({self.spell_out(head): qualities for head, qualities in rated.items()},
                self.spell_out([found.best[i] for i in range(found.n_best)]))

    cdef tuple spell_out(self, predictions):
        is_negative, labels = np.divmod(np.array(predictions, dtype=int), self.n_labels)
        values = (is_negative == np.asarray(self.flipped)[labels]).astype(int)
        return tuple(sorted(zip(labels.tolist(), values.tolist())))

    cdef void lay_out(self, const float* head) noexcept nogil:
        """Fill the table and sum the sample: for any head (NULL), or with just the labels that this one needs."""
        cdef Evaluation* e = &self.heads.evaluation
        cdef int row, n_labels = self.choose_labels(head)
        self.heads.focus(n_labels, &self.retained[0], self.list_predictions(head, n_labels) if head else 0)
        e.fresh_at = 2 * n_labels if self.counts_fresh else 0
        e.counted_at = e.fresh_at + 2 * n_labels if self.counts_set else 0
        e.patterns_at = max(e.fresh_at, e.counted_at) + 2 * n_labels
        if head == NULL:
            self.lifted_quality = -INFINITY
        if e.averaging == EXAMPLE_BASED:
            with gil:
                self.find_patterns()
        self.width = padded(e.patterns_at + e.n_patterns + 1)
        for row in range(self.n_rows):
            self.fill_row(row)
        self.add_up(&self.all[0], self.sample_rows, self.sample_size)

    cdef int choose_labels(self, const float* head) noexcept nogil:
        """List in `labels` those on which the head's quality depends, and return their number."""
        cdef int label, n = 0
        for label in range(self.n_labels):
            if head == NULL or self.heads.evaluation.is_independent or not isnan(head[label]):
                self.labels[n] = label
                n += 1
        return n

    cdef int list_predictions(self, const float* head, int n_labels) noexcept nogil:
        """List in `retained` what the head predicts of the first n `labels`, and return its size."""
        cdef int k, label, size = 0
        for k in range(n_labels):
            label = self.labels[k]
            if not isnan(head[label]):
                self.retained[size] = k if head[label] != self.flipped[label] else n_labels + k
                size += 1
        return size

    cdef void find_patterns(self) noexcept:
        """Number the distinct triples of counted, relevant and open labels, as bits, and tell each example's."""
        cdef Evaluation* e = &self.heads.evaluation
        labels = np.asarray(self.labels)[: e.n_labels]
        e.n_words = (e.n_labels + 63) // 64
        flags = np.zeros((self.n_rows, 3, 64 * e.n_words), dtype=bool)
        truth = np.asarray(self.truth)[:, labels]
        is_known = (truth != MISSING) & (np.asarray(self.has_left)[:, None] == 0)
        flags[:, 2, : e.n_labels] = is_open = is_known & (np.asarray(self.times_covered)[:, labels] == 0)
        flags[:, 0, : e.n_labels] = is_counted = is_known if self.counts_set else is_open
        flags[:, 1, : e.n_labels] = is_counted & (truth == 1)
        packed = np.packbits(flags.reshape(self.n_rows, -1), axis=1, bitorder="little")
        distinct, numbers = np.unique(packed.view(f"V{24 * e.n_words}").ravel(), return_inverse=True)
        self.patterns, self.pattern_of = distinct.view(np.uint64).reshape(len(distinct), -1), numbers.astype(np.int32)
        e.patterns, e.n_patterns = &self.patterns[0, 0], len(distinct)

    cdef void fill_row(self, int row) noexcept nogil:
        """Write one example's sum: its label weights, each under the prediction that is right for it."""
        cdef const Evaluation* e = &self.heads.evaluation
        cdef float* out = &self.rows[row * <size_t>self.width]
        cdef float weight = self.weights[row] * (self.counts[row] if self.counts else 1)
        cdef int k, label, times, right
        cdef bint counts_whole_head = self.counts_set and self.has_open_head_label(row)
        memset(out, 0, self.width * sizeof(float))
        # Ties go to the body that counts more examples. Those that could not contradict the head must not widen it.
        for k in range(e.n_labels):
            if self.truth[row, self.labels[k]] != MISSING:
                out[self.width - 1] = 1
                break
        if self.n_covered[row] >= self.drop_at or self.has_left[row]:
            return
        for k in range(e.n_labels):
            label = self.labels[k]
            if self.truth[row, label] == MISSING:
                continue
            times = self.times_covered[row, label]
            right = k if self.truth[row, label] else e.n_labels + k
            if e.counted_at:
                out[e.counted_at + right] = weight
            if times == 0 or counts_whole_head:
                out[right] = weight
                if e.fresh_at:
                    out[e.fresh_at + right] = 1
            elif self.decay:
                out[right] = weight * pow(self.decay, times)
        if e.n_patterns:
            out[e.patterns_at + self.pattern_of[row]] = weight

    cdef bint has_open_head_label(self, int row) noexcept nogil:
        """Of the retained head. Until there is one, heads are put together from the counts of single labels."""
        cdef int i, label
        for i in range(self.heads.n_retained):
            label = self.labels[self.retained[i] % self.heads.evaluation.n_labels]
            if self.times_covered[row, label] == 0 and self.truth[row, label] != MISSING:
                return True
        return False

    cdef void add_up(self, float* out, const int32_t* rows, int n) noexcept nogil:
        """Sum rows of the table in float64, since every complement is taken from such a sum."""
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

    cdef SumLayout focus(self, Scope scope, Cover sample, Cover cover) noexcept nogil:
        self.counts, self.sample_rows, self.sample_size = scope.counts, sample.rows(), sample.size
        self.lay_out(scope.head)
        return SumLayout(self.width, self.width - 1)

    cdef bint recall_sum(self, Sum sum, Cover cover) noexcept nogil:
        if self.heads.n_retained or cover.size != self.sample_size:
            return False
        memcpy(sum.floats, &self.all[0], self.width * sizeof(float))
        return True

    cdef void rate(self, Sum sums, int n, Sum total, float* inside, float* outside, int thread) noexcept nogil:
        self.heads.rate_bodies(sums.floats, self.width, n, NULL, inside, thread)
        self.heads.rate_bodies(sums.floats, self.width, n, total.floats, outside, thread)
        if not (self.published_search and self.heads.n_retained):
            return
        cdef double lift = self.heads.lifts[self.heads.n_retained]
        cdef int i
        for i in range(n):
            inside[i] = max(inside[i] / lift, self.lifted_quality)
            outside[i] = max(outside[i] / lift, self.lifted_quality)

    cdef int support(self, Sum sum, const float* complement_of, int thread) noexcept nogil:
        cdef double right = self.heads.count_right(sum.floats, complement_of, thread)
        return <int>min(ceil(right * self.support_per_weight), <double>MOST_SUPPORT)

    cdef bint find_head(self, Sum sum, float* head) noexcept nogil:
        cdef const Scratch* found = self.heads.scratches
        cdef int i, label
        self.lifted_quality = self.heads.find_best(sum.floats)
        for label in range(self.n_labels):
            head[label] = NAN
        for i in range(found.n_best):
            label = found.best[i] % self.n_labels
            head[label] = (found.best[i] < self.n_labels) != self.flipped[label]
        return found.n_best > 0  # an interrupted search finds no head

    cdef double rate_head(self, const float* head, Cover cover, Cover examples) noexcept nogil:
        self.lifted_quality = -INFINITY
        self.focus(Scope(NULL, NULL, head), examples, cover)
        self.add_up(&self.one_sum[0], cover.rows(), cover.size)
        return self.heads.find_best(&self.one_sum[0])

    cdef void apply(self, float* head, Cover cover, bint is_new) noexcept nogil:
        memset(&self.was_changed[0], 0, self.n_rows)
        self.count_cover(head, cover, 1)
        cdef bint stops = self.stopping_rules and self.is_nearly_finished(cover)
        if stops or (self.removes_examples and not self.stopping_rules):
            self.remove_examples(cover, stops)
        with gil:
            self.stops.append(stops)

    cdef void withdraw(self, const float* head, Cover cover) noexcept nogil:
        self.count_cover(head, cover, -1)

    cdef void count_cover(self, const float* head, Cover cover, int step) noexcept nogil:
        """Algorithm 2, or its reverse."""
        cdef const int32_t* rows = cover.rows()
        cdef int i, label, row
        for label in range(self.n_labels):
            if isnan(head[label]):
                continue
            for i in range(cover.size):
                row = rows[i]
                if self.has_left[row]:
                    continue
                self.times_covered[row, label] += step
                if self.times_covered[row, label] == (step > 0):  # the first rule comes, or the last one goes
                    self.n_covered[row] += step
                    self.was_changed[row] = True
                    self.predicted[label, row] = <uint8_t>head[label] if step > 0 else <uint8_t>UNSET

    cdef bint is_nearly_finished(self, Cover cover) noexcept nogil:
        cdef const int32_t* rows = cover.rows()
        cdef double weight, covered = 0, unfinished = 0
        cdef int i
        for i in range(cover.size):
            weight = 0 if self.has_left[rows[i]] else self.training_weights[rows[i]]
            covered += weight
            unfinished += 0 if self.is_finished(rows[i]) else weight
        return unfinished <= UNFINISHED_SHARE * covered

    cdef void remove_examples(self, Cover cover, bint stops) noexcept nogil:
        """A held-out example leaves only as it would in a prediction, which does not know its labels."""
        cdef const int32_t* rows = cover.rows()
        cdef int i, row
        for i in range(cover.size):
            row = rows[i]
            if self.training_weights[row]:
                self.has_left[row] |= stops or self.is_finished(row)
            else:
                self.has_left[row] |= stops and self.was_changed[row]

    cdef bint is_finished(self, int row) noexcept nogil:
        """Whether every label is set, rightly or wrongly, that a rule could get right."""
        cdef int k
        for k in range(self.n_labels):
            if self.times_covered[row, k] == 0 and (
                    self.truth[row, k] == 1 or (self.truth[row, k] == 0 and self.heads.either)):
                return False
        return True

    cdef bint is_exhausted(self) noexcept nogil:
        return self.left_to_learn() <= self.tolerated

    cdef double left_to_learn(self) noexcept nogil:
        """The weight of the remaining examples or, as in (5.1), of the open labels that the default rule gets wrong."""
        cdef double total = 0
        cdef int row, n
        for row in range(self.n_rows):
            n = 1 - self.has_left[row] if self.removes_examples else self.count_open_mistakes(row)
            total += n * self.training_weights[row]
        return total

    cdef int count_open_mistakes(self, int row) noexcept nogil:
        cdef int k, n = 0
        cdef bint is_mistake
        for k in range(self.n_labels if self.n_covered[row] < self.drop_at else 0):
            is_mistake = self.truth[row, k] == (self.defaults[k] == self.flipped[k])
            n += (self.times_covered[row, k] == 0) & is_mistake
        return n
