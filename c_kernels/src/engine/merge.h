/* Bounded work: neighbours in age merge when that costs little, or the budget is full. */
#pragma once
#include "price.h"

/* A limit that admits the `rank` lowest of n positive costs, and any that tie with them. It bisects
 * on their bit patterns, which are in the same order. Overwrites the spare lanes. */
static double limit_for_rank(double *cost, int n, int rank) {
    put_last(cost, n - 1, splat(cost[n - 1]), splat(INFINITY));
    union {
        double value;
        uint64_t pattern;
    } low = {0x1p-1022}, high = {0x1p1023}, middle = {0x1p-8};
    do {
        bits below = {0};
        for (int v = 0; v < vectors_for(n); v++) below -= (bits)(((vec *)cost)[v] <= middle.value);
        int admitted = 0;
        for (int i = 0; i < LANES; i++) admitted += (int)below[i];
        if (admitted == rank) return middle.value;
        *(admitted > rank ? &high : &low) = middle;
        /* The answer is nearly always close to the first guess, so stride out from there. */
        uint64_t step = (high.pattern - low.pattern) / 2, most = 4ull << 52;
        step = step < most ? step : most;
        middle.pattern = admitted > rank ? high.pattern - step : low.pattern + step;
    } while (high.pattern - low.pattern > 1);
    return high.value;
}

/* Merges entry older[k] with the next, for n <= GATHERED pairs, and leaves the result in its place.
 * The list must repeat its last entry to the end of a vector. */
static void merge_pairs(bocpd_filter *f, const int *older, int n) {
    const int count = vectors_for(n), columns = n_columns(f);
    const size_t stride = f->stride;
    /* a is the heavier of each pair, and `flipped` says where that is the younger. */
    block a = {f->pairs, GATHERED, count}, b = {f->pairs + columns * GATHERED, GATHERED, count};
    bits flipped[GATHERED / LANES];
    vec share[GATHERED / LANES];
    for (int v = 0; v < count; v++) {
        int at[LANES];
        memcpy(at, older + v * LANES, sizeof at);
        vec first, second, e_first, e_second;
        gather_two(field(f, MANTISSA), at, &first, &second);
        gather_two(field(f, EXPONENT), at, &e_first, &e_second);
        const wide elder = widen(first, e_first), next = widen(second, e_second);
        const bits flip = flipped[v] = (bits)((next.e - elder.e) + (next.m - elder.m) > 0);
        const wide sum = wide_add(either(flip, next, elder), either(flip, elder, next), &share[v]);
        column(a, MANTISSA)[v] = sum.m;
        column(a, EXPONENT)[v] = sum.e;
        column(a, WEIGHT)[v] = plain_weight(sum);
        const double *from = field(f, START);
        for (int c = START; c < columns; c++, from += stride) {
            gather_two(from, at, &first, &second);
            column(a, c)[v] = CHOOSE(flip, second, first);
            column(b, c)[v] = CHOOSE(flip, first, second);
        }
    }

    for (int v = 0; v < count; v++) {
        vec peak_a = (1 - share[v]) * column(a, PEAK)[v], peak_b = share[v] * column(b, PEAK)[v];
        column(a, START)[v] = mix(column(a, START)[v], column(b, START)[v], share[v]);
        column(a, PEAK)[v] = vmax(peak_a, peak_b);
        column(a, ORIGIN)[v] = CHOOSE(peak_b > peak_a, column(b, ORIGIN)[v], column(a, ORIGIN)[v]);
    }
    block stats_a = {(double *)column(a, STATS), GATHERED, count};
    pair_of(f)->merge(f->model, stats_a, (block){(double *)column(b, STATS), GATHERED, count},
                      share);

    const double light_share = share[0][0];
    for (int v = 0; v < count; v++) {
        size_t at[LANES];
#pragma GCC unroll 8
        for (int i = 0; i < LANES; i++) at[i] = older[v * LANES + i];
        /* Posteriors at opposite ends of a double's range have no finite mixture: keep the heavier.
         */
        vec zero = {0}, first, second;
        for (int c = STATS; c < columns; c++) zero += 0 * column(a, c)[v];
        for (int c = STATS; ANY(zero != 0) && c < columns; c++) {
            gather_two(field(f, c), older + v * LANES, &first, &second);
            column(a, c)[v] = CHOOSE(zero != 0, CHOOSE(flipped[v], second, first), column(a, c)[v]);
        }
        double *to = f->columns;
        for (int c = 0; c < columns; c++, to += stride) {
            const double *from = a.base + c * GATHERED + v * LANES;
#pragma GCC unroll 8
            for (int i = 0; i < LANES; i++) memcpy(to + at[i], from + i, sizeof *to);
        }
        share[v] = CHOOSE(flipped[v], 1 - share[v], share[v]);
    }

    const double *younger = (const double *)share;
    if (older[0] == 0) f->unbroken *= flipped[0][0] ? light_share : 1 - light_share;
    for (int k = 0; f->tracing && k < n; k++) {
        f->trace[f->traced++] = older[k];
        f->trace[f->traced++] = younger[k];
    }
}

/* Takes disjoint pairs that cost at most `limit`, oldest first, 64 entries at a time. Lists the
 * older entry of each, flags the younger ones in `absorbed`, and returns how many. */
INLINE int choose_pairs(const double *cost, int count, double limit, int *older,
                        uint64_t *absorbed) {
    int pairs = 0;
    uint64_t carry = 0;
    for (int base = 0; base < count; base += 64) {
        const int left = count - 1 - base;
        uint64_t cheap = 0, taken = 0;
        for (int i = 0; i < left && i < 64; i += LANES)
            cheap |= (uint64_t)FLAGS(*(const vec *)(cost + base + i) <= limit) << i;
        if (left < 64) cheap &= (1ull << left) - 1;
        for (cheap &= ~carry; cheap;) {
            uint64_t lowest = cheap & -cheap;
            older[pairs++] = base + __builtin_ctzll(cheap);
            taken |= lowest;
            cheap &= ~(3 * lowest);
        }
        *absorbed++ = taken << 1 | carry;
        carry = taken >> 63;
    }
    return pairs;
}

/* Closes the gaps that the absorbed entries leave. */
INLINE void compact(bocpd_filter *f, int first, const uint64_t *absorbed) {
    const size_t stride = f->stride;
    const double *end = field(f, n_columns(f));
    const unsigned all = (1 << LANES) - 1;
    for (int i = first & -LANES, gap = 0, count = f->count; i < count; i += LANES) {
        unsigned gone = absorbed[i >> 6] >> (i & 63) & all;
        for (double *at = f->columns + i; at < end; at += stride)
            *(vec *)(at - gap) = compress(*(vec *)at, gone ^ all);
        gap += __builtin_popcount(gone);
    }
}

/* How many must go to leave room for the next period's runs. */
INLINE int excess_runs(const bocpd_filter *f) { return f->count + f->period - f->most; }

/* Merges disjoint pairs whose cost is within the tolerance, or about enough of the cheapest.
 * Returns how many. */
static int merge_pass(bocpd_filter *f) {
    double *cost = scratch(f, COST);
    int *older = (int *)scratch(f, OLDER);
    uint64_t *absorbed = (uint64_t *)scratch(f, ABSORBED);
    const int count = f->count;
    price_pairs(f, (vec *)cost);
    const int excess = excess_runs(f);
    int pairs = choose_pairs(cost, count, f->merging.tolerance, older, absorbed);
    if (pairs < excess) {
        int rank = excess + excess / 2; /* some of the cheapest overlap */
        double limit = limit_for_rank(cost, count - 1, rank < count - 1 ? rank : count - 1);
        if (limit > f->merging.tolerance) pairs = choose_pairs(cost, count, limit, older, absorbed);
    }
    if (!pairs) return 0;
    for (int i = 0; i < LANES; i++) older[pairs + i] = older[pairs - 1];
    for (int k = 0; k < pairs; k += GATHERED)
        merge_pairs(f, older + k, pairs - k < GATHERED ? pairs - k : GATHERED);
    if (f->tracing) f->trace[f->traced++] = -pairs;
    compact(f, older[0], absorbed);
    f->count -= pairs;
    clear_spare(f);
    return pairs;
}

/* A pass can only halve the count, so one that merged many, as after a change, is repeated. */
static __attribute__((noinline)) void reduce(bocpd_filter *f) {
    int merged;
    do merged = f->count > 1 ? merge_pass(f) : 0;
    while (merged && (excess_runs(f) > 0 || (2 * merged > f->count && 2 * merged > 3 * f->period)));
}
