"""BOOMER's label-space statistics: gradients and Hessians (chapter 6)."""

from cpython.time cimport perf_counter_ns
from libc.math cimport INFINITY, NAN, fabs, isnan, rint
from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np

from workbench._core.features.coded cimport Condition, Cover
from workbench._core.boosting.constraints cimport ANY_SCORE, Constraints, is_barred
from workbench._core.boosting.gradients cimport Gradients
from workbench._core.boosting.newton cimport NewtonSolver
from workbench._core.boosting.objective cimport (
    Objective, bins_for, choose_labels, full_scratch_size, gain, rate_by_diagonal, rate_by_full_hessian,
    sum_full_hessians, takes_all_labels, triangle_size, whole_vectors,
)
from workbench._core.induction.statistics cimport ModelStatistics, Scope
from workbench._core.induction.sums cimport Sum, SumLayout, add_scaled, copy_sum, nth, subtract_sum

from workbench._core.buffers import aligned_zeros

cdef enum:
    MASKED_BATCH = 16  # candidates that are rated together under constraints

cdef float DAMPED_SCORE = 4  # the quadratic model of the loss says little about longer steps
cdef float LARGEST_SCORE = 1e4  # keeps undamped, unregularised scores finite
cdef int MAX_HALVINGS = 30
# Scores are multiples of 1 / GRID, so that float64 adds them up exactly, in any order.
cdef double GRID = 2.0**32


cdef class BoostingStatistics(ModelStatistics):
    """Rates rules by the second-order approximation of a loss.

    `exact` solves (6.13) for every candidate; otherwise candidates are rated by the Hessian's diagonal.
    `label_bins` is the number of negative and of positive bins. With a `bin_share` they are divided anew for each
    candidate: each sign gets that share of its own labels, which takes one bin more than that share of all.
    `reweighs` reserves the memory that sampling labels, or examples with replacement, needs.
    `weights` also count for held-out examples.
    `noise` is the part of a label's gain that is put down to chance, and its score shrinks by that share.
    If the gradients keep a sketch, conditions are rated on that, and every head is complete.
    `weight_unit` is what the weights have been divided by. Under `constraints`, which a sketch cannot take, a label
    gains nothing where its best score is barred.

    A row of the table holds the gradients and then the Hessian's diagonal, each padded to whole vectors, and
    the last float of the padding counts the example. For `exact`, a sum also holds the rest of the Hessian.
    """

    cdef readonly Gradients gradients
    cdef NewtonSolver solver
    cdef Objective full  # for all labels
    cdef Objective objective  # for the labels that the search looks at now
    cdef bint exact, damping
    cdef bint shows_plain_gradients  # whether the search sees all of `gradients`, as they are
    cdef float shrinkage, noise, weight_unit
    cdef Constraints constraints  # or None
    cdef float[:, ::1] masked  # per thread: a batch of sums without their barred gradients
    cdef const float* hessian_factors
    cdef int32_t[::1] labels  # the label in each column of the table
    cdef float[::1] own_table, own_factors  # for some of the labels, or for reweighted examples
    cdef float[::1] step
    cdef float[:, ::1] scratch
    cdef int32_t[:, ::1] groups  # per thread and label: its bin in a head, or -1 if it is left out
    cdef object Y, weights

    def __init__(self, Gradients gradients, Y, weights, *, float l1=0, float l2=1, float shrinkage=1,
                 head_size=None, float head_threshold=0, label_bins=(0, 0), double bin_share=0, bint exact=False,
                 bint damping=True, bint reweighs=False, float noise=0, float weight_unit=1,
                 Constraints constraints=None):
        super().__init__(gradients.n_labels, gradients.n_threads)
        self.gradients, self.Y, self.weights = gradients, Y, weights
        self.full = Objective(self.n_labels, gradients.training.padded, l1, l2, head_size or self.n_labels,
                              head_threshold, label_bins[0], label_bins[1], bin_share)
        if bin_share and not (label_bins[1] and sum(label_bins) > bins_for(bin_share, self.n_labels)):
            raise ValueError(f"label_bins={label_bins} leaves no room for a share of {bin_share}.")
        self.shrinkage, self.damping, self.noise = shrinkage, damping, noise
        self.exact = exact and not gradients.surrogate.is_decomposable
        self.solver = NewtonSolver(gradients, self.full, not exact)
        self.max_sum_width = gradients.width + (triangle_size(self.n_labels) if self.exact else 0)
        if gradients.sketch:
            self.max_sum_width = 2 * gradients.n_buckets
        self.weight_unit, self.constraints, self.is_constrained = weight_unit, constraints, constraints is not None
        if self.is_constrained:
            if gradients.sketch:
                raise ValueError("A sketch mixes the labels, so it cannot take constraints.")
            self.masked = aligned_zeros(self.n_threads, MASKED_BATCH * self.max_sum_width)
        self.labels = np.empty(self.n_labels, dtype=np.int32)
        n_own_rows = gradients.n_rows if reweighs or not takes_all_labels(&self.full) else 1
        self.own_table, self.own_factors = aligned_zeros(n_own_rows * gradients.width), aligned_zeros(n_own_rows)
        self.step = aligned_zeros(self.full.padded)
        self.scratch = aligned_zeros(
            self.n_threads, whole_vectors(full_scratch_size(&self.full)) if self.exact else 2 * gradients.width)
        self.groups = np.zeros((self.n_threads, self.full.padded + 16), dtype=np.int32)

    def default_head(self, Cover training):
        """Return the scores of the rule that covers everything."""
        cdef float[::1] head = np.zeros(self.n_labels, dtype=np.float32)
        weights = self.weights * training.members()
        relevant, missing = [np.einsum("n,nk->k", weights, flags) for flags in (self.Y == 1, np.isnan(self.Y))]
        irrelevant = weights.sum() - missing - relevant
        prior = max(self.full.l2, 0.1) / 2  # keeps the odds of a constant label finite
        start = self.gradients.surrogate.start(np.log((relevant + prior) / (irrelevant + prior)))
        if self.damping and start is not None:
            return start.astype(np.float32)
        with nogil:
            self.solver.solve(&head[0], training.rows(), training.size, NULL)
        return np.asarray(head)

    def loss(self, Cover examples):
        rows = examples.members()
        losses = self.gradients.surrogate.values(self.Y[rows], self.gradients.scores()[rows])
        return float(np.average(losses, weights=self.weights[rows]))

    cdef SumLayout focus(self, Scope scope, Cover sample, Cover cover) noexcept nogil:
        cdef int k, n = 0
        if self.gradients.sketch:
            return self.focus_on_sketch()
        for k in range(self.n_labels):
            self.labels[n] = k
            if scope.head:
                n += not isnan(scope.head[k])
            elif scope.labels == NULL or scope.labels[k]:
                n += 1
        cdef bint is_narrow = n < self.n_labels
        cdef bint is_fixed = scope.head != NULL and (is_narrow or not takes_all_labels(&self.full))
        self.objective = self.full
        self.objective.n_labels = n
        self.objective.padded = 2 if is_narrow and n == 1 else whole_vectors(n + 1)
        if is_fixed:
            self.objective.head_size, self.objective.head_threshold = n, 0
        self.width = 2 * self.objective.padded
        self.table, self.hessian_factors = self.gradients.training.table, self.gradients.training.hessian_factors
        if is_narrow or scope.counts != NULL:
            self.copy_rows(cover.rows(), cover.size, scope.counts)
            self.table, self.hessian_factors = &self.own_table[0], &self.own_factors[0]
        # A head of one label needs only the diagonal.
        cdef bint needs_triangle = self.exact and (self.objective.head_size > 1 or self.objective.head_threshold > 0)
        self.shows_plain_gradients = not (is_narrow or scope.counts != NULL or is_fixed or needs_triangle)
        return SumLayout(self.width + (triangle_size(n) if needs_triangle else 0), self.width - 1)

    cdef SumLayout focus_on_sketch(self) noexcept nogil:
        self.objective = self.full
        self.objective.n_labels, self.objective.padded = self.gradients.n_buckets - 1, self.gradients.n_buckets
        self.table, self.width = self.gradients.sketch, 2 * self.objective.padded
        return SumLayout(self.width, self.width - 1)

    cdef bint recall_sum(self, Sum sum, Cover cover) noexcept nogil:
        """The gradients keep their own total up to date, which saves a pass over all examples for each rule."""
        cdef int k
        if cover.size != self.gradients.total[self.gradients.width - 1]:
            return False
        if self.gradients.sketch:
            self.gradients.sketch_total(sum.floats)
            return True
        for k in range(self.width if self.shows_plain_gradients else 0):
            sum.floats[k] = self.gradients.total[k]
        return self.shows_plain_gradients

    cdef void sum_groups(self, Sum sums, const int32_t* rows, const int32_t* bounds, int n_groups) noexcept nogil:
        if sums.layout.width > self.width:
            sum_full_hessians(&self.objective, sums.floats, sums.layout.width, self.table, self.hessian_factors,
                              rows, bounds, n_groups)
        else:
            ModelStatistics.sum_groups(self, sums, rows, bounds, n_groups)

    cdef void rate(self, Sum sums, int n, Sum total, float* inside, float* outside, int thread) noexcept nogil:
        if sums.layout.width > self.width:
            rate_by_full_hessian(&self.objective, sums.floats, sums.layout.width, n, total.floats, inside, outside,
                                 &self.groups[thread, 0], &self.scratch[thread, 0])
        else:
            rate_by_diagonal(&self.objective, sums.floats, self.width, n, total.floats, inside, outside,
                             &self.groups[thread, 0], &self.scratch[thread, 0])

    cdef float evidence(self, Sum category, Sum total, float gain) noexcept nogil:
        """Under a logistic loss, a gain is a chi-squared value already."""
        return gain * self.weight_unit

    cdef void constrain(self, const Condition* body, int length) noexcept nogil:
        self.constraints.follow(body, length)

    cdef void rate_constrained(self, int feature, int comparison, Sum sums, int n, Sum total, float* inside,
                               float* outside, int thread) noexcept nogil:
        if feature < 0:
            self.rate_side(&self.constraints.barred[0], sums, n, total, False, inside, thread)
            return
        self.rate_side(self.constraints.barred_with(feature, comparison, thread), sums, n, total, False, inside, thread)
        self.rate_side(self.constraints.barred_with(feature, comparison ^ 1, thread), sums, n, total, True, outside,
                       thread)
        cdef int i
        for i in range(n):  # a rule that may say nothing is none
            inside[i], outside[i] = inside[i] if inside[i] else -INFINITY, outside[i] if outside[i] else -INFINITY

    cdef void rate_side(self, const uint8_t* barred, Sum sums, int n, Sum total, bint is_outside, float* qualities,
                        int thread) noexcept nogil:
        cdef Sum masked = Sum(&self.masked[thread, 0], sums.layout)
        cdef float[MASKED_BATCH] unused
        cdef int i, size, first = 0
        while first < n:
            size = min(n - first, <int>MASKED_BATCH)
            for i in range(size):
                if is_outside:
                    subtract_sum(nth(masked, i), total, nth(sums, first + i))
                else:
                    copy_sum(nth(masked, i), nth(sums, first + i))
                self.mask(barred, nth(masked, i).floats)
            self.rate(masked, size, total, qualities + first, unused, thread)
            first += size

    cdef void mask(self, const uint8_t* barred, float* gradients) noexcept nogil:
        cdef const int32_t* labels = &self.labels[0]
        cdef int k
        for k in range(self.objective.n_labels):
            if barred[labels[k]] and is_barred(barred[labels[k]], -gradients[k]):
                gradients[k] = 0

    cdef bint find_head(self, Sum sum, float* head) noexcept nogil:
        """Choose the labels only, with scores of 0; `finish_head` works those out."""
        cdef int k, n_chosen = 0
        if self.gradients.sketch:
            for k in range(self.n_labels):
                head[k] = 0
            return False
        cdef float* floats = sum.floats
        if self.is_constrained:
            floats = &self.masked[0, 0]
            copy_sum(Sum(floats, sum.layout), sum)
            self.mask(&self.constraints.barred[0], floats)
        choose_labels(&self.objective, floats, &self.groups[0, 0], &self.scratch[0, 0])
        for k in range(self.n_labels):
            head[k] = NAN
        for k in range(self.objective.n_labels):
            if self.groups[0, k] == 0:
                head[self.labels[k]] = 0
                n_chosen += 1
        return n_chosen < self.objective.n_labels or not takes_all_labels(&self.objective)

    cdef void copy_rows(self, const int32_t* rows, int n, const float* counts) noexcept nogil:
        """Copy the columns of `labels` to our own table, each row times its count. Narrow rows are summed faster."""
        cdef int i, k, padded = self.objective.padded, n_labels = self.objective.n_labels
        cdef const int32_t* labels = &self.labels[0]
        cdef const float* source
        cdef float* target
        cdef float count = 1
        for i in range(n):
            source = self.table + rows[i] * <size_t>self.gradients.width
            target = &self.own_table[rows[i] * <size_t>self.width]
            if counts:
                count = counts[rows[i]]
            if n_labels == self.n_labels:
                add_scaled(target, source, count - 1, source, self.width)
            else:
                for k in range(n_labels):
                    target[k] = count * source[labels[k]]
                    target[padded + k] = count * source[self.full.padded + labels[k]]
                for k in range(n_labels, padded):
                    target[k] = target[padded + k] = 0
            target[self.width - 1] = 1
            if self.exact:  # it multiplies two gradients, each of which now holds the count
                self.own_factors[rows[i]] = self.hessian_factors[rows[i]] / count

    cdef void finish_head(self, float* head, Cover cover, const float* counts) noexcept nogil:
        """Take the Newton step (6.13) for the head's labels, cut it to the limit, and shrink it."""
        cdef float limit = DAMPED_SCORE if self.damping else LARGEST_SCORE, longest = 0
        cdef int k
        for k in range(self.n_labels if self.is_constrained else 0):
            if self.constraints.barred[k] == ANY_SCORE:
                head[k] = NAN
        self.solver.solve(head, cover.rows(), cover.size, counts)
        for k in range(self.n_labels if self.is_constrained else 0):
            if not isnan(head[k]) and is_barred(self.constraints.barred[k], head[k]):
                head[k] = 0
        if self.noise:
            self.discount_noise(head)
        for k in range(self.n_labels):
            if fabs(head[k]) > longest:
                longest = fabs(head[k])
        for k in range(self.n_labels):
            if longest > limit and not self.gradients.surrogate.is_decomposable:
                head[k] *= limit / longest  # scores that were solved together must keep their direction
            elif fabs(head[k]) > limit:
                head[k] = limit if head[k] > 0 else -limit
            head[k] *= self.shrinkage

    cdef void discount_noise(self, float* head) noexcept nogil:
        """A complete head scores every label, though most rules say something of a few and only noise of the rest."""
        cdef const double* sums = &self.solver.sums[0]  # of the cover that the head was solved for
        cdef float own_gain
        cdef int k
        for k in range(self.n_labels):
            own_gain = gain(sums[k], sums[self.full.padded + k], self.full.l1, self.full.l2)
            head[k] *= 1 - self.noise / own_gain if own_gain > self.noise else 0

    cdef double rate_head(self, const float* head, Cover cover, Cover examples) noexcept nogil:
        return self.solver.quality(self.as_step(head, 1), cover.rows(), cover.size)

    cdef void apply(self, float* head, Cover cover, bint is_new) noexcept nogil:
        """Add the head to the covered scores. With damping, shorten a new one that would raise the loss."""
        cdef const int32_t* rows = cover.rows()
        cdef double slope = 0
        cdef int k
        scale_to_grid(head, self.n_labels, 1)
        self.gradients.move(self.as_step(head, 1), rows, cover.size)
        if not (is_new and self.damping):
            return
        for k in range(self.n_labels):
            slope += self.step[k] * self.gradients.moved[k]
        # A convex loss that still falls at the end of the step has fallen all along it.
        if slope <= 0 or self.gradients.loss_change(self.as_step(head, -1), rows, cover.size) >= 0:
            return
        self.withdraw(head, cover)
        scale_to_grid(head, self.n_labels, self.best_length(head, cover))
        self.gradients.move(self.as_step(head, 1), rows, cover.size)

    cdef void last_gains(self, float* gains) noexcept nogil:
        cdef const double* before = &self.gradients.moved[self.gradients.width]
        cdef const float* step = &self.step[0]
        cdef float unit = self.weight_unit, l1 = self.full.l1, l2 = self.full.l2
        cdef int k, padded = self.full.padded
        for k in range(self.n_labels):
            gains[k] = unit * gain(before[k], before[padded + k], l1, l2) * (step[k] != 0)

    cdef float best_length(self, const float* head, Cover cover) noexcept nogil:
        """The one of 1/2, 1/4, ... times the head that lowers the loss most; 0 if none does."""
        cdef float length = 1, best = 0
        cdef double change, least_change = 0
        cdef int _halving
        for _halving in range(MAX_HALVINGS):
            length /= 2
            change = self.gradients.loss_change(self.as_step(head, length), cover.rows(), cover.size)
            if change < least_change:
                best, least_change = length, change
            elif best:
                break
        return best

    cdef void withdraw(self, const float* head, Cover cover) noexcept nogil:
        self.gradients.move(self.as_step(head, -1), cover.rows(), cover.size)

    cdef const float* as_step(self, const float* head, float factor) noexcept nogil:
        """The head times `factor`, padded, with 0 where it abstains; valid until the next call."""
        cdef int k
        for k in range(self.n_labels):
            self.step[k] = 0 if isnan(head[k]) else factor * head[k]
        return &self.step[0]


cdef class TimedStatistics(BoostingStatistics):
    """Also clocks the two phases of the search, on one thread. As a subclass, it costs other fits nothing."""

    cdef int64_t evaluation_ns, summing_ns

    def seconds(self):
        """Return the time so far for rating candidates (Algorithm 11), and for adding up their examples."""
        return {"evaluation": self.evaluation_ns / 1e9, "summing": self.summing_ns / 1e9}

    cdef void rate(self, Sum sums, int n, Sum total, float* inside, float* outside, int thread) noexcept nogil:
        cdef int64_t start = perf_counter_ns()
        BoostingStatistics.rate(self, sums, n, total, inside, outside, thread)
        self.evaluation_ns += perf_counter_ns() - start

    cdef void sum_groups(self, Sum sums, const int32_t* rows, const int32_t* bounds, int n_groups) noexcept nogil:
        cdef int64_t start = perf_counter_ns()
        BoostingStatistics.sum_groups(self, sums, rows, bounds, n_groups)
        self.summing_ns += perf_counter_ns() - start

    cdef void cumulate_groups(self, Sum sums, const int32_t* rows, const int32_t* bounds, int n_groups,
                              Sum carry, float* scratch) noexcept nogil:
        cdef int64_t before = self.summing_ns, start = perf_counter_ns()
        BoostingStatistics.cumulate_groups(self, sums, rows, bounds, n_groups, carry, scratch)
        self.summing_ns = before + perf_counter_ns() - start  # it may call `sum_groups`, which must not count twice

    cdef void fill_histograms(self, Sum bins, size_t stride, const uint8_t** columns, size_t step, int n_columns,
                              const int32_t* rows, int n) noexcept nogil:
        cdef int64_t start = perf_counter_ns()
        BoostingStatistics.fill_histograms(self, bins, stride, columns, step, n_columns, rows, n)
        self.summing_ns += perf_counter_ns() - start


cdef void scale_to_grid(float* head, int n_labels, double factor) noexcept nogil:
    cdef int k
    for k in range(n_labels):
        head[k] = rint(head[k] * factor * GRID) / GRID
