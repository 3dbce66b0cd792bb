from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

# In pairs of opposites, but for the last. Only MISSING holds for a missing value.
cpdef enum Operator:
    AT_MOST
    ABOVE
    EQUAL
    UNEQUAL
    KNOWN
    MISSING
    IN
    NOT_IN
    ALSO  # a further member of a stored set; see category_sets.py

cdef struct Condition:
    double value  # the threshold, or the category's index
    double below  # the training values next to a threshold; any number in [below, above) splits alike
    double above
    int32_t feature
    int32_t comparison  # an Operator
    int32_t code  # the last code at or below the threshold, or the category's code; -1 if there is none
    # For a set, `code` is the number that `CodedFeatures.number_set` has given it.

# A feature's codes run from 0 to n_codes - 1, and n_codes stands for a missing value. They are stored as
# a column with one cell per example, or as (row, code) entries sorted by code that omit the default code.
cdef struct Feature:
    int64_t first_code  # into low and high
    int64_t first_item  # into cells, or into entry_rows and entry_codes
    int32_t n_items
    int32_t n_codes
    int32_t default_code  # -1 if every example has an entry
    int32_t only_code  # that of all the entries, as for a word's presence; -1 if they differ
    uint8_t nominal
    uint8_t is_column
    uint8_t can_split  # whether any condition on it leaves out some examples and keeps others
    uint8_t tests_missing  # whether the search tries KNOWN and MISSING
    uint8_t tests_sets


cdef class CodedFeatures:
    cdef readonly int n_rows, n_features, max_column_codes, max_entries
    cdef readonly object splittable  # the indices of the features that can yield a condition
    cdef readonly object descriptions  # `features` as an array of FEATURE
    cdef bint binned
    cdef const int32_t[::1] counting  # 0, 1, 2 and so on, for each example and for each code of a column
    cdef Feature[::1] features
    cdef const double[::1] low, high  # the extreme values of each code
    cdef uint8_t[::1] cells
    cdef const uint8_t[:, ::1] cells_by_row  # the same with a row per example, if `keep_by_row` was called
    cdef bint has_cells_by_row
    cdef readonly const int32_t[::1] entry_rows, entry_codes
    cdef const int32_t* sets  # at each set's number: its size, and then its categories in ascending order
    cdef dict set_numbers
    cdef list set_memory  # the outgrown arrays too, which another thread may still be reading
    cdef int n_set_items

    # The condition that separates two codes of a numeric feature, or tests `lower` of a nominal one.
    # For a set, `lower` is its number.
    cdef Condition condition(self, int feature, int comparison, int lower, int upper) noexcept nogil
    # The `code` of a condition of which only the value is known.
    cdef int code_of(self, int feature, int comparison, double value) noexcept nogil
    # The same members of the same feature always get the same number.
    cpdef int number_set(self, int feature, members) except -1


# A set of examples that conditions narrow down. It is kept as a mask, and other views are made on demand.
cdef class Cover:
    cdef CodedFeatures features
    cdef readonly int size
    cdef uint8_t[::1] mask
    cdef int32_t[::1] listing
    cdef uint64_t[::1] words
    cdef int n_words
    cdef bint is_listed, is_packed  # whether `listing` and `words` are up to date
    cdef int32_t[::1] removed  # the examples that the last `restrict_to` took out, if n_removed >= 0
    cdef int n_removed

    cdef void reset(self, Cover source) noexcept nogil
    cdef void recount(self) noexcept nogil  # makes it the set that was written to `mask`
    cdef void restrict_to(self, const Condition* condition) noexcept nogil
    # The same for a large set that will not be listed soon. It does not tell which examples were removed.
    cdef void restrict_mask(self, const Condition* condition) noexcept nogil
    # Each view is valid until the set changes.
    cdef const uint8_t* flags(self) noexcept nogil  # a byte per example, 1 for a member
    cdef const int32_t* rows(self) noexcept nogil  # ascending
    cdef const uint64_t* bits(self) noexcept nogil


cdef inline bint is_set(int comparison) noexcept nogil:
    return comparison == IN or comparison == NOT_IN


cdef inline bint satisfies(int code, int missing, int comparison, int limit) noexcept nogil:
    """For the four operators that compare with one code."""
    if comparison == AT_MOST:
        return code <= limit
    if comparison == ABOVE:
        return (code > limit) & (code != missing)
    if comparison == EQUAL:
        return code == limit
    return (code != limit) & (code != missing)
