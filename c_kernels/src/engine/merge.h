/* Bounded work: neighbours in age merge when their posteriors are too close to tell apart. */
#pragma once
#include "runs.h"

/* The first entry with the most weight. */
INLINE int heaviest(const bocpd_filter *f) {
    const vec *weight = vectors(f, WEIGHT);
    vec most = {0};
    for (int v = 0; v < vectors_for(f->count); v++) most = vmax(most, weight[v]);
    const double top = max_lanes(most);
    int i = 0;
    while (i < f->count - 1 && field(f, WEIGHT)[i] != top) i++;
    return i;
}

/* cost[i], for entries i and i + 1, is their distance over a leniency that grows with the lighter
 * one's deficit in bits. A power of the deficit, unlike a floor on weights, keeps a distinct run
 * for as long as it might revive. Runs younger than the heaviest get only so much leniency: under
 * a prior far from the data they are all light, and one of them holds the next change. */
static void price_pairs(bocpd_filter *f, vec *cost) {
    const int n = vectors_for(f->count - 1);
    for (int first = 0; first < n; first += BLOCK) {
        block older = stats_block(f, first, n), younger = older;
        younger.base++;
        pair_of(f)->distance(f->model, older, younger, cost + first);
    }
    const double *start = field(f, START), *m = field(f, MANTISSA), *e = field(f, EXPONENT);
    const vec t = splat((double)f->t), all = vlog2(splat(f->total)), age_weight = splat(f->age_weight);
    vec young = lane_numbers() - heaviest(f);
    for (int v = 0, i = 0; v < n; v++, i += LANES, young += LANES) {
        vec a = *(const vec *)(start + i), b = *(const vec *)(start + i + 1);
        vec apart = (b - a) * (b - a) * (bocpd_tune[5] / ((t - a) * (t - b)) + age_weight);
        /* m - 1 stands for log2(m), within 0.09. */
        vec deficit = all + 1 - vmin(*(const vec *)(e + i) + *(const vec *)(m + i),
                                     *(const vec *)(e + i + 1) + *(const vec *)(m + i + 1));
        deficit = vmin(deficit, CHOOSE(young >= 0, splat(bocpd_tune[1]), splat(1e30)));
        vec leniency = 1 + vexp2(bocpd_tune[3] * vlog2(vmax(deficit, splat(1e-3)) / bocpd_tune[2]));
        cost[v] = vmin(cost[v] + apart, splat(1e100)) / leniency;
    }
}

/* The k-th smallest of n values, from 0, by Hoare's selection. Reorders them. */
static double select_rank(double *values, int n, int k) {
    for (int low = 0, high = n - 1; low < high;) {
        double pivot = values[k];
        int i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot) i++;
            while (values[j] > pivot) j--;
            if (i > j) break;
            double held = values[i];
            values[i++] = values[j];
            values[j--] = held;
        }
        if (j < k) low = i;
        if (k < i) high = j;
    }
    return values[k];
}

/* Merges entry older[k] with the next, for n <= GATHERED pairs, and leaves the result in its place. */
static void merge_pairs(bocpd_filter *f, const int *older, int n) {
    const int count = vectors_for(n), columns = width(f);
    const double *m = field(f, MANTISSA), *e = field(f, EXPONENT);
    int heavy[GATHERED], light[GATHERED];
    for (int k = 0; k < count * LANES; k++) {
        int i = older[k < n ? k : n - 1], flip = (e[i + 1] - e[i]) + (m[i + 1] - m[i]) > 0;
        heavy[k] = i + flip;
        light[k] = i + !flip;
    }
    block a = {f->pairs, GATHERED, count}, b = {f->pairs + columns * GATHERED, GATHERED, count};
    for (int c = 0; c < columns; c++)
        for (int v = 0; v < count; v++) {
            column(a, c)[v] = gather(field(f, c), heavy + v * LANES);
            column(b, c)[v] = gather(field(f, c), light + v * LANES);
        }

    vec share[GATHERED / LANES];
    for (int v = 0; v < count; v++) {
        wide sum = wide_add((wide){column(a, MANTISSA)[v], column(a, EXPONENT)[v]},
                            (wide){column(b, MANTISSA)[v], column(b, EXPONENT)[v]}, &share[v]);
        vec peak_a = (1 - share[v]) * column(a, PEAK)[v], peak_b = share[v] * column(b, PEAK)[v];
        column(a, MANTISSA)[v] = sum.m;
        column(a, EXPONENT)[v] = sum.e;
        column(a, WEIGHT)[v] += column(b, WEIGHT)[v];
        column(a, START)[v] = mix(column(a, START)[v], column(b, START)[v], share[v]);
        column(a, PEAK)[v] = vmax(peak_a, peak_b);
        column(a, ORIGIN)[v] = CHOOSE(peak_b > peak_a, column(b, ORIGIN)[v], column(a, ORIGIN)[v]);
    }
    block stats_a = {(double *)column(a, STATS), GATHERED, count};
    pair_of(f)->merge(f->model, stats_a, (block){(double *)column(b, STATS), GATHERED, count}, share);

    /* Posteriors at opposite ends of a double's range have no finite mixture: keep the heavier. */
    for (int v = 0; v < count; v++) {
        vec zero = {0};
        for (int c = STATS; c < columns; c++) zero += 0 * column(a, c)[v];
        for (int c = STATS; ANY(zero != 0) && c < columns; c++)
            column(a, c)[v] = CHOOSE(zero != 0, gather(field(f, c), heavy + v * LANES), column(a, c)[v]);
    }
    for (int c = 0; c < columns; c++) {
        double *to = field(f, c);
        for (int k = 0; k < n; k++) to[older[k]] = a.base[c * GATHERED + k];
    }

    const double *shares = (const double *)share;
    if (older[0] == 0) f->unbroken *= heavy[0] ? shares[0] : 1 - shares[0];
    for (int k = 0; f->tracing && k < n; k++) {
        f->trace[f->traced++] = older[k];
        f->trace[f->traced++] = heavy[k] == older[k] ? shares[k] : 1 - shares[k];
    }
}

/* Merges disjoint pairs whose cost is within the tolerance, or among the `excess` lowest.
 * Returns how many. */
static int merge_pass(bocpd_filter *f, int excess) {
    double *cost = scratch(f, COST), limit = f->tolerance;
    const int count = f->count;
    price_pairs(f, (vec *)cost);
    if (excess > 0) {
        int cheap = 0;
        for (int i = 0; i < count - 1; i++) cheap += cost[i] <= limit;
        if (cheap < excess)
            limit = select_rank(memcpy(scratch(f, RANKED), cost, count * sizeof(double)), count - 1, excess - 1);
    }
    cost[count - 1] = INFINITY;

    int *older = (int *)scratch(f, INDEXES), *kept = older + f->stride, pairs = 0, left = 0;
    for (int i = 0, absorbed = 0; i < count; i++) {
        older[pairs] = kept[left] = i;
        left += !absorbed;
        absorbed = (cost[i] <= limit) & !absorbed;
        pairs += absorbed;
    }
    if (!pairs) return 0;
    for (int k = 0; k < pairs; k += GATHERED) merge_pairs(f, older + k, pairs - k < GATHERED ? pairs - k : GATHERED);
    if (f->tracing) f->trace[f->traced++] = -pairs;

    for (int i = left; i < left + LANES; i++) kept[i] = count - 1;
    for (int c = 0; c < width(f); c++) {
        double *values = field(f, c);
        for (int i = older[0] & -LANES; i < left; i += LANES) *(vec *)(values + i) = gather(values, kept + i);
    }
    f->count = left;
    clear_spare(f);
    return pairs;
}

/* Leaves room for the next period's runs. A pass can only halve the count, so one that merged
 * many, as after a change, is repeated. */
static __attribute__((noinline)) void reduce(bocpd_filter *f) {
    const int room = f->budget - f->period;
    int merged;
    do merged = f->count > 1 ? merge_pass(f, f->count - room) : 0;
    while (merged && (f->count > room || merged > bocpd_tune[4] * f->count));
}
