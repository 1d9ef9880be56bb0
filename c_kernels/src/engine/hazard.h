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

/* 2^x, with a mantissa from 2^-1/2 to 2^1/2. */
INLINE wide split_power(vec x) { return (wide){exp2_reduced(x - vround(x)), vround(x)}; }

/* A peaked hazard leaves most runs unmerged, at consecutive ages. So f->young holds h and 1 - h for
 * the first YOUNG ages, oldest first as the runs are, in four columns that load without a gather. */
enum { YOUNG = 1024, YOUNG_STRIDE = YOUNG + PAD };

INLINE vec *young_at(double *young, int column, int place) {
    return (vec *)(young + column * YOUNG_STRIDE + place);
}

static __attribute__((noinline)) bool tabulate_young(bocpd_filter *f) {
    if (f->rows < YOUNG || !(f->young = malloc(4 * YOUNG_STRIDE * sizeof(double)))) return false;
    for (int place = 0; place < YOUNG_STRIDE; place += LANES) {
        const vec row = vmax((YOUNG - 1.0 - place) - lane_numbers(), splat(0));
        const whole_numbers at = __builtin_convertvector(row + row, whole_numbers);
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

static __attribute__((noinline)) turnover end_by_table(bocpd_filter *f) {
    const int n = vectors_for(f->count), merged = first_young(f);
    vec *m = vectors(f, MANTISSA), *e = vectors(f, EXPONENT), *start = vectors(f, START);
    vec *ending = (vec *)scratch(f, ENDING), *powers = (vec *)scratch(f, DEFICITS);
    vec *weight = vectors(f, WEIGHT), most = splat(DEAD), sum = {0};
    whole_numbers *rows = (whole_numbers *)scratch(f, OLDER);
    const vec t = splat(f->t - 1.0), last = splat(f->rows - 1.0);
    /* For the older runs, `powers` holds the fraction of a row, and then log2 (1 - h). */
    for (int v = 0; v < merged; v++) {
        const vec position = vmin(vmax(t - start[v], splat(0)), last);
        const vec row = vmin(vround(position - 0.499999), last - 1);
        rows[v] = __builtin_convertvector(row + row, whole_numbers);
        powers[v] = position - row;
    }
    for (int v = 0; v < merged; v++) {
        vec end_low, end_high, stay_low, stay_high;
        gather_two(f->table, (const int *)(rows + v), &end_low, &stay_low);
        gather_two(f->table + 2, (const int *)(rows + v), &end_high, &stay_high);
        ending[v] = between(end_low, end_high, powers[v]);
        powers[v] = between(stay_low, stay_high, powers[v]);
    }
    double *young = f->young;
    for (int v = 0, place = YOUNG - f->count; v < n; v++, place += LANES) {
        wide end, stay;
        if (v < merged) {
            end = split_power(ending[v]), stay = split_power(powers[v]);
        } else {
            end = (wide){*young_at(young, 0, place), *young_at(young, 1, place)};
            stay = (wide){*young_at(young, 2, place), *young_at(young, 3, place)};
        }
        const wide own = {m[v], e[v]}, left = {own.m * stay.m, vmax(own.e + stay.e, splat(DEAD))};
        ending[v] = own.m * end.m;
        most = vmax(powers[v] = own.e + end.e, most);
        m[v] = left.m, e[v] = left.e, weight[v] = plain_weight(left);
    }
    /* Where no run can end, every term is DEAD or below, and the sum may be 0. */
    const vec top = splat(max_lanes(most));
    for (int v = 0; v < n; v++) sum += ending[v] = times_power(ending[v], powers[v] - top);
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
