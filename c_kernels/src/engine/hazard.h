/* Ends segments: each run passes h(age) of its weight to the run that opens next. */
#pragma once
#include "runs.h"

typedef struct {
    wide born;         /* the new run's weight */
    const vec *ending; /* in proportion to what each run gave */
    double total;      /* the sum of `ending` */
} turnover;

INLINE bool hazard_covers(const bocpd_filter *f) {
    return f->odds || f->final || !f->count || f->t - nearest(field(f, START)[0]) <= f->rows;
}

static turnover end_by_table(bocpd_filter *f) {
    const int n = vectors_for(f->count);
    vec *m = vectors(f, MANTISSA), *e = vectors(f, EXPONENT);
    vec *ending = (vec *)scratch(f, ENDING), *ending_e = (vec *)scratch(f, COST);
    const double *table = f->table;
    const vec t = splat((double)f->t), rows = splat((double)f->rows);
    for (int v = 0; v < n; v++) {
        vec age = t - vround(vectors(f, START)[v]);
        vec row = 4 * (vmax(vmin(age, rows), splat(1)) - 1);
        int at[LANES];
        for (int i = 0; i < LANES; i++) at[i] = (int)row[i];
        ending[v] = m[v] * gather(table, at);
        ending_e[v] = e[v] + gather(table + 1, at);
        m[v] *= gather(table + 2, at);
        e[v] = vmax(e[v] + gather(table + 3, at), splat(DEAD));
    }
    double top, total = wide_sum(n, ending, ending_e, ending, &top);
    /* Where no run can end, every term is DEAD or below, and the sum may be 0. */
    return (turnover){widen(splat(total), splat(top)), ending, total};
}

INLINE turnover end_segments(bocpd_filter *f) {
    if (!f->odds) return end_by_table(f);
    return (turnover){widen(splat(f->total * f->odds), splat(0)), vectors(f, WEIGHT), f->total};
}
