"""The search for a node's best split.

The gain of a split is `mixing` of its two sides, less that of each class's two parts. There are two ways to the
same gains. Few classes with whole weights are counted in histograms. Otherwise a sweep moves the examples across
the threshold in the order of their codes, at a cost that does not depend on the number of classes.
"""

from libc.math cimport log2
from libc.stdint cimport uint8_t
from libc.string cimport memset

import numpy as np

from workbench._core.buffers import aligned_zeros

from workbench._core.features.coded cimport Feature
from workbench._core.induction.sums cimport fill_histograms
from workbench._core.trees.node cimport Item

TALLY = np.dtype([("total", "f8"), ("moved", "f8"), ("mixing", "f8"), ("number", "i4"), ("is_stale", "i4")])

cdef enum:
    # A bin has a float per class. The first holds the sum of all, since that class is what the others leave of it.
    MAX_WIDTH = 16
    ALL = 0
    MAX_BINS = 256
    BATCH = 4  # histograms that are filled together
    BINS_PER_EXAMPLE = 6  # with more, a sweep is faster than a histogram

cdef double ROUNDING = 1e-10  # per unit of weight, in gains and in sums of weights


cdef class Splitter:
    def __init__(self, Node node, classes, double min_leaf, double min_gain, bint keeps_missing):
        self.node, self.classes = node, classes
        self.min_leaf, self.min_gain, self.keeps_missing = min_leaf * (1 - ROUNDING), min_gain, keeps_missing
        n_classes = classes.max() + 1
        self.tallies = np.zeros(n_classes, dtype=TALLY)
        self.tally_of_class, self.stale = np.full((2, n_classes), -1, dtype=np.int32)
        self.tally_of_row = np.empty(len(classes), dtype=np.int32)
        self.table = aligned_zeros(len(classes) * width_for(n_classes) if node.n_columns else 1)
        self.bins = aligned_zeros(BATCH * MAX_BINS * MAX_WIDTH)
        self.n_log_n = np.zeros(1)

    cdef start_tree(self, weights, tie_ranks):
        self.weights, self.tie_ranks = weights, tie_ranks
        total = weights.sum()
        self.is_whole = total <= min(2**24, 16 * len(weights)) and (weights == np.floor(weights)).all()
        cdef double[::1] table
        cdef int n
        if self.is_whole and total >= self.n_log_n.shape[0]:
            self.n_log_n = table = np.zeros(int(total) + 1)
            for n in range(1, table.shape[0]):
                table[n] = n * log2(n)

    cdef Tally start_node(self) noexcept nogil:
        cdef Tally* tallies = &self.tallies[0]
        cdef int i, row, number, n = 0
        for i in range(self.node.size):
            row = self.node.rows[i]
            number = self.classes[row]
            if self.tally_of_class[number] < 0:
                self.tally_of_class[number], tallies[n] = n, Tally(0, 0, 0, number, False)
                n += 1
            self.tally_of_row[row] = self.tally_of_class[number]
            tallies[self.tally_of_class[number]].total += self.weights[row]
        cdef Tally heaviest = tallies[0]
        self.n_tallies, self.total, self.width = n, 0, 0
        for i in range(n):
            self.tally_of_class[tallies[i].number] = -1
            self.total += tallies[i].total
            if tallies[i].total > heaviest.total or (
                tallies[i].total == heaviest.total and tallies[i].number < heaviest.number
            ):
                heaviest = tallies[i]
        self.tolerance = ROUNDING * self.total
        self.best = Split(self.min_gain, -1, 0, 0, False)
        return heaviest

    cdef bint may_gain(self) noexcept nogil:
        """No split gains more than the node's entropy, nor more than a bit per example."""
        cdef double entropy = times_log(self, self.total)
        cdef int i
        for i in range(self.n_tallies):
            entropy -= times_log(self, self.tallies[i].total)
        return (self.n_tallies > 1 and self.total >= 2 * self.min_leaf
                and min(entropy, self.total) >= self.min_gain - self.tolerance)

    cdef void try_features(self, const int32_t* features, int n) noexcept nogil:
        cdef int[BATCH] batch
        cdef int i, n_waiting = 0
        cdef const Feature* info
        cdef bint can_count = self.is_whole and self.n_tallies <= MAX_WIDTH
        for i in range(n):
            if features[i] >= self.tie_ranks.shape[0]:  # a later label of a chain
                continue
            info = &self.node.features.features[features[i]]
            if can_count and info.is_column and is_ordered(info) and info.n_codes <= BINS_PER_EXAMPLE * self.node.size:
                batch[n_waiting] = features[i]
                n_waiting += 1
                if n_waiting == BATCH:
                    try_histograms(self, batch, n_waiting)
                    n_waiting = 0
            else:
                try_sweeps(self, features[i])
        if n_waiting:
            try_histograms(self, batch, n_waiting)


cdef inline int width_for(int n_classes) noexcept nogil:
    return 4 if n_classes <= 4 else 8 if n_classes <= 8 else MAX_WIDTH


cdef inline bint is_ordered(const Feature* info) noexcept nogil:
    return not info.nominal or info.n_codes <= 2


cdef inline double times_log(Splitter s, double weight) noexcept nogil:
    if s.is_whole:
        return s.n_log_n[<int>weight]
    return weight * log2(weight) if weight > 0 else 0


cdef inline double mixing(Splitter s, double part, double whole) noexcept nogil:
    """The bits that it takes to say of each example whether it belongs to the part."""
    return times_log(s, whole) - times_log(s, part) - times_log(s, whole - part)


cdef inline void offer(Splitter s, Split split) noexcept nogil:
    if split.gain >= s.best.gain - s.tolerance and (
        s.best.feature < 0
        or split.gain > s.best.gain + s.tolerance
        or s.tie_ranks[split.feature] < s.tie_ranks[s.best.feature]
    ):
        s.best = split


# Histograms

cdef void write_table(Splitter s) noexcept nogil:
    """Put each example's weight into the float of its class, and into that of the sum."""
    cdef int i, row
    cdef float* floats
    s.width = width_for(s.n_tallies)
    for i in range(s.node.size):
        row = s.node.rows[i]
        floats = &s.table[<size_t>row * s.width]
        memset(floats, 0, s.width * sizeof(float))
        floats[s.tally_of_row[row]] = floats[ALL] = <float>s.weights[row]


cdef void try_histograms(Splitter s, const int* features, int n) noexcept nogil:
    cdef const uint8_t* columns[BATCH]
    cdef const Feature* info
    cdef int i
    if not s.width:
        write_table(s)
    cdef size_t stride = (s.node.features.max_column_codes + 1) * s.width
    for i in range(n):
        info = &s.node.features.features[features[i]]
        columns[i] = &s.node.features.cells[info.first_item]
        memset(&s.bins[i * stride], 0, (info.n_codes + 1) * s.width * sizeof(float))
    fill_histograms(&s.bins[0], stride, &s.table[0], s.width, columns, 1, n, s.node.rows, s.node.size)
    for i in range(n):
        try_thresholds(s, features[i], &s.bins[i * stride], False)


cdef void try_thresholds(Splitter s, int feature, const float* bins, bint missing_goes_first) noexcept nogil:
    """Rate the threshold below each bin that holds examples; the last is that of the missing values."""
    cdef const double* n_log_n = &s.n_log_n[0]
    cdef Py_ssize_t[MAX_WIDTH] first, second  # the weight of each class on both sides
    cdef Py_ssize_t c, moved, rest, n_first = 0, n_second = 0, n_classes = s.n_tallies, width = s.width
    cdef int code, lower = -1, n_codes = s.node.features.features[feature].n_codes
    cdef const float* missing = bins + n_codes * width
    cdef double gain = 0, entropy = 0
    rest = <Py_ssize_t>missing[ALL]
    for c in reversed(range(n_classes)):
        moved = <Py_ssize_t>missing[c] if c else rest
        rest -= moved
        first[c] = moved * missing_goes_first
        second[c] = <Py_ssize_t>s.tallies[c].total - moved * (missing_goes_first or not s.keeps_missing)
        n_first, n_second = n_first + first[c], n_second + second[c]
        entropy -= n_log_n[first[c] + second[c]]
    entropy += n_log_n[n_first + n_second]
    cdef const float* counts
    for code in range(n_codes + (s.keeps_missing and not missing_goes_first)):
        counts = bins + code * width
        rest = <Py_ssize_t>counts[ALL]
        if not rest:
            continue
        if lower >= 0 and gain >= s.best.gain - s.tolerance and min(n_first, n_second) >= s.min_leaf:
            offer(s, Split(gain, feature, lower, code, missing_goes_first))
        lower, n_first, n_second = code, n_first + rest, n_second - rest
        gain = entropy - n_log_n[n_first] - n_log_n[n_second]
        for c in range(1, n_classes):
            moved = <Py_ssize_t>counts[c]
            first[c], second[c], rest = first[c] + moved, second[c] - moved, rest - moved
            gain += n_log_n[first[c]] + n_log_n[second[c]]
        first[0], second[0] = first[0] + rest, second[0] - rest
        gain += n_log_n[first[0]] + n_log_n[second[0]]
    if s.keeps_missing and missing[ALL] and not missing_goes_first:
        try_thresholds(s, feature, bins, True)


# Sweeps

cdef void try_sweeps(Splitter s, int feature) noexcept nogil:
    cdef const Feature* info = &s.node.features.features[feature]
    cdef int n = s.node.list_items(feature), n_known = n
    cdef const Item* items = &s.node.items[0]
    if n == 0:
        return
    while n_known and items[n_known - 1].code == info.n_codes:
        n_known -= 1
    cdef int n_kept = n if s.keeps_missing else n_known
    cdef int default = info.default_code if n < s.node.size else -1
    s.n_usable = s.node.size - (n - n_kept)
    add_to_totals(s, n_kept, n, -1)
    if not is_ordered(info):
        try_values(s, feature, n_known, n_kept, default)
    else:
        sweep(s, feature, n_known, n_known, default)
        if n_kept > n_known:
            sweep(s, feature, n_known, n_kept, default)
            move(s, n_known, n_kept)
            rate(s, feature, info.n_codes - 1, info.n_codes, False)
            move_back(s, n_known, n_kept)
    add_to_totals(s, n_kept, n, 1)


cdef void sweep(Splitter s, int feature, int n_known, int end_of_missing, int default) noexcept nogil:
    """Move the items towards the default code, whose examples are not listed: from below, then from above.

    The missing values in items[n_known:end_of_missing] go ahead of them.
    """
    cdef const Item* items = &s.node.items[0]
    cdef bint with_missing = end_of_missing > n_known
    cdef int first = 0, end = 0, n_below = n_known
    if default >= 0:
        n_below = 0
        while n_below < n_known and items[n_below].code < default:
            n_below += 1
    if n_below:
        move(s, n_known, end_of_missing)
        for end in range(1, n_below):
            if items[end].code != items[first].code:
                move(s, first, end)
                rate(s, feature, items[first].code, items[end].code, with_missing)
                first = end
        if default >= 0:
            move(s, first, n_below)
            rate(s, feature, items[first].code, default, with_missing)
        move_back(s, 0, end_of_missing)
    if n_below < n_known:
        move(s, n_known, end_of_missing)
        first = end = n_known
        while items[n_below].code != items[end - 1].code:
            while items[first - 1].code == items[end - 1].code:
                first -= 1
            move(s, first, end)
            rate(s, feature, items[first - 1].code, items[first].code, not with_missing)
            end = first
        move(s, n_below, end)
        rate(s, feature, default, items[n_below].code, not with_missing)
        move_back(s, n_below, end_of_missing)


cdef void try_values(Splitter s, int feature, int n_known, int n_kept, int default) noexcept nogil:
    """Rate each value of a nominal feature against all others, the missing ones included if they are kept."""
    cdef const Item* items = &s.node.items[0]
    cdef int end, first = 0
    for end in range(1, n_known + 1):
        if end == n_known or items[end].code != items[first].code:
            move(s, first, end)
            rate(s, feature, items[first].code, -1, False)
            move_back(s, first, end)
            first = end
    if default >= 0:
        move(s, 0, n_kept)
        rate(s, feature, default, -1, False)
        move_back(s, 0, n_kept)


cdef void add_to_totals(Splitter s, int first, int end, double sign) noexcept nogil:
    cdef int i, row
    for i in range(first, end):
        row = s.node.items[i].row
        s.tallies[s.tally_of_row[row]].total += sign * s.weights[row]
        s.total += sign * s.weights[row]


cdef inline void move(Splitter s, int first, int end) noexcept nogil:
    """Take items[first:end] to the swept side."""
    cdef const Item* items = &s.node.items[0]
    cdef const double* weights = &s.weights[0]
    cdef const int32_t* tally_of_row = &s.tally_of_row[0]
    cdef Tally* tallies = &s.tallies[0]
    cdef double weight, moved = s.moved
    cdef int i, c
    for i in range(first, end):
        c, weight = tally_of_row[items[i].row], weights[items[i].row]
        tallies[c].moved += weight
        moved += weight
        if not tallies[c].is_stale:
            tallies[c].is_stale, s.stale[s.n_stale] = True, c
            s.n_stale += 1
    s.moved = moved
    s.n_moved += end - first


cdef inline void move_back(Splitter s, int first, int end) noexcept nogil:
    """End a sweep that has moved nothing but items[first:end]."""
    cdef bint clears_all = s.n_tallies <= end - first
    cdef Tally* tally
    cdef int i
    for i in range(s.n_tallies if clears_all else end - first):
        tally = &s.tallies[i if clears_all else s.tally_of_row[s.node.items[first + i].row]]
        tally.moved, tally.mixing, tally.is_stale = 0, 0, False
    s.moved, s.class_mixing, s.n_moved, s.n_stale = 0, 0, 0, 0


cdef inline void rate(Splitter s, int feature, int lower, int upper, bint missing_goes_first) noexcept nogil:
    """Offer the split into what has been moved and the rest. Only the classes that have changed are visited."""
    if not 0 < s.n_moved < s.n_usable or (s.min_leaf and min(s.moved, s.total - s.moved) < s.min_leaf):
        return
    cdef Tally* tally
    cdef double before, class_mixing = s.class_mixing
    cdef int i
    for i in range(s.n_stale):
        tally = &s.tallies[s.stale[i]]
        before = tally.mixing
        tally.mixing, tally.is_stale = mixing(s, tally.moved, tally.total), False
        class_mixing += tally.mixing - before
    s.n_stale, s.class_mixing = 0, class_mixing
    offer(s, Split(mixing(s, s.moved, s.total) - class_mixing, feature, lower, upper, missing_goes_first))
