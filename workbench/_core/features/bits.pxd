from libc.stdint cimport int32_t, uint8_t, uint64_t

cdef extern from "bits.h" nogil:
    ctypedef struct Tally:
        double positive, negative
        int n_positive, size

    uint64_t word_of_flags(const uint8_t* mask)
    void intersect(uint64_t* out, const uint64_t* a, const uint64_t* b, int n_words)
    int count_members(const uint64_t* a, int n_words)
    int count_differences(const uint64_t* a, const uint64_t* b, int n_words)
    int list_members(int32_t* rows, const uint64_t* a, const uint64_t* without, int n_words)
    void count_covers(int32_t* counts, uint64_t* uncovered, const uint64_t* cover, int change, int n_words)
    Tally tally(const uint64_t* a, const uint64_t* b, const uint64_t* positives, const double* weights, int n_words)
