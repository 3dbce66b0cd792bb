from libc.stdint cimport int32_t, uint8_t

cdef extern from "sums.h" nogil:
    enum: LANES
    void sum_rows(float* sum, const float* table, size_t stride, int width, const int32_t* rows, int n)
    void sum_row_groups(float* sums, const float* table, int width, const int32_t* rows,
                        const int32_t* bounds, int n_groups)
    void fill_histograms(float* bins, size_t stride, const float* table, int width, const uint8_t** codes,
                         int n_features, const int32_t* rows, int n)
    int pack_bins(float* sums, int32_t* codes, const float* bins, int n_bins, int width, bint cumulative,
                  float* scratch)
    void cumulate(float* sums, int n, int width, float* carry, float* scratch)
    void cumulate_row_groups(float* sums, const float* table, int width, const int32_t* rows,
                             const int32_t* bounds, int n_groups, float* carry, float* scratch)
    void add_scaled(float* out, const float* a, float factor, const float* b, size_t n)
    int next_reaching(const float* a, const float* b, int i, int n, float least)
    float largest(const float* a, const float* b, int n)
