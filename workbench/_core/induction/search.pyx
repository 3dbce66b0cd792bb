"""The search for the best condition on each feature (Algorithms 8 to 10), shared by all learners."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY
from libc.string cimport memcpy, memmove, memset

import numpy as np

from workbench._core.features.coded cimport ABOVE, AT_MOST, EQUAL, UNEQUAL
from workbench._core.features.filters cimport find_runs, masked_positions, masked_rows, prefetch_list
from workbench._core.induction.sums cimport (
    add_scaled, cumulate, cumulate_row_groups, fill_histograms, largest, next_reaching, pack_bins,
)

from workbench._core.buffers import aligned_zeros

cdef extern from *:
    """
    #ifdef _OPENMP
    #include <omp.h>
    #else
    #define omp_get_max_threads() 1
    #endif
    """
    int omp_get_max_threads()

cdef enum:
    JOB_FEATURES = 8  # features whose histograms are filled together, while the rows are in the cache
    CACHED_FLOATS = 65536  # how much of the table that is
    SUM_BLOCK = 2048  # rows added one after another; longer sums are sums of such blocks
    HISTOGRAM_BLOCK = 32768
    BATCH_FLOATS = 4096  # candidates are rated in batches that fit the first-level cache
    MIN_BATCH = 8
    MAX_BATCH = 256
    PARALLEL_WORK = 500000  # additions below which starting threads costs more than it saves
    ORDERED_JOBS = 64  # among more, a long one that comes last keeps no thread waiting for long
    ENTRY_WORK = 12  # additions that take as long as checking whether an entry is covered
    RATING_WORK = 6  # and as rating a sum, for each of its floats


def available_threads():
    """Return how many threads OpenMP allows here, which respects the limits of an outer parallel run."""
    return omp_get_max_threads()


cdef class Search:
    """Finds refinements that cover at least `min_coverage` examples, on the statistics' threads."""

    def __init__(self, CodedFeatures features, Statistics statistics, int min_coverage=1):
        self.features, self.statistics = features, statistics
        self.min_coverage, self.n_threads = max(1, min_coverage), statistics.n_threads
        self.workspaces = <Workspace*>PyMem_Malloc(self.n_threads * sizeof(Workspace))
        if not self.workspaces:
            raise MemoryError
        self.histogram_size = (features.max_column_codes + 1) * <size_t>statistics.max_sum_width
        self.memory = []
        for thread in range(self.n_threads):
            allocate(self, thread)
        if self.n_threads > 1:
            self.block_sums = new_floats(self, (features.n_rows // SUM_BLOCK + 1) * <size_t>statistics.max_sum_width)

    def __dealloc__(self):
        PyMem_Free(self.workspaces)

    cdef void refine(self, Cover cover, const float* total, const int32_t* features, int n,
                     Refinement* best) noexcept nogil:
        cdef int i, first, n_columns = 0, step = JOB_FEATURES
        for i in range(n):
            n_columns += self.features.features[features[i]].is_column
        if n_columns:
            cover.rows()  # listed here, before threads share it
        if self.n_threads == 1 or expected_work(self, cover, features, n) < PARALLEL_WORK:
            for i in range((n + step - 1) // step):
                first = i * step
                refine_job(self, cover, total, features + first, min(step, n - first), best + first, 0)
            return
        # Columns gain from sharing a job; lists of entries differ in length, and are dealt out one by one.
        step = min(step, (n + self.n_threads - 1) // self.n_threads) if 2 * n_columns > n else 1
        cdef bint is_ordered = step == 1 and n <= ORDERED_JOBS
        cdef int[ORDERED_JOBS] order
        if is_ordered:
            order_longest_first(order, self.features, features, n)
        for i in prange((n + step - 1) // step, num_threads=self.n_threads, schedule="dynamic"):
            first = order[i] if is_ordered else i * step
            refine_job(self, cover, total, features + first, min(step, n - first), best + first, threadid())

    cdef void add_up(self, float* sum, const int32_t* rows, int n) noexcept nogil:
        cdef int i, n_blocks = (n + SUM_BLOCK - 1) // SUM_BLOCK, width = self.statistics.sum_width
        if self.n_threads == 1 or n_blocks < 2 or <double>n * width < PARALLEL_WORK:
            add_in_blocks(self, sum, rows, n, &self.workspaces[0])
            return
        for i in prange(n_blocks, num_threads=self.n_threads, schedule="static"):
            add_in_blocks(self, self.block_sums + i * <size_t>width if i else sum, rows + i * SUM_BLOCK,
                          min(n - i * SUM_BLOCK, <int>SUM_BLOCK), &self.workspaces[threadid()])
        for i in range(1, n_blocks):
            add_scaled(sum, sum, 1, self.block_sums + i * <size_t>width, width)

    cdef float quality(self, const float* sum) noexcept nogil:
        cdef float inside, outside
        self.statistics.rate(sum, 1, sum, &inside, &outside, 0)
        return inside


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
    space.thread = thread
    space.histograms = new_floats(search, 2 * JOB_FEATURES * search.histogram_size)
    space.sums = new_floats(search, max(search.histogram_size, MIN_BATCH * width, <size_t>BATCH_FLOATS))
    space.inside, space.outside = new_floats(search, MAX_BATCH), new_floats(search, MAX_BATCH)
    space.present = new_floats(search, width)
    space.carry, space.scratch = new_floats(search, width), new_floats(search, width)
    space.rows, space.bounds = new_indices(search, n_entries + 1), new_indices(search, n_entries + 3)
    space.codes = new_indices(search, max(n_entries + 2, <size_t>MAX_BATCH))


cdef double expected_work(Search search, Cover cover, const int32_t* features, int n) noexcept nogil:
    cdef const Feature* info
    cdef double n_covered, work = 0, share = cover.size / <double>search.features.n_rows
    cdef int i
    for i in range(n):
        info = &search.features.features[features[i]]
        n_covered = share * info.n_items
        work += (n_covered + RATING_WORK * min(n_covered, <double>info.n_codes)) * search.statistics.sum_width
        work += 0 if info.is_column else ENTRY_WORK * <double>info.n_items
    return work


cdef void order_longest_first(int* order, CodedFeatures coded, const int32_t* features, int n) noexcept nogil:
    cdef int i, at
    for i in range(n):
        at = i
        while at and coded.features[features[order[at - 1]]].n_items < coded.features[features[i]].n_items:
            order[at] = order[at - 1]
            at -= 1
        order[at] = i


cdef void add_in_blocks(Search search, float* sum, const int32_t* rows, int n, Workspace* space) noexcept nogil:
    cdef int32_t[2] bounds = [0, min(n, <int>SUM_BLOCK)]
    search.statistics.sum_groups(sum, rows, bounds, 1)
    while bounds[1] < n and not search.interrupted:
        bounds[0], bounds[1] = bounds[1], min(n, bounds[1] + SUM_BLOCK)
        search.statistics.sum_groups(space.scratch, rows, bounds, 1)
        add_scaled(sum, sum, 1, space.scratch, search.statistics.sum_width)


cdef void refine_job(Search search, Cover cover, const float* total, const int32_t* features, int n,
                     Refinement* best, int thread) noexcept nogil:
    cdef Workspace* space = &search.workspaces[thread]
    cdef const Feature* info
    cdef const Feature* columns[JOB_FEATURES]
    cdef Refinement[JOB_FEATURES] found  # not in `best`, whose cache lines other threads write to
    cdef int i, n_columns = 0
    for i in range(n):
        found[i] = Refinement(-INFINITY, 0, features[i], 0, 0, 0)
        info = &search.features.features[features[i]]
        if info.is_column:
            columns[n_columns] = info
            n_columns += 1
        else:
            prefetch_list(&search.features.entry_rows[info.first_item], info.n_items)
    if n_columns and not search.interrupted:
        sum_columns(search, cover, columns, n_columns, space)
    n_columns = 0
    for i in range(0 if search.interrupted else n):
        info = &search.features.features[features[i]]
        if info.is_column:
            scan_histogram(search, info, space.histograms + n_columns * search.histogram_size, total,
                           cover.size, space, &found[i])
            n_columns += 1
        else:
            scan_entries(search, cover, info, total, space, &found[i])
    memcpy(best, found, n * sizeof(Refinement))


cdef void sum_columns(Search search, Cover cover, const Feature** columns, int n, Workspace* space) noexcept nogil:
    cdef int c, width = search.statistics.width, step = max(CACHED_FLOATS // width, 64)
    cdef int row = 0, end
    cdef const int32_t* rows = &cover.listing[0]
    cdef float* target = space.histograms
    cdef size_t stride = search.histogram_size
    cdef const uint8_t* cells[JOB_FEATURES]
    for c in range(n):
        cells[c] = &search.features.cells[columns[c].first_item]
    while row < cover.size:
        for c in range(n):
            memset(target + c * stride, 0, (columns[c].n_codes + 1) * width * sizeof(float))
        end = min(cover.size, row + HISTOGRAM_BLOCK)
        while row < end:
            fill_histograms(target, stride, search.statistics.table, width, cells, n, rows + row, min(step, end - row))
            row = min(end, row + step)
        if target != space.histograms:
            for c in range(n):
                add_scaled(space.histograms + c * stride, space.histograms + c * stride, 1, target + c * stride,
                           (columns[c].n_codes + 1) * width)
        target = space.histograms + JOB_FEATURES * stride


cdef void scan_histogram(Search search, const Feature* info, const float* bins, const float* total,
                         int n_covered, Workspace* space, Refinement* best) noexcept nogil:
    cdef int width = search.statistics.width
    cdef const float* missing = bins + info.n_codes * <size_t>width
    cdef int n = pack_bins(space.sums, space.codes, bins, info.n_codes, width, not info.nominal, space.scratch)
    if missing[width - 1] > 0:
        add_scaled(space.present, total, -1, missing, width)
        total = space.present
    keep_best(search, info, space.codes, n if info.nominal else n - 1, total, n_covered, space, best)


cdef void scan_entries(Search search, Cover cover, const Feature* info, const float* total,
                       Workspace* space, Refinement* best) noexcept nogil:
    """Algorithm 9. Examples with the default code are never visited: their sum is the total minus the rest."""
    cdef const int32_t* bounds = space.bounds
    cdef int implicit = -1, n_groups = group_entries(search.features, info, cover, space)
    if n_groups == 0:
        return
    cdef bint has_implicit = cover.size > bounds[n_groups]
    if n_groups == 1 and space.codes[0] < info.n_codes and (info.n_codes == 2 or not info.nominal):
        if has_implicit:
            rate_only_split(search, info, total, cover.size, space, best)
        return
    if space.codes[n_groups - 1] == info.n_codes:  # the missing values
        n_groups -= 1
        add_in_blocks(search, space.present, space.rows + bounds[n_groups], bounds[n_groups + 1] - bounds[n_groups],
                      space)
        add_scaled(space.present, total, -1, space.present, search.statistics.sum_width)
        total = space.present
    if has_implicit:
        implicit = insert_empty_group(space, n_groups, info.default_code)
        n_groups += 1
    if n_groups >= 2 - info.nominal:
        rate_groups(search, info, n_groups, implicit, total, cover.size, space, best)


cdef void rate_groups(Search search, const Feature* info, int n_groups, int implicit, const float* total,
                      int n_covered, Workspace* space, Refinement* best) noexcept nogil:
    """Rate the splits among the workspace's groups, in batches. The group `implicit` lists no rows."""
    cdef int n, first = 0, width = search.statistics.sum_width
    cdef int batch = min(max(BATCH_FLOATS // width // MIN_BATCH * MIN_BATCH, <int>MIN_BATCH), <int>MAX_BATCH)
    cdef const int32_t* bounds = space.bounds
    cdef bint has_implicit
    memset(space.carry, 0, width * sizeof(float))
    while first < n_groups and not search.interrupted:
        n = min(batch, n_groups - first)
        has_implicit = first <= implicit < first + n
        if width == search.statistics.width and not (info.nominal or has_implicit) and (
                bounds[first + n] - bounds[first] <= SUM_BLOCK):
            cumulate_row_groups(space.sums, search.statistics.table, width, space.rows, bounds + first, n,
                                space.carry, space.scratch)
        else:
            sum_batch(search, bounds + first, n, space)
            if has_implicit:
                fill_implicit(search, implicit - first, n_groups, n == n_groups, total, space)
            if not info.nominal:
                cumulate(space.sums, n, width, space.carry, space.scratch)
        keep_best(search, info, space.codes + first, n if info.nominal else min(n, n_groups - 1 - first),
                  total, n_covered, space, best)
        first += n


cdef void fill_implicit(Search search, int place, int n_groups, bint is_only_batch, const float* total,
                        Workspace* space) noexcept nogil:
    """Write the total minus all the listed rows to this place among the batch's sums."""
    cdef int g, width = search.statistics.sum_width
    cdef float* implicit = space.sums + place * <size_t>width
    if not is_only_batch:
        add_in_blocks(search, implicit, space.rows, space.bounds[n_groups], space)
        add_scaled(implicit, total, -1, implicit, width)
        return
    memcpy(implicit, total, width * sizeof(float))
    for g in range(n_groups):
        if g != place:
            add_scaled(implicit, implicit, -1, space.sums + g * <size_t>width, width)


cdef void rate_only_split(Search search, const Feature* info, const float* total, int n_covered, Workspace* space,
                          Refinement* best) noexcept nogil:
    """The examples have the default code or one other, as a word is absent or present."""
    cdef int side, code = space.codes[0]
    cdef bint is_low = code < info.default_code
    cdef int32_t[2] codes = [min(code, info.default_code), max(code, info.default_code)]
    cdef float[2] qualities  # of the lower code's examples, and of the others
    cdef int[2] coverages
    sum_batch(search, space.bounds, 1, space)
    search.statistics.rate(space.sums, 1, total, &qualities[not is_low], &qualities[is_low], space.thread)
    coverages[not is_low], coverages[is_low] = space.bounds[1], n_covered - space.bounds[1]
    for side in range(2):
        if coverages[side] >= search.min_coverage:
            challenge(best, info, codes, side, qualities[side], coverages[side])


cdef int group_entries(CodedFeatures features, const Feature* info, Cover cover, Workspace* space) noexcept nogil:
    """Gather the covered entries into the workspace, in groups of one code. Returns the number of groups."""
    cdef const int32_t* entry_rows = &features.entry_rows[info.first_item]
    cdef const int32_t* entry_codes = &features.entry_codes[info.first_item]
    cdef int n = info.n_items
    if info.only_code >= 0:
        n = masked_rows(space.rows, entry_rows, n, &cover.mask[0], cover.size, features.n_rows)
        space.bounds[0], space.bounds[1], space.codes[0] = 0, n, info.only_code
        return n > 0
    n = masked_positions(space.rows, entry_rows, n, &cover.mask[0])
    return find_runs(space.rows, n, entry_rows, entry_codes, space.codes, space.bounds)


cdef int insert_empty_group(Workspace* space, int n_groups, int code) noexcept nogil:
    cdef int at = 0
    while at < n_groups and space.codes[at] < code:
        at += 1
    memmove(space.codes + at + 1, space.codes + at, (n_groups - at) * sizeof(int32_t))
    memmove(space.bounds + at + 1, space.bounds + at, (n_groups - at + 1) * sizeof(int32_t))
    space.codes[at] = code
    return at


cdef void sum_batch(Search search, const int32_t* bounds, int n, Workspace* space) noexcept nogil:
    cdef int g
    if bounds[n] - bounds[0] <= SUM_BLOCK:
        search.statistics.sum_groups(space.sums, space.rows, bounds, n)
        return
    for g in range(n):
        add_in_blocks(search, space.sums + g * <size_t>search.statistics.sum_width, space.rows + bounds[g],
                      bounds[g + 1] - bounds[g], space)


cdef void keep_best(Search search, const Feature* info, const int32_t* codes, int n, const float* present,
                    int n_covered, Workspace* space, Refinement* best) noexcept nogil:
    """Rate the workspace's first n sums and their complements, and let them challenge `best`."""
    if n <= 0:
        return
    cdef const float* inside = space.inside
    cdef const float* outside = space.outside
    cdef const float* counts = space.sums + search.statistics.width - 1
    cdef size_t stride = search.statistics.sum_width
    cdef int i, side, coverage, n_present = <int>present[search.statistics.width - 1]
    cdef float quality, contender = -INFINITY
    search.statistics.rate(space.sums, n, present, space.inside, space.outside, space.thread)
    if search.min_coverage == 1 and not info.nominal:  # every candidate is valid, so only the best matter
        contender = largest(inside, outside, n)
        if contender < best.quality - noise(best.quality):
            return
        contender -= 2 * noise(contender)
    i = next_reaching(inside, outside, 0, n, contender)
    while i < n:
        for side in range(2):
            quality = outside[i] if side else inside[i]
            coverage = n_present - <int>counts[i * stride] if side else <int>counts[i * stride]
            if search.min_coverage <= coverage < n_covered:
                challenge(best, info, codes + i, side, quality, coverage)
        i = next_reaching(inside, outside, i + 1, n, contender)


cdef inline void challenge(Refinement* best, const Feature* info, const int32_t* codes, bint is_outside,
                           float quality, int coverage) noexcept nogil:
    """Replace `best` if it is beaten by one side of the split at codes[0]."""
    if not beats(quality, coverage, best):
        return
    best.quality, best.coverage, best.lower = max(quality, best.quality), coverage, codes[0]
    if info.nominal:
        best.comparison = UNEQUAL if is_outside else EQUAL
    else:
        best.comparison, best.upper = ABOVE if is_outside else AT_MOST, codes[1]
