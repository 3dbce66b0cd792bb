"""The search for the best condition on each feature (Algorithms 8 to 10), shared by all learners.

Each layout of features has a scan, which adds up the covered examples on one side of every split: columns by
histograms, entries in their sorted order, and indicators all at once. All of them end in `keep_best`.
Where the features ask for it, sets of categories and the missing values are then tried from the same sums.
"""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memmove

import numpy as np

from workbench._core.features.coded cimport ABOVE, AT_MOST, EQUAL, IN, KNOWN, UNEQUAL, Feature, is_set
from workbench._core.features.filters cimport find_runs, masked_positions, masked_rows, prefetch_list
from workbench._core.induction.category_sets cimport MOST_MEMBERS, Categories, grow_set
from workbench._core.induction.statistics cimport rate_splits
from workbench._core.induction.sums cimport (
    add_sums, clear_sums, copy_sum, count_examples, cumulate, largest, next_reaching, nth, pack_bins, subtract_sum,
    sum_rows,
)

from workbench._core.buffers import aligned_zeros

cdef extern from *:
    """
    #ifdef _OPENMP
    #include <omp.h>
    #else
    #define omp_get_max_threads() INT_MAX
    #endif
    """
    int omp_get_max_threads()

cdef enum:
    GROUP_SIZE = 8  # features whose histograms are filled together, while the rows are in the cache
    CACHED_FLOATS = 65536  # how much of the statistics that is
    SUM_BLOCK = 2048  # rows added one after another; longer sums are sums of such blocks, to keep float32 accurate
    HISTOGRAM_BLOCK = 32768  # the same for a histogram, whose bins share the rows
    BATCH_FLOATS = 4096  # candidates are rated in batches that fit the first-level cache
    THIN = 16  # a cover of fewer than one example in this many reads its codes by row
    MIN_BATCH = 8
    MAX_BATCH = 256
    PARALLEL_WORK = 500000  # additions below which starting threads costs more than it saves
    TIES = 16  # in a chain, each of which lets a slightly worse refinement win
    MOST_ORDERED = 64  # features; among more, a long one that comes last keeps no thread waiting for long
    ENTRY_WORK = 12  # additions that take as long as checking whether an entry is covered
    RATING_WORK = 6  # and as rating a sum, for each of its floats

# One thread's search through the splits of one feature.
cdef struct Scan:
    const Feature* feature
    int n_covered
    Sum present  # over the covered examples, less those whose value is missing: they are on neither side
    Sum sums  # room for a batch of candidates
    Workspace* space
    Refinement* best

# One side of a candidate among the sums of a batch.
cdef struct Winner:
    int position  # -1 if there is none
    bint is_outside


def available_threads():
    """Return how many threads OpenMP allows here, which respects the limits of an outer parallel run.

    A build without OpenMP sets no limit: its loops run in turn, but Python's own pools can still use threads.
    """
    return omp_get_max_threads()


cdef class Search:
    """Finds refinements that cover at least `min_coverage` examples, on the statistics' threads.

    Without `negations`, a nominal feature is tested only for equality.
    """

    def __init__(self, CodedFeatures features, Statistics statistics, int min_coverage=1,
                 IndicatorSums indicators=None, bint negations=True):
        self.negations = negations
        self.features, self.statistics, self.indicators = features, statistics, indicators
        self.min_coverage, self.n_threads = max(1, min_coverage), statistics.n_threads
        self.workspaces = <Workspace*>PyMem_Malloc(self.n_threads * sizeof(Workspace))
        if not self.workspaces:
            raise MemoryError
        self.histogram_size = (features.max_column_codes + 1) * <size_t>statistics.max_sum_width
        self.memory = []
        if features.descriptions["tests_sets"].any():
            self.members = np.empty((features.n_features, MOST_MEMBERS), dtype=np.int32)
        for thread in range(self.n_threads):
            allocate(self, thread)
        if self.n_threads > 1:
            self.block_sums = new_floats(self, (features.n_rows // SUM_BLOCK + 1) * <size_t>statistics.max_sum_width)

    def __dealloc__(self):
        PyMem_Free(self.workspaces)

    cdef int refine(self, Cover cover, Sum total, bint is_summed, const int32_t* features, int n, Wanted wanted,
                    Refinement* best) noexcept nogil:
        cdef int i, first, n_columns = 0
        for i in range(n):
            n_columns += self.features.features[features[i]].is_column
        for i in range(self.n_threads):
            self.workspaces[i].wanted = wanted
        # A cover makes its views on demand, which must not happen on several threads.
        if n_columns:
            cover.rows()
        if n_columns < n:
            cover.flags()
        self.sums_total = features if not is_summed and n_columns == n > 0 else NULL
        if not (is_summed or self.sums_total):
            self.add_up(total, cover.rows(), cover.size)
        if self.n_threads > 1 and expected_work(self, cover, total, features, n) >= PARALLEL_WORK:
            refine_in_parallel(self, cover, total, features, n, n_columns, best)
        else:
            for i in range((n + GROUP_SIZE - 1) // GROUP_SIZE):
                first = i * GROUP_SIZE
                refine_group(self, cover, total, features + first, min(n - first, <int>GROUP_SIZE), best + first, 0)
        if self.indicators is None or self.interrupted:
            return n
        scan_indicators(self, cover, total, best + n)
        return n + 1

    cdef int number_set(self, Refinement* found) except -1 nogil:
        if is_set(found.comparison):
            found.lower = number_members(self, found.feature, found.lower)
        return 0

    cdef void add_up(self, Sum sum, const int32_t* rows, int n) noexcept nogil:
        cdef int i, n_blocks = (n + SUM_BLOCK - 1) // SUM_BLOCK
        cdef Sum blocks = Sum(self.block_sums, sum.layout)
        if self.n_threads == 1 or n_blocks < 2 or <double>n * sum.layout.width < PARALLEL_WORK:
            add_in_blocks(self, sum, rows, n, &self.workspaces[0])
            return
        for i in prange(n_blocks, num_threads=self.n_threads, schedule="static"):
            add_in_blocks(self, nth(blocks, i), rows + i * SUM_BLOCK, min(n - i * SUM_BLOCK, <int>SUM_BLOCK),
                          &self.workspaces[threadid()])
        copy_sum(sum, blocks)
        for i in range(1, n_blocks):  # in the order of one thread, for the same bits
            add_sums(sum, nth(blocks, i), 1)

    cdef float quality(self, Sum sum) noexcept nogil:
        cdef float inside, outside
        rate_splits(self.statistics, -1, 0, sum, 1, sum, &inside, &outside, 0)
        return inside


cdef int number_members(Search search, int feature, int size) except -1 with gil:
    cdef const double* categories = &search.features.low[search.features.features[feature].first_code]
    return search.features.number_set(feature, [<int>categories[search.members[feature, i]] for i in range(size)])


cdef float* new_floats(Search search, size_t n) except NULL:
    cdef float[::1] floats = aligned_zeros(n)
    search.memory.append(floats)
    return &floats[0]


cdef int32_t* new_indices(Search search, size_t n) except NULL:
    cdef int32_t[::1] indices = np.zeros(n, dtype=np.int32)
    search.memory.append(indices)
    return &indices[0]


cdef allocate(Search search, int thread):
    cdef Workspace* space = &search.workspaces[thread]
    cdef size_t width = search.statistics.max_sum_width, n_entries = search.features.max_entries
    cdef size_t n_indicators = 0 if search.indicators is None else search.indicators.n
    cdef size_t n_rated = max(n_indicators, <size_t>MAX_BATCH)
    space.thread = thread
    space.histograms = new_floats(search, 2 * GROUP_SIZE * search.histogram_size)
    space.sums = new_floats(search, max(search.histogram_size, max(n_indicators, <size_t>MIN_BATCH) * width,
                                        <size_t>BATCH_FLOATS))
    space.inside, space.outside = new_floats(search, n_rated), new_floats(search, n_rated)
    space.total, space.present = new_floats(search, width), new_floats(search, width)
    space.carry, space.scratch = new_floats(search, width), new_floats(search, width)
    space.rows, space.bounds = new_indices(search, n_entries + 1), new_indices(search, n_entries + 3)
    space.codes = new_indices(search, max(n_entries + 2, n_rated))
    info = search.features.descriptions
    cdef size_t n_categories = info["n_codes"][info["tests_sets"] == 1].max(initial=0)
    if n_categories:
        space.categories = new_floats(search, (n_categories + 1) * width)
        space.candidates = new_indices(search, n_categories)


cdef void add_in_blocks(Search search, Sum sum, const int32_t* rows, int n, Workspace* space) noexcept nogil:
    cdef int32_t[2] bounds = [0, min(n, <int>SUM_BLOCK)]
    cdef Sum block = Sum(space.scratch, sum.layout)
    search.statistics.sum_groups(sum, rows, bounds, 1)
    while bounds[1] < n and not search.interrupted:
        bounds[0], bounds[1] = bounds[1], min(n, bounds[1] + SUM_BLOCK)
        search.statistics.sum_groups(block, rows, bounds, 1)
        add_sums(sum, block, 1)


# Sharing out the features. One thread scans the whole of a feature, so no result depends on the threads.

cdef double expected_work(Search search, Cover cover, Sum total, const int32_t* features, int n) noexcept nogil:
    cdef const Feature* feature
    cdef double n_covered, work = 0, share = cover.size / <double>search.features.n_rows
    cdef int i
    for i in range(n):
        feature = &search.features.features[features[i]]
        n_covered = share * feature.n_items
        work += (n_covered + RATING_WORK * min(n_covered, <double>feature.n_codes)) * total.layout.width
        work += 0 if feature.is_column else ENTRY_WORK * <double>feature.n_items
    return work


cdef void refine_in_parallel(Search search, Cover cover, Sum total, const int32_t* features, int n, int n_columns,
                             Refinement* best) noexcept nogil:
    """Columns gain from sharing a group; lists of entries differ in length, and are dealt out one by one."""
    cdef int i, first, step = 1
    if 2 * n_columns > n:
        step = min((n + search.n_threads - 1) // search.n_threads, <int>GROUP_SIZE)
    cdef bint is_ordered = step == 1 and n <= MOST_ORDERED
    cdef int[MOST_ORDERED] order
    if is_ordered:
        order_longest_first(order, search.features, features, n)
    for i in prange((n + step - 1) // step, num_threads=search.n_threads, schedule="dynamic"):
        first = order[i] if is_ordered else i * step
        refine_group(search, cover, total, features + first, min(step, n - first), best + first, threadid())


cdef void order_longest_first(int* order, CodedFeatures coded, const int32_t* features, int n) noexcept nogil:
    cdef int i, at
    for i in range(n):
        at = i
        while at and coded.features[features[order[at - 1]]].n_items < coded.features[features[i]].n_items:
            order[at] = order[at - 1]
            at -= 1
        order[at] = i


cdef void refine_group(Search search, Cover cover, Sum total, const int32_t* features, int n, Refinement* best,
                       int thread) noexcept nogil:
    """Scan up to GROUP_SIZE features. Their entries are fetched while their histograms are filled."""
    cdef Workspace* space = &search.workspaces[thread]
    cdef Scan scan = Scan(NULL, cover.size, total, Sum(space.sums, total.layout), space, NULL)
    cdef Sum histogram = Sum(space.histograms, total.layout)
    cdef const Feature* columns[GROUP_SIZE]
    cdef Refinement[GROUP_SIZE] found  # not in `best`, whose cache lines other threads write to
    cdef Sum own_total = Sum(space.total, total.layout) if search.sums_total else total
    cdef int i, n_columns = 0
    for i in range(n):
        found[i] = Refinement(-INFINITY, 0, 0, features[i], 0, 0, 0)
        scan.feature = &search.features.features[features[i]]
        if scan.feature.is_column:
            columns[n_columns] = scan.feature
            n_columns += 1
        else:
            prefetch_list(&search.features.entry_rows[scan.feature.first_item], scan.feature.n_items)
    if not search.interrupted:
        if n_columns:
            sum_columns(search, cover, columns, n_columns, histogram)
        for i in range(n):
            scan.feature, scan.present, scan.best = &search.features.features[features[i]], own_total, &found[i]
            if search.sums_total:
                sum_rows(own_total.floats, histogram.floats, total.layout.width, total.layout.width,
                         &search.features.counting[0], scan.feature.n_codes + 1)
                if features + i == search.sums_total:
                    copy_sum(total, own_total)
            if scan.feature.is_column:
                scan_histogram(search, &scan, histogram)
                histogram.floats += search.histogram_size
            else:
                scan_entries(search, &scan, cover)
            if scan.feature.tests_missing:
                scan_missing(search, &scan, own_total)
            if improves(found[i].quality, space.wanted.enough):
                space.wanted = Wanted(found[i].quality, found[i].quality)
    memcpy(best, found, n * sizeof(Refinement))


# Columns (Algorithm 10). A histogram is a sum for each code, and then one for the missing values.

cdef void sum_columns(Search search, Cover cover, const Feature** columns, int n, Sum histograms) noexcept nogil:
    """Fill a histogram per column. Each further block of rows goes to a spare set, and is added from there."""
    cdef int c, end, row = 0, step = max(CACHED_FLOATS // histograms.layout.width, 64)
    cdef const int32_t* rows = cover.rows()
    cdef size_t stride = search.histogram_size
    cdef Sum target = histograms
    cdef const uint8_t* cells[GROUP_SIZE]
    cdef bint by_row = search.features.has_cells_by_row and cover.size < search.features.n_rows // THIN
    cdef size_t cell_step = search.features.cells_by_row.shape[1] if by_row else 1
    for c in range(n):
        if by_row:
            cells[c] = &search.features.cells_by_row[0, columns[c].first_item // search.features.n_rows]
        else:
            cells[c] = &search.features.cells[columns[c].first_item]
    while row < cover.size:
        for c in range(n):
            clear_sums(shifted(target, c * stride), columns[c].n_codes + 1)
        end = min(cover.size, row + HISTOGRAM_BLOCK)
        while row < end:
            search.statistics.fill_histograms(target, stride, cells, cell_step, n, rows + row, min(step, end - row))
            row = min(end, row + step)
        if target.floats != histograms.floats:
            for c in range(n):
                add_sums(shifted(histograms, c * stride), shifted(target, c * stride), columns[c].n_codes + 1)
        target = shifted(histograms, GROUP_SIZE * stride)


cdef inline Sum shifted(Sum sums, size_t n_floats) noexcept nogil:
    return Sum(sums.floats + n_floats, sums.layout)


cdef void scan_histogram(Search search, Scan* scan, Sum bins) noexcept nogil:
    """A category's candidate is its own bin; a threshold's is the running sum of the bins up to it."""
    cdef bint nominal = scan.feature.nominal
    cdef Sum missing = nth(bins, scan.feature.n_codes)
    cdef int n = pack_bins(scan.sums.floats, scan.space.codes, bins.floats, scan.feature.n_codes, bins.layout.width,
                           bins.layout.count_at, not nominal, scan.space.scratch)
    if count_examples(missing):
        set_aside(scan, missing)
    keep_best_split(search, scan, scan.space.codes, n if nominal else n - 1)
    if scan.feature.tests_sets:
        keep_categories(scan, 0, n)
        scan_sets(search, scan, n)


cdef inline void set_aside(Scan* scan, Sum missing) noexcept nogil:
    cdef Sum present = Sum(scan.space.present, missing.layout)
    subtract_sum(present, scan.present, missing)
    scan.present = present


# Entries (Algorithm 9). The covered ones are gathered in the workspace, in a group for each code.

cdef void scan_entries(Search search, Scan* scan, Cover cover) noexcept nogil:
    """Examples with the default code are never visited: their sum is the total minus the rest."""
    cdef const Feature* feature = scan.feature
    cdef Workspace* space = scan.space
    cdef const int32_t* bounds = space.bounds
    cdef Sum missing
    cdef int implicit = -1, n_groups = group_entries(search.features, feature, cover, space)
    if n_groups == 0:
        return
    cdef bint has_implicit = cover.size > bounds[n_groups]
    if n_groups == 1 and space.codes[0] < feature.n_codes and (feature.n_codes == 2 or not feature.nominal):
        if has_implicit:
            rate_only_split(search, scan)
        return
    if space.codes[n_groups - 1] == feature.n_codes:
        n_groups -= 1
        missing = Sum(space.present, scan.sums.layout)
        add_in_blocks(search, missing, space.rows + bounds[n_groups], bounds[n_groups + 1] - bounds[n_groups], space)
        set_aside(scan, missing)
    if has_implicit:
        implicit = insert_empty_group(space, n_groups, feature.default_code)
        n_groups += 1
    if n_groups >= (1 if feature.nominal else 2):
        rate_groups(search, scan, n_groups, implicit)


cdef int group_entries(CodedFeatures coded, const Feature* feature, Cover cover, Workspace* space) noexcept nogil:
    """Returns the number of groups. Group g has the code codes[g] and the rows rows[bounds[g]:bounds[g + 1]]."""
    cdef const int32_t* entry_rows = &coded.entry_rows[feature.first_item]
    cdef const int32_t* entry_codes = &coded.entry_codes[feature.first_item]
    cdef int n = feature.n_items
    if feature.only_code >= 0:
        n = masked_rows(space.rows, entry_rows, n, cover.flags(), cover.size, coded.n_rows)
        space.bounds[0], space.bounds[1], space.codes[0] = 0, n, feature.only_code
        return n > 0
    n = masked_positions(space.rows, entry_rows, n, cover.flags())
    return find_runs(space.rows, n, entry_rows, entry_codes, space.codes, space.bounds)


cdef int insert_empty_group(Workspace* space, int n_groups, int code) noexcept nogil:
    cdef int at = 0
    while at < n_groups and space.codes[at] < code:
        at += 1
    memmove(space.codes + at + 1, space.codes + at, (n_groups - at) * sizeof(int32_t))
    memmove(space.bounds + at + 1, space.bounds + at, (n_groups - at + 1) * sizeof(int32_t))
    space.codes[at] = code
    return at


cdef void rate_groups(Search search, Scan* scan, int n_groups, int implicit) noexcept nogil:
    """Rate the splits among the groups, in batches. The group `implicit` is the default code's, and lists no rows."""
    cdef int n, first = 0, width = scan.sums.layout.width
    cdef int batch = batch_size(width)
    cdef Workspace* space = scan.space
    cdef const int32_t* bounds = space.bounds
    cdef Sum carry = Sum(space.carry, scan.sums.layout)  # over the batches so far
    cdef bint has_implicit, nominal = scan.feature.nominal
    clear_sums(carry, 1)
    while first < n_groups and not search.interrupted:
        n = min(batch, n_groups - first)
        has_implicit = first <= implicit < first + n
        if not (nominal or has_implicit) and bounds[first + n] - bounds[first] <= SUM_BLOCK:
            search.statistics.cumulate_groups(scan.sums, space.rows, bounds + first, n, carry, space.scratch)
        else:
            sum_batch(search, scan, bounds + first, n)
            if has_implicit:
                fill_implicit(search, scan, implicit - first, n_groups, n == n_groups)
            if not nominal:
                cumulate(scan.sums.floats, n, width, carry.floats, space.scratch)
        keep_best_split(search, scan, space.codes + first, n if nominal else min(n, n_groups - 1 - first))
        if scan.feature.tests_sets:
            keep_categories(scan, first, n)
        first += n
    if scan.feature.tests_sets and not search.interrupted:
        scan_sets(search, scan, n_groups)


cdef inline int batch_size(int width) noexcept nogil:
    return min(max(BATCH_FLOATS // width // MIN_BATCH * MIN_BATCH, <int>MIN_BATCH), <int>MAX_BATCH)


cdef void sum_batch(Search search, Scan* scan, const int32_t* bounds, int n) noexcept nogil:
    cdef int g
    if bounds[n] - bounds[0] <= SUM_BLOCK:
        search.statistics.sum_groups(scan.sums, scan.space.rows, bounds, n)
        return
    for g in range(n):
        add_in_blocks(search, nth(scan.sums, g), scan.space.rows + bounds[g], bounds[g + 1] - bounds[g], scan.space)


cdef void fill_implicit(Search search, Scan* scan, int place, int n_groups, bint is_only_batch) noexcept nogil:
    """Write the total minus all the listed rows to this place among the batch's sums."""
    cdef Sum implicit = nth(scan.sums, place)
    cdef int g
    if not is_only_batch:
        add_in_blocks(search, implicit, scan.space.rows, scan.space.bounds[n_groups], scan.space)
        subtract_sum(implicit, scan.present, implicit)
        return
    copy_sum(implicit, scan.present)
    for g in range(n_groups):
        if g != place:
            subtract_sum(implicit, implicit, nth(scan.sums, g))


cdef void rate_only_split(Search search, Scan* scan) noexcept nogil:
    """The short cut for examples that have the default code or one other, as a word is absent or present."""
    cdef int side, code = scan.space.codes[0], default_code = scan.feature.default_code
    cdef int listed = code > default_code  # the side of the examples with entries: 0 is low and 1 is high
    cdef int32_t[2] codes = [min(code, default_code), max(code, default_code)]
    cdef float[2] qualities
    cdef int[2] coverages
    sum_batch(search, scan, scan.space.bounds, 1)
    rate_splits(search.statistics, scan.best.feature, inside_test(scan) + listed, scan.sums, 1, scan.present,
                &qualities[listed], &qualities[1 - listed], scan.space.thread)
    if search.has_runs:
        rule_out(search, scan.feature, codes, 1, &qualities[0], &qualities[1])
    coverages[listed], coverages[1 - listed] = scan.space.bounds[1], scan.n_covered - scan.space.bounds[1]
    for side in range(2):
        if coverages[side] >= search.min_coverage and challenge(
                search, scan, 0, side != listed, qualities[side], qualities[1 - side], coverages[side]):
            describe_split(scan, codes, side)


# Sets of categories, and missing values. They come last, and so lose a tie against a plainer condition.

cdef inline void keep_categories(Scan* scan, int first, int n) noexcept nogil:
    cdef size_t width = scan.sums.layout.width
    memcpy(scan.space.categories + first * width, scan.sums.floats, n * width * sizeof(float))


cdef void scan_sets(Search search, Scan* scan, int n) noexcept nogil:
    """Try a set to keep and a set to leave out, among the n categories that were kept."""
    cdef Workspace* space = scan.space
    cdef Categories categories = Categories(
        scan.best.feature, space.thread, n, Sum(space.categories, scan.sums.layout), scan.present,
        batch_size(scan.sums.layout.width), scan.sums, space.inside, space.outside, space.candidates)
    cdef int32_t[MOST_MEMBERS] members
    cdef int i, size, is_outside
    cdef Winner winner
    for is_outside in range(2 if n > 3 else 0):
        size = grow_set(search.statistics, &categories, is_outside, nth(categories.sums, n), members)
        if size < 2:
            continue
        copy_sum(scan.sums, nth(categories.sums, n))
        winner = keep_best(search, scan, IN, NULL, 1, False)
        if winner.position >= 0:
            scan.best.comparison, scan.best.lower = IN + winner.is_outside, size
            for i in range(size):
                search.members[scan.best.feature, i] = space.codes[members[i]]


cdef void scan_missing(Search search, Scan* scan, Sum total) noexcept nogil:
    """The feature's own scan has set the missing values aside, if any are covered."""
    if not 0 < count_examples(scan.present) < scan.n_covered:
        return
    copy_sum(scan.sums, scan.present)
    scan.present = total
    cdef Winner winner = keep_best(search, scan, KNOWN, NULL, 1, False)
    if winner.position >= 0:
        scan.best.comparison = KNOWN + winner.is_outside


# Indicators. Each is a candidate, and they yield one refinement among them.

cdef void scan_indicators(Search search, Cover cover, Sum total, Refinement* best) noexcept nogil:
    cdef Workspace* space = &search.workspaces[0]
    cdef Scan scan = Scan(NULL, cover.size, total, Sum(space.sums, total.layout), space, best)
    best[0] = Refinement(-INFINITY, 0, 0, 0, 0, 0, 0)
    cdef int n = search.indicators.list_splits(cover, scan.sums, space.codes)
    cdef Winner winner = keep_best(search, &scan, ABOVE, NULL, n, True)
    if winner.position < 0:
        return
    cdef int indicator = space.codes[winner.position], lower = search.indicators.lowers[indicator]
    cdef int32_t[2] codes = [lower, lower + 1]
    best.feature = search.indicators.features[indicator]
    scan.feature = &search.features.features[best.feature]
    # Inside are the examples that have the indicator: the high ones, unless the default code is high.
    describe_split(&scan, codes, winner.is_outside == (scan.feature.default_code > lower))


# Choosing among candidates.

cdef Winner keep_best(Search search, Scan* scan, int comparison, const int32_t* codes, int n,
                      bint all_split) noexcept nogil:
    """Rate the scan's first n sums and their complements, and return the last that beat the best so far.

    `comparison` is what selects the sums' examples. `codes` are as in `keep_best_split`, and otherwise NULL.
    `all_split` says that each of the sums has examples on both sides.
    """
    cdef Winner winner = Winner(-1, False)
    cdef float* inside = scan.space.inside
    cdef float* outside = scan.space.outside
    cdef int i, side, coverage, n_present = count_examples(scan.present)
    cdef float most, least = scan.space.wanted.least - TIES * noise(scan.space.wanted.least)  # that a contender needs
    if n <= 0:
        return winner
    rate_splits(search.statistics, scan.best.feature, comparison, scan.sums, n, scan.present, inside, outside,
                scan.space.thread)
    if codes and (search.has_runs or not search.negations):
        rule_out(search, scan.feature, codes, n, inside, outside)
    if all_split and search.min_coverage == 1:  # all are valid, so vector passes can skip all but the best
        most = largest(inside, outside, n)
        if most < least or most < scan.best.quality - noise(scan.best.quality):
            return winner
        least = most - 2 * noise(most)
    i = next_reaching(inside, outside, 0, n, least)
    while i < n:
        coverage = count_examples(nth(scan.sums, i))
        for side in range(2):
            if search.min_coverage <= coverage < scan.n_covered and challenge(
                    search, scan, i, side, outside[i] if side else inside[i], inside[i] if side else outside[i], coverage):
                winner = Winner(i, side)
            coverage = n_present - coverage
        i = next_reaching(inside, outside, i + 1, n, least)
    return winner


cdef inline int inside_test(const Scan* scan) noexcept nogil:
    return EQUAL if scan.feature.nominal else AT_MOST


cdef inline void keep_best_split(Search search, Scan* scan, const int32_t* codes, int n) noexcept nogil:
    """`keep_best` for one feature, whose sum i is that of the category codes[i], or of all codes up to it."""
    cdef Winner winner = keep_best(search, scan, inside_test(scan), codes, n, not scan.feature.nominal)
    if winner.position >= 0:
        describe_split(scan, codes + winner.position, winner.is_outside)


cdef void rule_out(Search search, const Feature* feature, const int32_t* codes, int n, float* inside,
                   float* outside) noexcept nogil:
    """Take the quality from the negations and the thresholds that this search does not allow."""
    cdef int i
    for i in range(n):
        if feature.nominal:
            if not search.negations and feature.n_codes > 2:  # of two values, "not this" is "the other"
                outside[i] = -INFINITY
        elif search.has_runs:
            if search.runs[feature.first_code + codes[i]] == search.runs[feature.first_code + codes[i + 1]]:
                inside[i] = outside[i] = -INFINITY


cdef inline bint challenge(Search search, Scan* scan, int position, bint is_outside, float quality, float rest,
                           int coverage) noexcept nogil:
    """Let one side of the scan's sum at `position` take the place of the best refinement, if it beats that."""
    cdef Refinement* best = scan.best
    if search.statistics.has_support and quality > -INFINITY and not improves(best.quality, quality):
        coverage = search.statistics.support(nth(scan.sums, position), scan.present.floats if is_outside else NULL,
                                             scan.space.thread)
    if not beats(quality, coverage, best):
        return False
    best.rest = rest
    best.quality, best.coverage = max(quality, best.quality), coverage  # so that ties cannot drift downwards
    return True


cdef inline void describe_split(Scan* scan, const int32_t* codes, bint is_outside) noexcept nogil:
    """Make the best refinement test the category codes[0], or the threshold between it and codes[1]."""
    scan.best.lower = codes[0]
    if scan.feature.nominal:
        scan.best.comparison = UNEQUAL if is_outside else EQUAL
    else:
        scan.best.comparison, scan.best.upper = ABOVE if is_outside else AT_MOST, codes[1]
