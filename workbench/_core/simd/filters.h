/* Filters over lists of examples, without a branch that depends on the data. An output needs one spare item. */
#ifndef WORKBENCH_FILTERS_H
#define WORKBENCH_FILTERS_H

#include "bits.h"

#define BATCH 8

/* For each i below n, `read` sets key[j] and item[j], and `write` stores them. A whole batch is read first,
 * because a load that follows a store to an address that is not yet known may have to wait for it. */
#define IN_BATCHES(n, read, write)                                    \
    int32_t key[BATCH], item[BATCH], first = 0;                       \
    for (; first + BATCH <= (n); first += BATCH) {                    \
        for (int j = 0, i = first; j < BATCH; j++, i++) { read; }     \
        for (int j = 0, i = first; j < BATCH; j++, i++) { write; }    \
    }                                                                 \
    for (int j = 0, i = first; i < (n); i++) { read; write; }

/* Asks for the start of a list, which is all of most lists; the processor foresees the rest by itself. */
INLINE void prefetch_list(const int32_t *rows, int n) {
    for (int i = 0; i < n && i < 256; i += 16) PREFETCH(rows + i);
}

INLINE void set_flags(uint8_t *restrict mask, const int32_t *restrict rows, int n, uint8_t flag) {
    for (int i = 0; i < n; i++) mask[rows[i]] = flag;
}

/* Lists the rows in [first, end) whose byte in the mask is `flag`. The mask is read 64 bytes at a time. */
KERNEL int list_flagged(int32_t *restrict out, const uint8_t *restrict mask, int first, int end, int flag) {
    int32_t *next = out;
    for (; first < end; first += 64) {
        uint64_t word = flag ? word_of_flags(mask + first) : ~word_of_flags(mask + first);
        if (end - first < 64) word &= (1ULL << (end - first)) - 1;
        for (; word; word &= word - 1) *next++ = first + lowest_bit(word);
    }
    return (int)(next - out);
}

/* Keeps the flags of the rows whose cell is among n_codes from `lowest` on, `but` for one, and counts them.
 * All is done in bytes, so that a vector holds the most rows; a byte can count to 255. */
KERNEL int mask_by_range(uint8_t *restrict mask, const uint8_t *restrict cells, int n, uint8_t lowest,
                         uint8_t n_codes, uint8_t but) {
    int size = 0, i = 0;
#define KEEP(row) (mask[row] &= ((uint8_t)(cells[row] - lowest) < n_codes) & (cells[row] != but))
    while (i + 64 <= n) {
        uint8_t counts[64] = {0};
        for (int round = 0; round < 255 && i + 64 <= n; round++, i += 64)
            for (size_t j = 0; j < 64; j++) counts[j] += KEEP(i + j);
        for (int j = 0; j < 64; j++) size += counts[j];
    }
    for (; i < n; i++) size += KEEP(i);
#undef KEEP
    return size;
}

/* For a mask with few flags it pays to store nothing until 64 of them are read. */
INLINE int few_masked_rows(int32_t *out, const int32_t *rows, int n, const uint8_t *mask) {
    int32_t *next = out;
    for (; n > 0; n -= 64, rows += 64) {
        uint64_t word = 0;
        int i = 0, size = n < 64 ? n : 64;
        for (; i + 8 <= size; i += 8) {
            unsigned eight = 0;
            for (int j = 0; j < 8; j++) eight |= mask[rows[i + j]] << j;
            word |= (uint64_t)eight << i;
        }
        for (; i < size; i++) word |= (uint64_t)mask[rows[i]] << i;
        for (; word; word &= word - 1) *next++ = rows[lowest_bit(word)];
    }
    return (int)(next - out);
}

/* Lists the rows that the mask flags, and returns their number. It flags n_flagged of n_all examples. */
INLINE int masked_rows(int32_t *out, const int32_t *rows, int n, const uint8_t *mask, int n_flagged, int n_all) {
    if (n_flagged == n_all) {
        memcpy(out, rows, n * sizeof *rows);
        return n;
    }
    if (n_flagged < n_all / 4) return few_masked_rows(out, rows, n, mask);
    ptrdiff_t kept = 0;
    IN_BATCHES(n, key[j] = mask[item[j] = rows[i]], out[kept] = item[j]; kept += key[j])
    return (int)kept;
}

/* The same for their positions among the rows. */
INLINE int masked_positions(int32_t *out, const int32_t *rows, int n, const uint8_t *mask) {
    ptrdiff_t kept = 0;
    IN_BATCHES(n, key[j] = mask[rows[item[j] = i]], out[kept] = item[j]; kept += key[j])
    return (int)kept;
}

/* Replaces n positions among sorted entries by their rows, and lists each run's code and start. */
INLINE int find_runs(int32_t *rows, int n, const int32_t *entry_rows, const int32_t *entry_codes, int32_t *codes,
                     int32_t *starts) {
    ptrdiff_t n_runs = 0;
    int32_t previous = -1;
    IN_BATCHES(n, key[j] = entry_codes[rows[i]]; item[j] = entry_rows[rows[i]],
               rows[i] = item[j]; codes[n_runs] = key[j]; starts[n_runs] = i;
               n_runs += key[j] != previous; previous = key[j])
    starts[n_runs] = n;
    return (int)n_runs;
}

/* Keeps the rows whose cell passes, moves the others to `removed`, and returns how many are kept. */
INLINE int partition_rows(int32_t *rows, int n, const uint8_t *cells, const uint8_t *passes, int32_t *removed) {
    ptrdiff_t kept = 0;
    IN_BATCHES(n, key[j] = passes[cells[item[j] = rows[i]]], rows[kept] = removed[i - kept] = item[j]; kept += key[j])
    return (int)kept;
}

#endif
