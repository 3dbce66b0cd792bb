from libc.stdint cimport int32_t

cdef extern from "full_hessian.h" nogil:
    ctypedef struct Objective:
        int n_labels, padded
        float l1, l2
        int head_size
        float head_threshold
        int negative_bins, positive_bins
        double bin_share

    bint takes_all_labels(const Objective*)
    float shrunk(float gradient, float l1)
    float gain(float gradient, float hessian, float l1, float l2)
    float regularised(float hessian, float l2)
    float choose_labels(const Objective*, const float* sum, int32_t* group, float* scratch)
    void rate_by_diagonal(const Objective*, const float* sums, size_t stride, int n, const float* total,
                          float* inside, float* outside, int32_t* group, float* scratch)

    int whole_vectors(int n)
    size_t triangle_size(int n_labels)
    size_t full_scratch_size(const Objective*)
    int bins_for(double share, int n_labels)
    int most_unknowns(const Objective*)
    int group_labels(const Objective*, const float* sum, bint choose, int32_t* group, float* scratch)
    void sum_full_hessians(const Objective*, float* sums, int sum_width, const float* table,
                           const float* hessian_factors, const int32_t* rows, const int32_t* bounds, int n_groups)
    void multiply_off_diagonal(float* out, const float* direction, int padded, const float* table,
                               const float* hessian_factors, const int32_t* rows, int n)
    void rate_by_full_hessian(const Objective*, const float* sums, int sum_width, int n, const float* total,
                              float* inside, float* outside, int32_t* group, float* scratch)
