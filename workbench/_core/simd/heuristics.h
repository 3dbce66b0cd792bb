/* Rule learning heuristics (section 5.2). This is the only file that a new heuristic touches. */
#ifndef WORKBENCH_HEURISTICS_H
#define WORKBENCH_HEURISTICS_H

#include "simd.h"

/* The shorthands (5.4) and (5.5): C_correct, C_incorrect, U_correct and U_incorrect. */
typedef struct {
    double tp, fp, fn, tn;
} Confusion;

INLINE double ratio(double a, double b) { return b > 0 ? a / b : 0; }
INLINE double everything(Confusion c) { return c.tp + c.fp + c.fn + c.tn; }
INLINE double prior(Confusion c) { return ratio(c.tp + c.fn, everything(c)); }

INLINE double precision(Confusion c, double unused) { return ratio(c.tp, c.tp + c.fp); }
INLINE double recall(Confusion c, double unused) { return ratio(c.tp, c.tp + c.fn); }
INLINE double hamming_accuracy(Confusion c, double unused) { return ratio(c.tp + c.tn, everything(c)); }
INLINE double subset_accuracy(Confusion c, double unused) { return c.fp + c.fn > 0 ? 0 : 1; }
INLINE double laplace(Confusion c, double unused) { return (c.tp + 1) / (c.tp + c.fp + 2); }
INLINE double m_estimate(Confusion c, double m) { return ratio(c.tp + m * prior(c), c.tp + c.fp + m); }

INLINE double f_measure(Confusion c, double beta) {
    return ratio((1 + beta * beta) * c.tp, (1 + beta * beta) * c.tp + beta * beta * c.fn + c.fp);
}

INLINE double weighted_relative_accuracy(Confusion c, double unused) {
    return ratio(c.tp * c.tn - c.fp * c.fn, everything(c) * everything(c));
}

/* What lets the search for heads be pruned. Claiming none is always safe. */
enum {
    IS_QUOTIENT = 1,         /* of two weighted sums of the four cells */
    IS_SHIFTED_QUOTIENT = 2, /* the same, with a constant added to each sum */
    IS_LINEAR = 4            /* in tp, while tp + fp is constant and nothing is uncovered */
};

/* The name, the function, its parameter's name and default, and its properties. Turning a false positive
 * into a true one must never lower a heuristic. */
#define EACH_HEURISTIC(X)                                               \
    X("precision", precision, "", 0, IS_QUOTIENT | IS_LINEAR)           \
    X("recall", recall, "", 0, IS_QUOTIENT)                             \
    X("hamming-accuracy", hamming_accuracy, "", 0, IS_QUOTIENT | IS_LINEAR) \
    X("f-measure", f_measure, "beta", 0.5, IS_QUOTIENT)                 \
    X("m-estimate", m_estimate, "m", 16, IS_LINEAR)                     \
    X("laplace", laplace, "", 0, IS_SHIFTED_QUOTIENT | IS_LINEAR)       \
    X("weighted-relative-accuracy", weighted_relative_accuracy, "", 0, 0) \
    X("subset-accuracy", subset_accuracy, "", 0, 0)

typedef struct {
    const char *name;
    double (*of_one)(Confusion, double parameter);
    /* `cells` holds four runs of n numbers, `stride` apart: tp, fp, fn and tn. */
    void (*of_many)(double *out, const double *cells, size_t stride, int n, double parameter);
    const char *parameter;
    double default_value;
    int properties;
} Heuristic;

/* Each heuristic gets a loop of its own, in which it is inlined and becomes vector code. */
#define DEFINE_CALLS(name, function, parameter, default_value, properties)                                    \
    static double function##_of_one(Confusion c, double value) { return function(c, value); }                 \
    KERNEL void function##_of_many(double *restrict out, const double *restrict cells, size_t stride, int n,  \
                                   double value) {                                                            \
        for (int i = 0; i < n; i++)                                                                           \
            out[i] = function(                                                                                \
                (Confusion){cells[i], cells[stride + i], cells[2 * stride + i], cells[3 * stride + i]}, value); \
    }
#define TABLE_ROW(name, function, parameter, default_value, properties) \
    {name, function##_of_one, function##_of_many, parameter, default_value, properties},

EACH_HEURISTIC(DEFINE_CALLS)
static const Heuristic HEURISTICS[] = {EACH_HEURISTIC(TABLE_ROW)};
enum { N_HEURISTICS = sizeof HEURISTICS / sizeof *HEURISTICS };

#endif
