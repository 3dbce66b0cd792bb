"""The surrogate losses, and their derivatives for every training example."""

from cython.parallel cimport prange
from libc.string cimport memset

import numpy as np

from workbench._core.boosting.objective cimport multiply_off_diagonal, whole_vectors
from workbench._core.induction.sums cimport LANES, sum_rows

from workbench._core.buffers import aligned_zeros

cdef extern from "losses.h" nogil:
    const Loss* LOSSES
    enum: N_LOSSES
    double identity(double)

cdef extern from "sketch.h" nogil:
    void sketch_rows(float* sketch, int n_buckets, const float* factors, const float* table, int padded,
                     const int32_t* rows, int n)

LOSS_NAMES = tuple([LOSSES[i].name.decode() for i in range(N_LOSSES)])

cdef enum:
    BLOCK_FLOATS = 4096  # rows are summed in float32 in blocks of about this size, and blocks in float64
    CHUNK_FLOATS = 65536  # the least work for a thread. Chunks depend on the rows alone, never on the threads
    CHUNK_ROWS = 64  # and the fewest rows, since a chunk's own sums cost as much as several of them
    MAX_CHUNKS = 64
    PARALLEL_FLOATS = 1048576  # a smaller table stays near one core, and moving it costs more than threads save
    MOVES_PER_SUM = 128  # the running total is summed afresh this often, against drift
    MOVES_PER_ROUGH_SUM = 1024  # if only a sketch reads it

cdef enum Task:
    SUM, MOVE, MULTIPLY

# One pass over some rows of the table.
cdef struct Pass:
    Task task
    const float* vector  # the prepared step of a MOVE, or the direction to MULTIPLY by
    const int32_t* rows
    int n
    int first, end  # the labels concerned


cdef class SurrogateLoss:
    """One of the losses of `losses.h`, by name."""

    def __init__(self, str name):
        self.loss = &LOSSES[<int>LOSS_NAMES.index(name)]
        self.is_decomposable = self.loss.outer == identity

    def terms(self, margins):
        """Return each label's contribution; the loss rises with their sum."""
        return mapped(self.loss.term, margins)

    def values(self, Y, scores):
        """Return the loss of each example, over its known labels."""
        terms = np.where(np.isnan(Y), 0, self.terms(np.where(Y, scores, -scores)))
        return mapped(self.loss.outer, terms.sum(axis=1))

    def log_odds(self, scores):
        """Return the log-odds of relevance that the scores stand for."""
        return mapped(self.loss.log_odds, scores)

    def start(self, log_odds):
        """Return the scores of the damped default rule, or None if a Newton step serves."""
        return mapped(self.loss.start, log_odds) if self.loss.start else None


cdef mapped(double (*function)(double) noexcept nogil, values):
    result = np.array(values, dtype=np.float64, order="C")
    cdef double[::1] flat = result.reshape(-1)
    cdef Py_ssize_t i
    with nogil:
        for i in range(flat.shape[0]):
            flat[i] = function(flat[i])
    return result


cdef class Gradients:
    """Starts at scores of zero. An example of weight zero, or a missing label, is scored but adds nothing to any sum.

    The derivatives of the whole table are kept summed in `total`, which each move corrects by the rows that it
    changes. So a rule costs time for the examples that it covers, and not for all.
    With `n_buckets` it also keeps a sketch, as `sketch.h` describes it, which is empty until `sketch_with`.
    """

    def __init__(self, SurrogateLoss surrogate, Y, weights, int n_threads=1, int n_buckets=0):
        self.surrogate, self.n_threads = surrogate, 1
        self.n_rows, self.n_labels = Y.shape
        cdef int padded = whole_vectors(self.n_labels + 1)
        self.width = 2 * padded
        self.table, self.hessian_factors = aligned_zeros(self.n_rows, self.width), aligned_zeros(self.n_rows)
        self.weights, self.all_rows = np.array(weights, dtype=np.float32), np.arange(self.n_rows, dtype=np.int32)
        self.training = Training(NULL, address(self.table), address(self.hessian_factors), NULL,
                                 address(self.weights), padded)
        self.sketch_table = aligned_zeros(self.n_rows, 2 * n_buckets)
        self.sketch_signs, self.n_buckets = aligned_zeros(padded), n_buckets
        if n_buckets:
            self.sketch, self.sketch_factors = address(self.sketch_table), address(self.sketch_signs)
        self.total, self.moved = np.zeros(self.width), np.zeros(2 * self.width)
        self.block_sums = aligned_zeros(MAX_CHUNKS, self.width)
        self.chunk_sums = np.zeros((MAX_CHUNKS, 2 * self.width))
        self.start(np.subtract(Y == 1, Y == 0, dtype=np.int8))
        with nogil:
            self.add_up(&self.total[0], &self.all_rows[0], self.n_rows, NULL)
        # Only now: a team started here would idle on the caller's thread for good, and once OpenMP has more
        # threads than cores, those that do the fit sleep between steps and are slow to wake.
        self.n_threads = n_threads

    def sketch_with(self, signs):
        """Return the sketch, which from now on folds the derivatives with these signs."""
        self.sketch_signs[: self.n_labels] = signs
        with nogil:
            renew_sketch(self, &self.all_rows[0], self.n_rows)
        return self.sketch_table

    def scores(self):
        """Return the current model's score for each example and label."""
        return self.all_scores[:, : self.n_labels]

    def derivatives(self):
        """Return the weighted gradients, the Hessians' diagonals, and each example's Hessian factor."""
        table, padded = self.table, self.training.padded
        return table[:, : self.n_labels], table[:, padded : padded + self.n_labels], self.hessian_factors

    cdef start(self, signs):
        cdef int padded = self.training.padded
        self.all_scores, self.signs = aligned_zeros(self.n_rows, padded), aligned_zeros(self.n_rows, padded)
        self.signs[:, : self.n_labels] = signs
        self.training.scores, self.training.signs = address(self.all_scores), address(self.signs)
        cdef float[::1] no_step = aligned_zeros(padded)
        with nogil:
            self.update(&no_step[0], 0, padded, &self.all_rows[0], self.n_rows)

    cdef const float* prepare(self, const float* step) noexcept nogil:
        return step

    cdef void update(self, const float* prepared, int first, int end, const int32_t* rows, int n) noexcept nogil:
        self.surrogate.loss.update(&self.training, prepared, first, end, rows, n)

    cdef void sketch_total(self, float* out) noexcept nogil:
        cdef float* row = &self.block_sums[0, 0]
        cdef int32_t k, first = 0
        for k in range(self.width):
            row[k] = self.total[k]
        sketch_rows(out, self.n_buckets, self.sketch_factors, row, self.training.padded, &first, 1)

    cdef void move(self, const float* step, const int32_t* rows, int n) noexcept nogil:
        cdef int k, first = 0, end = self.training.padded
        if self.surrogate.is_decomposable:  # the labels outside the head keep their derivatives
            while first < end - 1 and step[first] == 0:
                first += 1
            while end > first + 1 and step[end - 1] == 0:
                end -= 1
        run(self, Pass(MOVE, self.prepare(step), rows, n, first & -LANES, whole_vectors(end)), &self.moved[0])
        self.moves_since_summed = (self.moves_since_summed + 1) % (MOVES_PER_ROUGH_SUM if self.sketch else MOVES_PER_SUM)
        if self.moves_since_summed == 0:
            self.add_up(&self.total[0], &self.all_rows[0], self.n_rows, NULL)
            return
        for k in range(self.width):
            self.total[k] += self.moved[k] - self.moved[self.width + k]

    cdef void add_up(self, double* out, const int32_t* rows, int n, const float* counts) noexcept nogil:
        cdef int i, k
        if not counts:
            run(self, Pass(SUM, NULL, rows, n, 0, self.training.padded), out)
            return
        memset(out, 0, self.width * sizeof(double))
        for i in range(n):
            for k in range(self.width):
                out[k] += counts[rows[i]] * self.training.table[rows[i] * <size_t>self.width + k]

    cdef void multiply(self, double* out, const float* direction, const int32_t* rows, int n) noexcept nogil:
        run(self, Pass(MULTIPLY, direction, rows, n, 0, self.training.padded), out)

    cdef double loss_change(self, const float* step, const int32_t* rows, int n) noexcept nogil:
        cdef const Loss* loss = self.surrogate.loss
        cdef double before, after, sign, change = 0
        cdef size_t at
        cdef int i, k
        for i in range(n):
            before, after, at = 0, 0, rows[i] * <size_t>self.training.padded
            for k in range(self.n_labels):
                sign = self.training.signs[at + k]
                if sign != 0 and (step[k] != 0 or not self.surrogate.is_decomposable):
                    before += loss.term(sign * self.training.scores[at + k])
                    after += loss.term(sign * (<double>self.training.scores[at + k] + step[k]))
            change += self.training.weights[rows[i]] * (loss.outer(after) - loss.outer(before))
        return change


cdef float* address(array) except NULL:
    cdef float[::1] flat = array.reshape(-1)
    return &flat[0]


cdef inline void renew_sketch(Gradients gradients, const int32_t* rows, int n) noexcept nogil:
    if gradients.sketch:
        sketch_rows(gradients.sketch, gradients.n_buckets, gradients.sketch_factors, gradients.training.table,
                    gradients.training.padded, rows, n)


cdef void run(Gradients gradients, Pass work, double* out) noexcept nogil:
    """Do the work in chunks of rows, and add up their sums in a fixed order."""
    cdef int chunk, k, width = gradients.width * (2 if work.task == MOVE else 1)
    cdef long long n_floats = work.n * 2LL * (work.end - work.first)
    cdef int n_chunks = max(1, min(n_floats // CHUNK_FLOATS, work.n // CHUNK_ROWS, <long long>MAX_CHUNKS))
    if gradients.n_threads == 1 or n_chunks == 1 or gradients.n_rows * <size_t>gradients.width < PARALLEL_FLOATS:
        for chunk in range(n_chunks):
            run_chunk(gradients, &work, chunk, n_chunks)
    else:
        for chunk in prange(n_chunks, num_threads=gradients.n_threads, schedule="static"):
            run_chunk(gradients, &work, chunk, n_chunks)
    memset(out, 0, width * sizeof(double))
    for chunk in range(n_chunks):
        for k in range(width):
            out[k] += gradients.chunk_sums[chunk, k]


cdef void run_chunk(Gradients gradients, const Pass* work, int chunk, int n_chunks) noexcept nogil:
    """Write the chunk's row of `chunk_sums`; for a move, the sum after it and then the sum before it.

    A block is summed, moved and summed again while it is in the cache.
    """
    cdef const Training* training = &gradients.training
    cdef double* out = &gradients.chunk_sums[chunk, 0]
    cdef float* block = &gradients.block_sums[chunk, 0]
    cdef int k, n, size = max(BLOCK_FLOATS // gradients.width, 16)
    cdef int row = <long long>work.n * chunk // n_chunks, end = <long long>work.n * (chunk + 1) // n_chunks
    memset(out, 0, (2 if work.task == MOVE else 1) * gradients.width * sizeof(double))
    while row < end:
        n = min(size, end - row)
        if work.task == MULTIPLY:
            multiply_off_diagonal(block, work.vector, training.padded, training.table, training.hessian_factors,
                                  work.rows + row, n)
            for k in range(training.padded):
                out[k] += block[k]
        else:
            if work.task == MOVE:
                add_block(training, work, work.rows + row, n, block, out + gradients.width)
                gradients.update(work.vector, work.first, work.end, work.rows + row, n)
                renew_sketch(gradients, work.rows + row, n)
            add_block(training, work, work.rows + row, n, block, out)
        row += n


cdef inline void add_block(const Training* training, const Pass* work, const int32_t* rows, int n, float* block,
                           double* out) noexcept nogil:
    """Add the rows' gradients and Hessians of the labels concerned to `out`, by way of the float32 `block`."""
    cdef int half, k, at, size = work.end - work.first, width = 2 * training.padded
    if size == training.padded:
        size = width  # the gradients and Hessians are one stretch
    for half in range(1 if size == width else 2):
        at = half * training.padded + work.first
        sum_rows(block, training.table + at, width, size, rows, n)
        for k in range(size):
            out[at + k] += block[k]
