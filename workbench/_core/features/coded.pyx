"""Coded features, and the sets of examples that conditions on them cover."""

from libc.string cimport memcpy, memset

import numpy as np

from workbench._core.features.bits cimport word_of_flags
from workbench._core.features.filters cimport list_flagged, mask_by_range, masked_rows, partition_rows, set_flags

cdef enum:
    SHORT_LIST = 8192  # rows
    FLAGS_PER_STORE = 64  # that are copied in the time it takes to set a single one

FEATURE = np.dtype(
    [("first_code", "i8"), ("first_item", "i8"), ("n_items", "i4"), ("n_codes", "i4"), ("default_code", "i4"),
     ("only_code", "i4"), ("nominal", "u1"), ("is_column", "u1"), ("can_split", "u1"), ("tests_missing", "u1"),
     ("tests_sets", "u1")],
    align=True,
)
CONDITION = np.dtype(
    [("value", "f8"), ("below", "f8"), ("above", "f8"), ("feature", "i4"), ("comparison", "i4"), ("code", "i4")],
    align=True,
)


cdef inline double midpoint(double below, double above) noexcept nogil:
    cdef double middle = below / 2 + above / 2
    return middle if below <= middle < above else below  # neighbouring floats have nothing between them


cdef class CodedFeatures:
    """What the search knows of the feature matrix; built by `coding.code_features`."""

    def __init__(self, int n_rows, bint binned, features, low, high, cells, entry_rows, entry_codes):
        self.n_rows, self.n_features, self.binned = n_rows, len(features), binned
        self.features = self.descriptions = features
        self.low, self.high, self.cells = low, high, cells
        # One spare entry, so that a last feature without entries still has an address.
        self.entry_rows, self.entry_codes = np.append(entry_rows, np.int32(0)), np.append(entry_codes, np.int32(0))
        is_column = features["is_column"] == 1
        self.max_column_codes = features["n_codes"][is_column].max(initial=0)
        self.max_entries = features["n_items"][~is_column].max(initial=0)
        self.counting = np.arange(max(n_rows, self.max_column_codes + 1), dtype=np.int32)
        self.splittable = np.flatnonzero(features["can_split"]).astype(np.int32)
        self.set_numbers, self.set_memory = {}, [np.empty(0, dtype=np.int32)]

    def keep_by_row(self):
        """Also store the columns by example, in which form a thin cover of a large table touches less memory."""
        if len(self.cells):
            self.cells_by_row = np.ascontiguousarray(np.reshape(self.cells, (-1, self.n_rows)).T)
            self.has_cells_by_row = True

    @property
    def has_sets(self):
        """Whether any set has a number yet."""
        return bool(self.set_numbers)

    def members_of(self, int number):
        """Return the categories in a set."""
        return [self.sets[number + 1 + i] for i in range(self.sets[number])]

    cpdef int number_set(self, int feature, members) except -1:
        cdef int32_t[::1] items
        key = (feature, *sorted(members))
        while self.n_set_items + len(key) > len(self.set_memory[0]):
            items = larger = np.empty(2 * (self.n_set_items + len(key)), dtype=np.int32)
            # Other threads may have run while that was allocated, but none does from here on.
            if self.n_set_items + len(key) <= len(larger):
                memcpy(&items[0], self.sets, self.n_set_items * sizeof(int32_t))
                self.set_memory.insert(0, larger)
                self.sets = &items[0]
        cdef int i, number = self.set_numbers.setdefault(key, self.n_set_items)
        if number == self.n_set_items:
            for i in range(len(key)):
                (<int32_t*>self.sets)[number + i] = key[i] if i else len(key) - 1
            self.n_set_items += len(key)
        return number

    cdef Condition condition(self, int feature, int comparison, int lower, int upper) noexcept nogil:
        cdef Condition made
        cdef const Feature* info = &self.features[feature]
        cdef const double* low = &self.low[info.first_code]
        cdef const double* high = &self.high[info.first_code]
        made.feature, made.comparison, made.code = feature, comparison, lower
        if comparison > UNEQUAL:
            made.value = made.below = made.above = 0
            return made
        if info.nominal:
            if comparison == UNEQUAL and info.n_codes == 2:  # "is the other" reads better than "is not this"
                made.comparison, made.code = EQUAL, 1 - lower
            made.value = made.below = made.above = low[made.code]
            return made
        made.value = midpoint(high[lower], low[upper])
        if upper > lower + 1:  # examples outside the cover lie in between, and fall where their values say
            made.code = min(self.code_of(feature, comparison, made.value), upper - 1)
        made.below, made.above = high[made.code], low[made.code + 1]
        if self.binned:  # section 7.2: the thresholds are those between the bins, whatever is covered
            made.value = midpoint(made.below, made.above)
        return made

    cdef int code_of(self, int feature, int comparison, double value) noexcept nogil:
        cdef const Feature* info = &self.features[feature]
        cdef int middle, last_below = -1, first_above = info.n_codes
        while first_above - last_below > 1:
            middle = (last_below + first_above) // 2
            if self.low[info.first_code + middle] <= value:
                last_below = middle
            else:
                first_above = middle
        if comparison >= EQUAL and last_below >= 0 and self.low[info.first_code + last_below] != value:
            return -1
        return last_below


cdef class Cover:
    """A set of examples: all of them, or those that `members` flags."""

    def __init__(self, CodedFeatures features, members=None):
        self.features = features
        mask = np.zeros(features.n_rows + 64, dtype=np.uint8)  # it is read 64 bytes at a time
        mask[: features.n_rows] = 1 if members is None else members
        self.mask = mask
        self.listing, self.removed = np.empty((2, features.n_rows + 9), dtype=np.int32)
        self.n_words = (features.n_rows + 63) // 64
        self.words = np.empty(self.n_words, dtype=np.uint64)
        self.recount()

    def members(self):
        """Return a flag per example."""
        self.flags()
        return np.array(self.mask[: self.features.n_rows], dtype=bool)

    cdef void reset(self, Cover source) noexcept nogil:
        cdef int n_rows = self.features.n_rows
        if self.is_listed and source.is_listed and self.size + source.size < n_rows // FLAGS_PER_STORE:
            set_flags(&self.mask[0], &self.listing[0], self.size, False)
            set_flags(&self.mask[0], &source.listing[0], source.size, True)
        else:
            memcpy(&self.mask[0], source.flags(), n_rows)
        self.size, self.n_removed = source.size, -1
        # A long list of most rows is seldom needed, and made as fast as it is copied.
        self.is_listed = source.is_listed and self.size < min(SHORT_LIST + n_rows // 4, n_rows)
        if self.is_listed:
            memcpy(&self.listing[0], &source.listing[0], self.size * sizeof(int32_t))

    cdef void recount(self) noexcept nogil:
        self.is_listed, self.n_removed = False, -1
        own_list(self)

    cdef const int32_t* rows(self) noexcept nogil:
        return &self.features.counting[0] if self.size == self.features.n_rows else own_list(self)

    cdef const uint8_t* flags(self) noexcept nogil:
        return &self.mask[0]

    cdef const uint64_t* bits(self) noexcept nogil:
        cdef int i
        for i in range(self.n_words):
            self.words[i] = word_of_flags(&self.mask[64 * i])
        return &self.words[0]

    cdef void restrict_to(self, const Condition* condition) noexcept nogil:
        cdef const Feature* info = &self.features.features[condition.feature]
        if not info.is_column:
            restrict_by_entries(self, info, condition)
        elif self.size < self.features.n_rows or condition.comparison > UNEQUAL:
            restrict_by_column(self, info, condition)
        else:
            mask_by_column(self, info, condition)
            if 2 * self.size > self.features.n_rows:  # the removed examples are of use only if they are the fewer
                self.n_removed = list_flagged(&self.removed[0], &self.mask[0], 0, self.features.n_rows, False)

    cdef void restrict_mask(self, const Condition* condition) noexcept nogil:
        cdef const Feature* info = &self.features.features[condition.feature]
        if info.is_column and condition.comparison <= UNEQUAL:
            mask_by_column(self, info, condition)
        else:
            self.restrict_to(condition)
            self.n_removed = -1


cdef int32_t* own_list(Cover cover) noexcept nogil:
    if not cover.is_listed:
        cover.size = list_flagged(&cover.listing[0], &cover.mask[0], 0, cover.features.n_rows, True)
        cover.is_listed = True
    return &cover.listing[0]


cdef bint admits(CodedFeatures features, const Condition* condition, int code) noexcept nogil:
    """`satisfies` for the other operators."""
    cdef const Feature* info = &features.features[condition.feature]
    if code == info.n_codes or not is_set(condition.comparison):
        return (code == info.n_codes) == (condition.comparison == MISSING)
    cdef const int32_t* members = features.sets + condition.code + 1
    cdef int category = <int>features.low[info.first_code + code]
    cdef int n_up_to = end_of_code(members, 0, members[-1], category)
    return (n_up_to > 0 and members[n_up_to - 1] == category) == (condition.comparison == IN)


cdef void mask_by_column(Cover cover, const Feature* info, const Condition* condition) noexcept nogil:
    """Read the whole column, which vectors make faster than going through a long list."""
    cdef int comparison = condition.comparison, code = condition.code, missing = info.n_codes
    cdef int lowest = code + 1 if comparison == ABOVE else max(code, 0) if comparison == EQUAL else 0
    cdef int end = code + 1 if comparison in (AT_MOST, EQUAL) else missing
    cdef int but = code if comparison == UNEQUAL and code >= 0 else missing
    cover.size = mask_by_range(&cover.mask[0], &cover.features.cells[info.first_item], cover.features.n_rows, lowest,
                               end - lowest, but)
    cover.is_listed, cover.n_removed = False, -1


cdef void restrict_by_column(Cover cover, const Feature* info, const Condition* condition) noexcept nogil:
    """Go through the covered rows, and look each one's code up in a table of those that pass."""
    cdef const uint8_t* cells = &cover.features.cells[info.first_item]
    cdef int32_t* rows = own_list(cover)
    cdef int32_t* removed = &cover.removed[0]
    cdef uint8_t[256] passes
    cdef int i, size = cover.size
    cdef int missing = info.n_codes, comparison = condition.comparison, limit = condition.code
    if comparison > UNEQUAL:
        for i in range(missing + 1):
            passes[i] = admits(cover.features, condition, i)
    else:
        for i in range(missing + 1):
            passes[i] = satisfies(i, missing, comparison, limit)
    cdef int kept = partition_rows(rows, size, cells, passes, removed)
    set_flags(&cover.mask[0], removed, size - kept, False)
    cover.size, cover.n_removed = kept, size - kept


cdef inline int end_of_code(const int32_t* codes, int first, int end, int code) noexcept nogil:
    """The position after the last of the sorted codes[first:end] that is at most `code`."""
    cdef int middle
    while first < end:
        middle = (first + end) // 2
        if codes[middle] <= code:
            first = middle + 1
        else:
            end = middle
    return first


cdef inline bint holds(Cover cover, const Condition* condition, int code, int missing) noexcept nogil:
    if condition.comparison > UNEQUAL:
        return admits(cover.features, condition, code)
    return satisfies(code, missing, condition.comparison, condition.code)


cdef inline int last_alike(const Condition* condition, int code, int missing) noexcept nogil:
    """A code up to which the condition says the same of all from `code` on."""
    if code == missing or is_set(condition.comparison):
        return code
    if condition.comparison > UNEQUAL or code > condition.code:
        return missing - 1
    return max(code, condition.code - 1)


cdef void restrict_by_entries(Cover cover, const Feature* info, const Condition* condition) noexcept nogil:
    """Touch only the feature's entries, however many examples are covered."""
    cdef const int32_t* rows = &cover.features.entry_rows[info.first_item]
    cdef const int32_t* codes = &cover.features.entry_codes[info.first_item]
    cdef uint8_t* mask = &cover.mask[0]
    cdef int first, end = 0, n = 0, n_codes_found = 0, missing = info.n_codes
    # If the examples without an entry stay, find the entries that go; and otherwise those that stay.
    cdef bint drop_found = info.default_code < 0 or holds(cover, condition, info.default_code, missing)
    cdef int32_t* found = &cover.removed[0] if drop_found else &cover.listing[0]
    while end < info.n_items:  # the entries are sorted, and go in runs of which the condition says the same
        first, end = end, end_of_code(codes, end, info.n_items, last_alike(condition, codes[end], missing))
        if holds(cover, condition, codes[first], missing) != drop_found:
            n += masked_rows(found + n, rows + first, end - first, mask, cover.size, cover.features.n_rows)
            n_codes_found += codes[end - 1] - codes[first] + 1
    if not drop_found:
        memset(mask, 0, cover.features.n_rows)
    set_flags(mask, found, n, not drop_found)
    cover.size = cover.size - n if drop_found else n
    cover.n_removed = n if drop_found else -1
    cover.is_listed = not drop_found and n_codes_found <= 1  # the rows of one code ascend
