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

static turnover end_by_table(bocpd_filter *f) {
    const int n = vectors_for(f->count);
    vec *m = vectors(f, MANTISSA), *e = vectors(f, EXPONENT), *start = vectors(f, START);
    vec *ending = (vec *)scratch(f, ENDING), *survival = (vec *)scratch(f, DEFICITS);
    whole_numbers *rows = (whole_numbers *)scratch(f, OLDER);
    const vec t = splat(f->t - 1.0), last = splat(f->rows - 1.0);
    for (int v = 0; v < n; v++) {
        const vec position = vmin(vmax(t - start[v], splat(0)), last);
        const vec row = vmin(vround(position - 0.499999), last - 1);
        rows[v] = __builtin_convertvector(row + row, whole_numbers);
        survival[v] = position - row;
    }
    vec most = splat(DEAD), sum = {0};
    for (int v = 0; v < n; v++) {
        vec end_low, end_high, stay_low, stay_high;
        gather_two(f->table, (const int *)(rows + v), &end_low, &stay_low);
        gather_two(f->table + 2, (const int *)(rows + v), &end_high, &stay_high);
        ending[v] = between(end_low, end_high, survival[v]);
        survival[v] = between(stay_low, stay_high, survival[v]);
        most = vmax(e[v] + vround(ending[v]), most);
    }
    /* Where no run can end, every term is DEAD or below, and the sum may be 0. */
    const vec top = splat(max_lanes(most));
    for (int v = 0; v < n; v++) {
        const vec k = vround(ending[v]);
        sum += ending[v] = times_power(m[v] * exp2_reduced(ending[v] - k), e[v] + k - top);
    }
    for (int v = 0; v < n; v++) {
        const vec k = vround(survival[v]);
        m[v] *= exp2_reduced(survival[v] - k);
        e[v] = vmax(e[v] + k, splat(DEAD));
        vectors(f, WEIGHT)[v] = plain_weight((wide){m[v], e[v]});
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
