/* All that a search asks of one segmentation, in one call. */
#pragma once
#include "noise.h"

static void bocpd_centre(bocpd_track *t, int64_t burst, double *room) {
    const int64_t n = t->n;
    const double centre = t->centre = bocpd_median(memcpy(room, t->y, n * sizeof *room), n);
    EACH_VECTOR (i, n) put(room + i, n - i, vabs(part(t->y + i, n - i, 0) - centre));
    t->reach = bocpd_select(room, n, n - 1 - burst);
}

/* How far out the levels and the slopes are, for a prior. */
static void measure_sizes(const bocpd_track *t, const int64_t *counts, const double *fit, int64_t k,
                          bocpd_measures *m) {
    const double sd = m->noise.sd / sqrt(1 - m->phi * m->phi);
    /* Until there are many levels, the next may lie as far out as any value, or three sds. */
    m->widest = greater(t->reach / sd, 3);
    m->levels = m->slopes = 0, m->shortest = t->n;
    for (int64_t j = 0; j < k; j++) {
        const double level = lesser(fabs(fit[j] - t->centre) / sd, m->widest),
                     slope = fit[k + j] / sd;
        m->levels += level * level / k, m->slopes += slope * slope * counts[j] / t->n;
        if (counts[j] < m->shortest) m->shortest = counts[j];
    }
}

static bool bocpd_measure(const bocpd_track *t, const int64_t *cuts, int64_t k, double phi,
                          double *room, bocpd_measures *m) {
    const int64_t n = t->n;
    const int numbers = t->regressor ? 2 : 1;
    double *r = room, *shocks = r + n, *fit = shocks + n;
    int64_t *counts = (int64_t *)(fit + 3 * k);
    const double left = bocpd_fit_pieces(t->y, t->regressor, n, cuts, k, counts, fit, r);
    if (left < 0) return false;
    m->misfit = sqrt(left / n);
    /* Rounding has patterns of its own. */
    m->phi = phi == phi                 ? phi
             : m->misfit > t->least / 4 ? bocpd_lag_one(r, counts, k, m->misfit, numbers)
                                        : 0;
    if ((m->noiseless = m->misfit < t->inexact / 4)) memset(r, 0, n * sizeof *r);
    m->noise = bocpd_fit_noise(r, n, counts, k, m->phi, t->least, t->far, shocks);
    measure_sizes(t, counts, fit, k, m);
    const double power = bocpd_dot(shocks, shocks, n) / n;
    EACH_VECTOR (i, n) {
        const vec z = part(shocks + i, n - i, 0);
        put(r + i, n - i, z * z - power);
    }
    m->memory = bocpd_memory(shocks, n, k * numbers);
    m->size_memory = bocpd_memory(r, n, k);
    return true;
}

static int64_t bocpd_plain_steps(const bocpd_track *t, const double *r, const int64_t *counts,
                                 int64_t k, int64_t shortest, double jump, int64_t *out) {
    int64_t found = 0;
    double before = 0;
    for (int64_t j = 0, at = 0; j < k; at += counts[j++]) {
        const double squares = bocpd_dot(r + at, r + at, counts[j]);
        const double sd = sqrt(variance_of(squares, counts[j], t->least * t->least));
        if (j && counts[j - 1] >= shortest && counts[j] >= shortest &&
            fabs((t->y[at] - r[at]) - (t->y[at - 1] - r[at - 1])) > jump * greater(sd, before))
            out[found++] = at;
        before = sd;
    }
    return found;
}
