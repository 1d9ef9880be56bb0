/* Ends segments: each run passes h(age) of its weight to the run that opens next. */
#pragma once
#include "runs.h"

typedef struct {
    wide born;         /* the new run's weight */
    const vec *ending; /* in proportion to what each run gave */
    double total;      /* the sum of `ending` */
} turnover;

INLINE bool hazard_covers(const bocpd_filter *f) {
    return f->odds || f->final || !f->count || f->t - field(f, START)[0] + 1 <= f->rows;
}

/* A merged run's age lies between two rows. Its log rate is interpolated, or next to a rate of 0
 * taken from the nearer row. */
INLINE vec between(vec low, vec high, vec fraction) {
    const vec nearer = CHOOSE(fraction > 0.5, high, low);
    return CHOOSE(low + high > DEAD / 2, mix(low, high, fraction), nearer);
}

/* A peaked hazard leaves most runs unmerged, at consecutive ages. So f->young holds h and 1 - h for
 * the first YOUNG ages, oldest first as the runs are, in four columns that need no gather. */
enum { YOUNG = 1024, YOUNG_STRIDE = YOUNG + PAD };

INLINE vec *young_at(double *young, int column, int place) {
    return (vec *)(young + column * YOUNG_STRIDE + place);
}

/* h if k is 0, and 1 - h if k is 1. */
INLINE wide young_rate(double *young, int k, int place) {
    return (wide){*young_at(young, 2 * k, place), *young_at(young, 2 * k + 1, place)};
}

static __attribute__((noinline)) bool tabulate_young(bocpd_filter *f) {
    if (f->rows < YOUNG || !(f->young = malloc(4 * YOUNG_STRIDE * sizeof(double)))) return false;
    for (int place = 0; place < YOUNG_STRIDE; place += LANES) {
        const vec row = vmax((YOUNG - 1.0 - place) - lane_numbers(), splat(0));
        const whole_numbers at = truncated(row + row);
        for (int k = 0; k < 2; k++) {
            const wide rate = split_power(gather(f->table + k, (const int *)&at));
            *young_at(f->young, 2 * k, place) = rate.m;
            *young_at(f->young, 2 * k + 1, place) = rate.e;
        }
    }
    return true;
}

/* The first vector from which f->young serves. Starts are at least 1 apart, so if a run is as young
 * as its place allows, neither it nor any after it has merged. */
INLINE int first_young(bocpd_filter *f) {
    const double *start = field(f, START), newest = (double)(f->t - f->count);
    int v = vectors_for(f->count);
    if (!f->young && !tabulate_young(f)) return v;
    for (int i = (v - 1) * LANES; i >= 0 && f->count - i <= YOUNG; i -= LANES, v--)
        if (start[i] != newest + i) break;
    return v;
}

/* Leaves a vector of runs the weight that survives. Returns that which ends, over 2^top. */
INLINE vec survive(vec *m, vec *e, vec *weight, wide end, wide stay, vec top) {
    const wide own = {*m, *e}, left = {own.m * stay.m, vmax(own.e + stay.e, splat(DEAD))};
    *m = left.m, *e = left.e, *weight = plain_weight(left);
    return times_power(own.m * end.m, own.e + end.e - top);
}

static __attribute__((noinline)) turnover end_by_table(bocpd_filter *f) {
    const int n = vectors_for(f->count), merged = first_young(f), oldest = YOUNG - f->count;
    vec *m = vectors(f, MANTISSA), *e = vectors(f, EXPONENT), *weight = vectors(f, WEIGHT);
    vec *ending = (vec *)scratch(f, ENDING), *survival = (vec *)scratch(f, DEFICITS);
    whole_numbers *rows = (whole_numbers *)scratch(f, OLDER);
    double *young = f->young;
    const vec t = splat(f->t - 1.0), last = splat(f->rows - 1.0), *start = vectors(f, START);
    for (int v = 0; v < merged; v++) {
        const vec position = vmin(vmax(t - start[v], splat(0)), last);
        const vec row = vmin(vround(position - 0.499999), last - 1);
        rows[v] = truncated(row + row);
        survival[v] = position - row;
    }
    vec most = splat(DEAD), sum = {0};
    for (int v = merged; v < n; v++)
        most = vmax(e[v] + young_rate(young, 0, oldest + v * LANES).e, most);
    for (int v = 0; v < merged; v++) {
        vec end_low, end_high, stay_low, stay_high;
        gather_two(f->table, (const int *)(rows + v), &end_low, &stay_low);
        gather_two(f->table + 2, (const int *)(rows + v), &end_high, &stay_high);
        ending[v] = between(end_low, end_high, survival[v]);
        survival[v] = between(stay_low, stay_high, survival[v]);
        most = vmax(e[v] + vround(ending[v]), most);
    }
    /* Where no run can end, every term is DEAD or below, and the sum may be 0. */
    const vec top = splat(max_lanes(most));
    for (int v = 0; v < merged; v++) {
        const wide end = split_power(ending[v]), stay = split_power(survival[v]);
        sum += ending[v] = survive(m + v, e + v, weight + v, end, stay, top);
    }
    for (int v = merged, place = oldest + v * LANES; v < n; v++, place += LANES) {
        const wide end = young_rate(young, 0, place), stay = young_rate(young, 1, place);
        sum += ending[v] = survive(m + v, e + v, weight + v, end, stay, top);
    }
    const double total = sum_lanes(sum);
    return (turnover){widen(splat(total), top), ending, total};
}

/* The step brings its own h, for every run. As under a constant hazard, the survivors' common
 * 1 - h goes to the offset, where it takes the place of the hazard's own. */
static __attribute__((noinline)) turnover end_as_given(bocpd_filter *f, double h) {
    const double survival = h < 1 ? 1 - h : 1;
    int scale;
    const double odds = frexp(h / survival, &scale);
    f->offset += (log1p(h < 1 ? -h : 0) - log1p(-f->hazard)) * LOG2_E;
    vec *weight = vectors(f, WEIGHT), *ending = h < 1 ? weight : (vec *)scratch(f, ENDING);
    for (int v = 0; h == 1 && v < vectors_for(f->count); v++) {
        ending[v] = weight[v];
        weight[v] = splat(0);
        vectors(f, EXPONENT)[v] = splat(DEAD);
    }
    const wide born =
        h ? widen(splat(f->total * odds), splat(scale)) : (wide){splat(1), splat(DEAD)};
    return (turnover){born, ending, f->total};
}

INLINE turnover end_at_odds(const bocpd_filter *f) {
    const vec born = splat(f->total * f->odds);
    return (turnover){{mantissa(born), exponent(born)}, vectors(f, WEIGHT), f->total};
}

INLINE turnover end_segments(bocpd_filter *f, double change_prior) {
    if (change_prior == change_prior) return end_as_given(f, change_prior);
    return f->odds ? end_at_odds(f) : end_by_table(f);
}
