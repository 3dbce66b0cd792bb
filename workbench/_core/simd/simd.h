/* Eight float32 lanes, and the choice of instruction set at run time.
 *
 * Every variant does the same operations in the same order, so all of them give the same bits. */
#ifndef WORKBENCH_SIMD_H
#define WORKBENCH_SIMD_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LANES 8

/* KERNEL goes on a function that holds a whole loop; what it calls must be INLINE. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(WORKBENCH_PORTABLE)
#define KERNEL static __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define KERNEL static
#endif

#ifdef __GNUC__
#define INLINE static inline __attribute__((always_inline))
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define PREFETCH(address) (void)(address)
#define INLINE static __forceinline
#define restrict __restrict
#endif

#if defined(__GNUC__) && !defined(WORKBENCH_PORTABLE)
#pragma GCC diagnostic ignored "-Wpsabi" /* vectors never cross a call that is not inlined */

typedef float float8 __attribute__((vector_size(32), aligned(4), may_alias));
typedef float float4 __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t mask8 __attribute__((vector_size(32)));

/* In a struct, because Clang refuses to pass a bare vector from an AVX clone to a plain function, even inlined. */
typedef struct { float8 lane; } vec;

#ifdef __clang__
#define SHUFFLE(a, b, ...) (vec){__builtin_shufflevector((a).lane, (b).lane, __VA_ARGS__)}
#else
#define SHUFFLE(a, b, ...) (vec){__builtin_shuffle((a).lane, (b).lane, (mask8){__VA_ARGS__})}
#endif

INLINE vec load(const float *from) { return (vec){*(const float8 *)from}; }
INLINE void store(float *to, vec a) { *(float8 *)to = a.lane; }

/* In a clone, GCC would fill {x, x, ...} lane by lane. */
INLINE vec splat(float x) { return SHUFFLE((vec){{x}}, (vec){{x}}, 0, 0, 0, 0, 0, 0, 0, 0); }
INLINE vec add(vec a, vec b) { return (vec){a.lane + b.lane}; }
INLINE vec sub(vec a, vec b) { return (vec){a.lane - b.lane}; }
INLINE vec mul(vec a, vec b) { return (vec){a.lane * b.lane}; }
INLINE vec divide(vec a, vec b) { return (vec){a.lane / b.lane}; }

/* a > b ? yes : no */
INLINE vec if_greater(vec a, vec b, vec yes, vec no) {
    mask8 mask = a.lane > b.lane;
    return (vec){(float8)((mask & (mask8)yes.lane) | (~mask & (mask8)no.lane))};
}

INLINE vec magnitude(vec a) { return (vec){(float8)((mask8)a.lane & INT32_MAX)}; }
INLINE vec shift_into_exponent(vec a) { return (vec){(float8)((mask8)a.lane << 23)}; }

/* out = a + b, for four floats. */
INLINE void add_halves(float *out, const float *a, const float *b) {
    *(float4 *)out = *(const float4 *)a + *(const float4 *)b;
}

INLINE float sum_lanes(vec a) {
    float8 x = a.lane;
    float4 half = (float4){x[0], x[1], x[2], x[3]} + (float4){x[4], x[5], x[6], x[7]};
    half += (float4){half[2], half[3], half[2], half[3]};
    return half[0] + half[1];
}

INLINE vec larger(vec a, vec b);
INLINE vec combine(vec a, vec b, int is_maximum) { return is_maximum ? larger(a, b) : add(a, b); }

/* `sum_lanes` or `largest_lane` of a[0] to a[3], and of b[0] to b[3]. Each round halves the lanes of every
 * vector and packs two vectors into one, so that all eight take 7 operations and not 24. */
INLINE void reduce_fours(float *a_out, float *b_out, const vec *a, const vec *b, int is_maximum) {
    vec fours[4], twos[2];
    for (int i = 0; i < 4; i++)
        fours[i] = combine(SHUFFLE(a[i], b[i], 0, 1, 2, 3, 8, 9, 10, 11),
                           SHUFFLE(a[i], b[i], 4, 5, 6, 7, 12, 13, 14, 15), is_maximum);
    for (int i = 0; i < 2; i++)
        twos[i] = combine(SHUFFLE(fours[2 * i], fours[2 * i + 1], 0, 1, 8, 9, 4, 5, 12, 13),
                          SHUFFLE(fours[2 * i], fours[2 * i + 1], 2, 3, 10, 11, 6, 7, 14, 15), is_maximum);
    float8 ones = combine(SHUFFLE(twos[0], twos[1], 0, 2, 8, 10, 4, 6, 12, 14),
                          SHUFFLE(twos[0], twos[1], 1, 3, 9, 11, 5, 7, 13, 15), is_maximum).lane;
    *(float4 *)a_out = (float4){ones[0], ones[1], ones[2], ones[3]};
    *(float4 *)b_out = (float4){ones[4], ones[5], ones[6], ones[7]};
}

#else /* the same in plain C */

typedef struct { float lane[LANES]; } vec;

#define EACH_LANE(value) vec out; for (int i = 0; i < LANES; i++) out.lane[i] = (value); return out

INLINE vec load(const float *from) { EACH_LANE(from[i]); }
INLINE void store(float *to, vec a) { memcpy(to, a.lane, sizeof a); }
INLINE vec splat(float x) { EACH_LANE(x); }
INLINE vec add(vec a, vec b) { EACH_LANE(a.lane[i] + b.lane[i]); }
INLINE vec sub(vec a, vec b) { EACH_LANE(a.lane[i] - b.lane[i]); }
INLINE vec mul(vec a, vec b) { EACH_LANE(a.lane[i] * b.lane[i]); }
INLINE vec divide(vec a, vec b) { EACH_LANE(a.lane[i] / b.lane[i]); }
INLINE vec magnitude(vec a) { EACH_LANE(fabsf(a.lane[i])); }

INLINE vec if_greater(vec a, vec b, vec yes, vec no) {
    EACH_LANE(a.lane[i] > b.lane[i] ? yes.lane[i] : no.lane[i]);
}

INLINE vec shift_into_exponent(vec a) {
    uint32_t bits[LANES];
    memcpy(bits, &a, sizeof a);
    for (int i = 0; i < LANES; i++) bits[i] <<= 23;
    memcpy(&a, bits, sizeof a);
    return a;
}

INLINE void add_halves(float *out, const float *a, const float *b) {
    for (int i = 0; i < LANES / 2; i++) out[i] = a[i] + b[i];
}

INLINE float sum_lanes(vec a) {
    const float *x = a.lane;
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
}

INLINE float largest_lane(vec a);

INLINE void reduce_fours(float *a_out, float *b_out, const vec *a, const vec *b, int is_maximum) {
    for (int i = 0; i < 4; i++) {
        a_out[i] = is_maximum ? largest_lane(a[i]) : sum_lanes(a[i]);
        b_out[i] = is_maximum ? largest_lane(b[i]) : sum_lanes(b[i]);
    }
}

#endif

INLINE vec larger(vec a, vec b) { return if_greater(a, b, a, b); }
INLINE vec smaller(vec a, vec b) { return if_greater(a, b, b, a); }
INLINE vec negate(vec a) { return sub(splat(0), a); }
INLINE vec positive_part(vec a) { return if_greater(a, splat(0), a, splat(0)); }

INLINE float largest_lane(vec a) {
    float x[LANES];
    store(x, a);
    for (int step = LANES / 2; step > 0; step /= 2)
        for (int i = 0; i < step; i++) x[i] = x[i] > x[i + step] ? x[i] : x[i + step];
    return x[0];
}

/* exp(x) for x <= 0, to float32 precision. It stops falling at exp(-30), so that no square is subnormal. */
INLINE vec exp_of_negative(vec x) {
    /* Adding this rounds to a whole number, and leaves that number's biased exponent in the low bits. */
    const vec rounder = splat(12582912.0f + 127);
    x = larger(x, splat(-30));
    vec shifted = add(mul(x, splat(1.44269504f)), rounder);
    vec doublings = sub(shifted, rounder);
    vec rest = sub(sub(x, mul(doublings, splat(0.693359375f))), mul(doublings, splat(-2.12194440e-4f)));
    vec square = mul(rest, rest);
    vec high = add(add(splat(1.f / 24), mul(rest, splat(1.f / 120))), mul(square, splat(1.f / 720)));
    vec middle = add(add(splat(1.f / 2), mul(rest, splat(1.f / 6))), mul(square, high));
    return mul(add(add(splat(1), rest), mul(square, middle)), shift_into_exponent(shifted));
}

#define AHEAD 16
#define CACHED_ROWS 4096

/* How many steps of a loop over ascending rows should ask for the row that is AHEAD; none in a small table. */
INLINE int steps_that_prefetch(const int32_t *rows, int n) { return n && rows[n - 1] > CACHED_ROWS ? n - AHEAD : 0; }

#define NARROW 48

/* Runs `call` with W equal to `width`. Common widths become constants, so their loops unroll. */
#define WITH_WIDTH(width, call)                          \
    switch (width) {                                     \
    case 4: { enum { W = 4 }; call; break; }             \
    case 8: { enum { W = 8 }; call; break; }             \
    case 16: { enum { W = 16 }; call; break; }           \
    case 32: { enum { W = 32 }; call; break; }           \
    case NARROW: { enum { W = NARROW }; call; break; }   \
    default: { const int W = (width) & ~7; call; }       \
    }

#endif
