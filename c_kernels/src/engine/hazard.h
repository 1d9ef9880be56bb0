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
INLINE vec look_up(const double *table, const int *at, vec fraction) {
    vec low = gather(table, at), high = gather(table + 2, at);
    return CHOOSE(low + high > DEAD / 2, mix(low, high, fraction),
                  CHOOSE(fraction > 0.5, high, low));
}

static turnover end_by_table(bocpd_filter *f) {
    const int n = vectors_for(f->count);
    vec *m = vectors(f, MANTISSA), *e = vectors(f, EXPONENT);
    vec *ending = (vec *)scratch(f, ENDING), *ending_e = (vec *)scratch(f, COST);
    vec *survival = (vec *)scratch(f, DEFICITS);
    const vec t = splat((double)f->t), last = splat(f->rows - 1.0);
    for (int v = 0; v < n; v++) {
        vec position = vmin(vmax(t - 1 - vectors(f, START)[v], splat(0)), last);
        vec row = vmin(vround(position - 0.499999), last - 1);
        whole_numbers at = __builtin_convertvector(row + row, whole_numbers);
        ending_e[v] = look_up(f->table, (const int *)&at, position - row);
        survival[v] = look_up(f->table + 1, (const int *)&at, position - row);
    }
    for (int v = 0; v < n; v++) {
        vec k = vround(ending_e[v]), j = vround(survival[v]);
        ending[v] = m[v] * exp2_reduced(ending_e[v] - k);
        ending_e[v] = e[v] + k;
        m[v] *= exp2_reduced(survival[v] - j);
        e[v] = vmax(e[v] + j, splat(DEAD));
    }
    double top, total = wide_sum(n, ending, ending_e, ending, &top);
    /* Where no run can end, every term is DEAD or below, and the sum may be 0. */
    return (turnover){widen(splat(total), splat(top)), ending, total};
}

/* The step brings its own h, for every run. As under a constant hazard, the survivors' common
 * 1 - h goes to the offset, where it takes the place of the hazard's own. */
static __attribute__((noinline)) turnover end_as_given(bocpd_filter *f, double h) {
    const double survival = h < 1 ? 1 - h : 1;
    int scale;
    const double odds = frexp(h / survival, &scale);
    f->offset += (log1p(h < 1 ? -h : 0) - log1p(-f->hazard)) * LOG2_E;
    for (int v = 0; h == 1 && v < vectors_for(f->count); v++) vectors(f, EXPONENT)[v] = splat(DEAD);
    const wide born = h ? widen(splat(f->total * odds), splat(scale)) : (wide){splat(1), splat(DEAD)};
    return (turnover){born, vectors(f, WEIGHT), f->total};
}

INLINE turnover end_segments(bocpd_filter *f, double change_prior) {
    if (change_prior == change_prior) return end_as_given(f, change_prior);
    if (!f->odds) return end_by_table(f);
    return (turnover){widen(splat(f->total * f->odds), splat(0)), vectors(f, WEIGHT), f->total};
}
