from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy, memset

cdef extern from "sums.h" nogil:
    enum: LANES
    void sum_rows(float* sum, const float* table, size_t stride, int width, const int32_t* rows, int n)
    void sum_row_groups(float* sums, const float* table, int width, const int32_t* rows,
                        const int32_t* bounds, int n_groups)
    void fill_histograms(float* bins, size_t stride, const float* table, int width, const uint8_t** codes,
                         size_t step, int n_features, const int32_t* rows, int n)
    int pack_bins(float* sums, int32_t* codes, const float* bins, int n_bins, int width, int count_at,
                  bint cumulative, float* scratch)
    void cumulate(float* sums, int n, int width, float* carry, float* scratch)
    void cumulate_row_groups(float* sums, const float* table, int width, const int32_t* rows,
                             const int32_t* bounds, int n_groups, float* carry, float* scratch)
    void add_scaled(float* out, const float* a, float factor, const float* b, size_t n)
    int next_reaching(const float* a, const float* b, int i, int n, float least)
    float largest(const float* a, const float* b, int n)


cdef struct SumLayout:
    int width  # floats in a sum: 4 or a multiple of 8
    int count_at  # which of them counts the examples; only the statistics know what the others mean


# The statistics of a set of examples, added up; or the first of several such sums that lie side by side.
cdef struct Sum:
    float* floats
    SumLayout layout


cdef inline Sum nth(Sum sums, size_t n) noexcept nogil:
    return Sum(sums.floats + n * sums.layout.width, sums.layout)


cdef inline int count_examples(Sum sum) noexcept nogil:
    return <int>sum.floats[sum.layout.count_at]


cdef inline void clear_sums(Sum sums, size_t n) noexcept nogil:
    memset(sums.floats, 0, n * sums.layout.width * sizeof(float))


cdef inline void copy_sum(Sum out, Sum sum) noexcept nogil:
    memcpy(out.floats, sum.floats, sum.layout.width * sizeof(float))


cdef inline void add_sums(Sum sums, Sum more, size_t n) noexcept nogil:
    add_scaled(sums.floats, sums.floats, 1, more.floats, n * sums.layout.width)


cdef inline void subtract_sum(Sum out, Sum whole, Sum part) noexcept nogil:
    add_scaled(out.floats, whole.floats, -1, part.floats, whole.layout.width)
