/* Sums over all segmentations. Each passes what a start holds back to the runs that ended there:
 *   P(start at s | all) = sum_t P(start at t + 1 | all) P(start = s | x_0..x_t, a segment ends at t)
 */
#pragma once
#include "../math/simd.h"
#include "calls.h"
#include "past.h"

INLINE void add_scaled(double *to, const double *from, double scale, int n) {
    for (int v = 0; v < vectors_for(n); v++) ((vec *)to)[v] += scale * ((const vec *)from)[v];
}

/* A change's row lasts from the next bound back to halfway to the one before, so two suffice. */
static void smooth(const bocpd_filter *f, bocpd_smoother *s, int64_t end) {
    double *mass = s->mass, *given[2] = {mass + s->room, mass + 2 * s->room};
    const int64_t *bounds = s->bounds;
    past p = past_of(f);
    for (int64_t t = end - 1; earlier_step(&p); t--) {
        const double opened = s->probability[t] = mass[p.count];
        if (opened > 0) add_scaled(mass, p.ending, opened / p.total, p.count);
        if (s->change) {
            s->change -= s->change > 1 && 2 * t <= bounds[s->change - 1] + bounds[s->change];
            for (int k = 0; k < 2; k++) s->since[k] += given[k][p.count];
            s->begun[t] = s->since[s->change & 1];
        }
        if (s->ending > 1 && t == bounds[s->ending]) {
            const int k = --s->ending & 1;
            for (int i = 0; i < p.count; i++) given[k][i] = p.ending[i] / p.total;
            s->since[k] = 0;
        }
        while (earlier_pass(&p))
            for (int k = 0; k < (s->change ? 3 : 1); k++) unmerge(&p, mass + k * s->room, 1);
    }
}

static int tally(const bocpd_filter *f, double *waves, const double *z, int n, const bool *counted,
                 int64_t end, int64_t steps, int64_t *unread) {
    const size_t width = 2 * (size_t)n;
    past p = {.bottom = f->trace, .top = f->trace + *unread};
    for (int64_t t = end - 1; t >= end - steps && earlier_step(&p); t--) {
        double *opened = waves + p.count * width;
        vec *re = (vec *)opened, *im = (vec *)(opened + n);
        for (int v = 0; counted[t] && v < n / LANES; v++) {
            const vec a = ((const vec *)z)[v], b = ((const vec *)(z + n))[v], old = re[v];
            re[v] = old * a - im[v] * b;
            im[v] = old * b + im[v] * a;
        }
        for (int i = 0; i < p.count; i++) /* less would be lost in rounding */
            if (*opened * p.ending[i] > 1e-20 * p.total)
                add_scaled(waves + i * width, opened, p.ending[i] / p.total, 2 * n);
        while (earlier_pass(&p)) unmerge(&p, waves, width);
    }
    *unread = p.top - p.bottom;
    return p.count + p.merged;
}
