# The quality of a deterministic head for a body: (5.6), (5.7), and the slides' other variants.
#
# Of n labels, *prediction* k says that label k is relevant, and prediction n + k that it is not. A sum over
# examples has these columns:
#   from 0            per prediction, the weight of the examples whose label is open and which it gets right
#   from fresh_at     per prediction, the number of those whose label no rule has covered. Where the weights
#                     tell that exactly, these columns are left out and fresh_at is 0
#   from counted_at   as from 0, but with the labels that are set too, which the published runs count in the
#                     uncovered examples. Otherwise these columns are left out and counted_at is 0
#   from patterns_at  under example-based averaging, the weight of each pattern of labels; see `confusions.h`
#   the last          the number of examples

from libc.stdint cimport uint64_t

from workbench._core.covering.heuristics cimport Confusion, Heuristic, everything, ratio

cdef extern from "confusions.h" nogil:
    float covered_weight(const float* sum, const float* complement_of, int column)
    void fill_confusions(double* cells, size_t stride, const float* sums, size_t width, int n_bodies,
                         const float* complement_of, const float* all, int n_labels, int n_predictions,
                         bint counts_relevance, int counted_at)
    double average_over_patterns(const uint64_t* patterns, int n_patterns, int n_words, const uint64_t* head,
                                 const float* sum, const float* complement_of, const float* all, int first,
                                 const double* if_covered, const double* if_uncovered, int stride,
                                 bint is_independent, bint counts_relevance, bint counts_set)

cdef enum Averaging:
    MICRO, LABEL_BASED, EXAMPLE_BASED, MACRO

cdef struct Evaluation:
    const Heuristic* heuristic
    double parameter
    Averaging averaging
    bint is_independent  # the labels outside the head count as predicted irrelevant
    bint counts_relevance  # the slides: a label of an uncovered example is a false negative if it is relevant
    int n_labels
    int n_predictions  # those whose confusion matrices are needed: n_labels, or twice that
    int fresh_at, counted_at, patterns_at
    const float* all  # the sum over all examples
    # The heuristic of one example by its counts, and the patterns; see `average_over_patterns`.
    const double* if_covered
    const double* if_uncovered
    int counts_stride
    const uint64_t* patterns
    int n_patterns, n_words

cdef struct Body:
    const float* sum
    const float* complement_of  # if not NULL, the body covers this minus `sum`
    const double* cells  # of each prediction, as `fill_confusions` writes them
    size_t stride
    const double* singles  # the heuristic of each prediction

# What adds up over the predictions of a head.
cdef struct HeadTotals:
    Confusion confusion
    double singles
    double right, wrong  # of the head's own labels, also under rule-independent evaluation
    int size


cdef inline void count_in(HeadTotals* head, const Body* body, int prediction, double sign) noexcept nogil:
    head.confusion.tp += sign * body.cells[prediction]
    head.confusion.fp += sign * body.cells[body.stride + prediction]
    head.confusion.fn += sign * body.cells[2 * body.stride + prediction]
    head.confusion.tn += sign * body.cells[3 * body.stride + prediction]
    head.singles += sign * body.singles[prediction]


cdef inline HeadTotals empty_head(const Evaluation* e, const Body* body) noexcept nogil:
    cdef HeadTotals head = HeadTotals(Confusion(0, 0, 0, 0), 0, 0, 0, 0)
    cdef int label
    if e.is_independent:
        for label in range(e.n_labels):
            count_in(&head, body, e.n_labels + label, 1)
    return head


cdef inline void extend(HeadTotals* head, const Evaluation* e, const Body* body, int prediction) noexcept nogil:
    if not e.is_independent:
        count_in(head, body, prediction, 1)
    elif prediction < e.n_labels:  # the empty head has counted the label as irrelevant
        count_in(head, body, prediction, 1)
        count_in(head, body, e.n_labels + prediction, -1)
    head.right += body.cells[prediction]
    head.wrong += body.cells[body.stride + prediction]
    head.size += 1


cdef inline bint singles_are_heads(const Evaluation* e) noexcept nogil:
    """Whether the heuristic of one prediction is the quality of the head that holds only it."""
    return not e.is_independent and e.averaging != EXAMPLE_BASED


cdef inline double macro_average(const Evaluation* e, Confusion c) noexcept nogil:
    """The mean over the cells of the label matrix, each of which is a confusion matrix with a single 1."""
    cdef int right = e.counts_stride, wrong = 1
    return ratio(c.tp * e.if_covered[right] + c.fp * e.if_covered[wrong]
                 + c.fn * e.if_uncovered[right] + c.tn * e.if_uncovered[wrong], everything(c))


cdef inline double head_quality(const Evaluation* e, const Body* body, const HeadTotals* head,
                                const uint64_t* head_bits) noexcept nogil:
    if e.averaging == MICRO:
        return e.heuristic.of_one(head.confusion, e.parameter)
    if e.averaging == LABEL_BASED:
        return head.singles / (e.n_labels if e.is_independent else head.size)
    if e.averaging == MACRO:
        return macro_average(e, head.confusion)
    return average_over_patterns(e.patterns, e.n_patterns, e.n_words, head_bits, body.sum, body.complement_of,
                                 e.all, e.patterns_at, e.if_covered, e.if_uncovered, e.counts_stride,
                                 e.is_independent, e.counts_relevance, e.counted_at > 0)
