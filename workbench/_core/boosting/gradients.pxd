from libc.stdint cimport int32_t

cdef extern from "losses.h" nogil:
    ctypedef struct Training:
        float* scores
        float* table
        float* hessian_factors
        const float* signs
        const float* weights
        int padded

    ctypedef struct Loss:
        const char* name
        void (*update)(const Training*, const float* step, int first, int end, const int32_t* rows,
                       int n) noexcept nogil
        double (*term)(double margin) noexcept nogil
        double (*outer)(double sum) noexcept nogil
        double (*log_odds)(double score) noexcept nogil
        double (*start)(double log_odds) noexcept nogil


cdef class SurrogateLoss:
    cdef const Loss* loss
    cdef readonly bint is_decomposable


# Each example's scores under the current model, and the derivatives of its loss there; `losses.h` has the layout.
cdef class Gradients:
    cdef readonly SurrogateLoss surrogate
    cdef readonly int n_labels, n_threads
    cdef Training training
    cdef int n_rows, width
    cdef double[::1] total  # the sum of the table's rows
    cdef double[::1] moved  # the sum of the rows of the last `move`: after it, and then before it
    cdef float[:, ::1] block_sums
    cdef double[:, ::1] chunk_sums
    cdef const int32_t[::1] all_rows
    cdef int moves_since_summed
    cdef object all_scores, table, hessian_factors, signs, weights, sketch_table, sketch_signs  # what the pointers are to
    cdef float* sketch  # a narrow table that follows the full one, as `sketch.h` says; or NULL
    cdef const float* sketch_factors
    cdef int n_buckets

    # The three steps that a subclass replaces, with `loss_change`, if it keeps the model's state in another way.
    # Fills the table for scores of zero, given -1, 0 or 1 for each label that is irrelevant, missing or relevant.
    cdef start(self, signs)
    # Turns a step into what `update` takes, once for all rows.
    cdef const float* prepare(self, const float* step) noexcept nogil
    # Moves the labels from `first` to `end` of some rows, on any thread.
    cdef void update(self, const float* prepared, int first, int end, const int32_t* rows, int n) noexcept nogil

    # out = `total` as a row of the sketch.
    cdef void sketch_total(self, float* out) noexcept nogil
    # Adds `step`, which has `padded` floats, to the scores of these rows.
    cdef void move(self, const float* step, const int32_t* rows, int n) noexcept nogil
    # out = the sum of these rows of the table, each `counts` times.
    cdef void add_up(self, double* out, const int32_t* rows, int n, const float* counts) noexcept nogil
    # out = the sum of these rows' Hessians without their diagonal, times `direction`.
    cdef void multiply(self, double* out, const float* direction, const int32_t* rows, int n) noexcept nogil
    # How much the weighted loss of these rows would change if `step` were added to their scores.
    cdef double loss_change(self, const float* step, const int32_t* rows, int n) noexcept nogil
