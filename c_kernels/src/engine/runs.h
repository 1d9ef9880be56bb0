/* Vector views of a filter's runs, and the arithmetic on their weights. */
#pragma once
#include "registry.h" /* extension.py writes it: the files of pairs/, and EACH_PAIR */

#define ADDRESS(name) &name,
static const pair *const PAIRS[] = {EACH_PAIR(ADDRESS)};

/* A copy of each kernel for the usual weight of 1, from which the compiler drops the rest. */
#define UNWEIGHTED(name)                                                                           \
    static __attribute__((flatten)) bool unweighted_##name(                                        \
        const bocpd_model *model, const record *step, block runs, vec *factor, vec *power) {       \
        return name.observe(model, &(record){step->x, step->inputs, 1}, runs, factor, power);      \
    }
EACH_PAIR(UNWEIGHTED)
#define UNWEIGHTED_OF(name) unweighted_##name,
static observer *const UNWEIGHTED_KERNELS[] = {EACH_PAIR(UNWEIGHTED_OF)};

INLINE vec *vectors(const bocpd_filter *f, int k) { return (vec *)field(f, k); }
INLINE const pair *pair_of(const bocpd_filter *f) { return PAIRS[f->model->pair]; }

/* The statistics of up to BLOCK of `total` vectors, from vector `first` on. */
INLINE block stats_block(const bocpd_filter *f, int first, int total) {
    int left = total - first;
    return (block){field(f, STATS) + first * LANES, (int)f->stride, left < BLOCK ? left : BLOCK};
}

/* Writes `value` to entry i of a column and `spare` to the lanes after it. Whole-vector stores
 * forward to the loads that follow; scalar ones would stall them. */
INLINE void put_last(double *column, int i, vec value, vec spare) {
    vec *at = (vec *)column + (unsigned)i / LANES, lane = lane_numbers() - (unsigned)i % LANES;
    *at = CHOOSE(lane < 0, *at, CHOOSE(lane > 0, spare, value));
}

/* Gives the lanes past the last run no weight. */
INLINE void clear_spare(bocpd_filter *f) {
    int last = f->count - 1;
    put_last(field(f, EXPONENT), last, splat(field(f, EXPONENT)[last]), splat(DEAD));
    put_last(field(f, WEIGHT), last, splat(field(f, WEIGHT)[last]), splat(0));
}

/* A weight as a plain number. It is 0 if a drift could make it subnormal, which is slow. */
INLINE vec plain_weight(wide w) {
    return CHOOSE(w.e > DRIFT - 1022, times_power(w.m, w.e), splat(0));
}

/* Writes the weights over 2^top as plain numbers, the largest near 1. Returns their sum. */
INLINE double sum_weights(const bocpd_filter *f, vec *terms, double *top) {
    const int n = vectors_for(f->count);
    const vec *m = vectors(f, MANTISSA), *e = vectors(f, EXPONENT);
    vec most = splat(DEAD), sum = {0};
    for (int v = 0; v < n; v++) most = vmax(e[v] + exponent(m[v]), most);
    *top = max_lanes(most);
    for (int v = 0; v < n; v++) sum += terms[v] = plain_weight((wide){m[v], e[v] - *top});
    return sum_lanes(sum);
}

/* Rare: the observation was so surprising that the plain weights left their range. */
static __attribute__((noinline)) void rebase(bocpd_filter *f) {
    double top;
    vec *e = vectors(f, EXPONENT);
    f->total = sum_weights(f, vectors(f, WEIGHT), &top);
    for (int v = 0; v < vectors_for(f->count); v++) e[v] = vmax(e[v] - top, splat(DEAD));
    f->offset += top;
}

/* weight *= factor 2^(power - shift) for one block. Returns the lanes' sums of the new weights.
 * The mantissa and the plain weight take the same product, and the exponent is seldom touched. */
INLINE vec reweigh(bocpd_filter *f, int first, int n, const vec *factor, const vec *power,
                   vec shift) {
    vec *m = vectors(f, MANTISSA) + first, *e = vectors(f, EXPONENT) + first;
    vec *weight = vectors(f, WEIGHT) + first, sum = {0}, gains[BLOCK];
    const vec unit = power_of_two(-shift);
    for (int v = 0; power && v < n; v++) {
        const wide by = split_power(power[v]);
        gains[v] = by.m * times_power(factor[v], by.e - shift);
    }
    for (int v = 0; v < n; v++) {
        const vec gain = power ? gains[v] : factor[v] * unit, product = m[v] * gain;
        if (__builtin_expect(beyond(product, DRIFT), 0)) {
            const wide w =
                wide_scale(widen(m[v], e[v] - shift), factor[v], power ? power[v] : splat(0));
            m[v] = w.m;
            e[v] = w.e;
            sum += weight[v] = plain_weight(w);
        } else {
            m[v] = product;
            sum += weight[v] *= gain;
        }
    }
    return sum;
}
