/* What the engine asks of a conjugate pair. Each call serves a block of runs. */
#pragma once
#include "math/gamma.h"
#include "math/wide.h"
#include "record.h"

enum { BLOCK = BOCPD_BLOCK / LANES }; /* the most vectors in a block */

/* Statistic k of the runs is the array at base + k * stride. Spare lanes hold valid statistics. */
typedef struct {
    double *base;
    int stride, vectors; /* 16 bytes in all, so that it is passed in registers */
} block;

INLINE vec *column(block runs, int k) { return (vec *)(runs.base + (size_t)k * runs.stride); }

/* The same runs, with statistic k as their first. */
INLINE block from_column(block runs, int k) {
    runs.base += (size_t)k * runs.stride;
    return runs;
}

typedef bool observer(const bocpd_model *model, const record *step, block runs, vec *factor,
                      vec *power);

typedef struct {
    const char *name;

    /* Completes model->prior and model->constants. Optional. */
    void (*prior_stats)(bocpd_model *model);

    /* predictive_logpdf and update_stats in one pass, since they share most of their arithmetic.
     * The density of x is factor 2^power, with factor within 2^-1000 and 2^1000.
     * Both have room for BLOCK vectors. Returns false if it needs no power and left it unwritten.
     * Under a weight w, the density is the posterior mean of likelihood^w. The weight is always 1
     * unless the model declares that it takes weights. */
    observer *observe;

    /* Time moves on by this many steps, observed or not. It may be below 0. Optional. */
    void (*advance)(const bocpd_model *model, block runs, double elapsed);

    /* How far apart two posteriors are: about their symmetric Kullback-Leibler divergence. */
    void (*distance)(const bocpd_model *model, block a, block b, vec *out);

    /* Replaces a by one posterior for the mixture (1 - share) a + share b. It may overwrite b. */
    void (*merge)(const bocpd_model *model, block a, block b, const vec *share);
} pair;

/* Merging runs that are very far apart must not go below the limits on priors. */
#define LEAST_COUNT 1e-30
#define LEAST_SCALE 1e-200

/* (a - b)^2 / (a b), which is about log(a / b)^2 for close values. */
INLINE vec gap(vec a, vec b) { return (a - b) / a * ((a - b) / b); }

/* A division put off, so that a sum of several needs only one. */
typedef struct {
    vec top, bottom;
} fraction;

INLINE fraction plus(fraction a, fraction b) {
    return (fraction){a.top * b.bottom + b.top * a.bottom, a.bottom * b.bottom};
}

INLINE vec divided(fraction a) { return a.top / a.bottom; }

/* gap, for counts, whose product cannot overflow. */
INLINE fraction count_fraction(vec a, vec b) { return (fraction){(a - b) * (a - b), a * b}; }
INLINE vec count_gap(vec a, vec b) { return divided(count_fraction(a, b)); }

INLINE vec mix(vec a, vec b, vec share) { return a + share * (b - a); }

/* scale 2^power: the part of a likelihood that is the same for every run. */
typedef struct {
    double scale, power;
} common;

INLINE common tempered(double scale, double power, double weight) {
    return weight == 1 ? (common){scale, power} : (common){1, weight * (power + log2(scale))};
}

enum { SMALL_COUNT = 40 }; /* up to here a product of factors beats Stirling's series */

/* For kernels whose constants begin with 1 / x! for each small count x. */
static void tabulate_factorials(bocpd_model *model) {
    model->constants[0] = 1;
    for (int x = 1; x <= SMALL_COUNT; x++) model->constants[x] = model->constants[x - 1] / x;
}

/* What a step adds to each run's sum of squares, which the second pass puts in. */
typedef struct {
    vec *sum, extra[BLOCK];
} gains;

/* log2 of the factor by which the sum grows, given its relative growth. */
INLINE vec take_gain(gains *squares, int v, vec growth) {
    const vec before = squares->sum[v];
    squares->sum[v] = before + squares->extra[v];
    return log2_1p(before, squares->extra[v], growth);
}

/* The last pass of a density sqrt(factor) 2^power, where the roots hide behind the exponentials.
 * `widest` is the largest of the powers' sizes. Returns what an observer does. */
INLINE bool finish_with_root(int vectors, vec widest, vec *factor, const vec *power) {
    const bool wild = ANY(widest > 400);
    for (int v = 0; wild && v < vectors; v++) factor[v] = vsqrt(factor[v]);
    for (int v = 0; !wild && v < vectors; v++)
        factor[v] = times_exp2(vsqrt(factor[v] + 0x1p-1022), power[v]); /* never 0 */
    return wild;
}
