from libc.stdint cimport int32_t, uint8_t

cdef extern from "filters.h" nogil:
    void set_flags(uint8_t* mask, const int32_t* rows, int n, bint flag)
    int list_flagged(int32_t* out, const uint8_t* mask, int first, int end, bint flag)
    int mask_by_range(uint8_t* mask, const uint8_t* cells, int n, int lowest, int n_codes, int but)
    int masked_rows(int32_t* out, const int32_t* rows, int n, const uint8_t* mask, int n_flagged, int n_all)
    int masked_positions(int32_t* out, const int32_t* rows, int n, const uint8_t* mask)
    int find_runs(int32_t* rows, int n, const int32_t* entry_rows, const int32_t* entry_codes, int32_t* codes,
                  int32_t* starts)
    int partition_rows(int32_t* rows, int n, const uint8_t* cells, const uint8_t* passes, int32_t* removed)
    void prefetch_list(const int32_t* rows, int n)
