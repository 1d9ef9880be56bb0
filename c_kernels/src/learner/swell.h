/* AR(1) noise under white noise has the innovations e[t] = r[t] - phi r[t - 1] + theta e[t - 1].
 * With a[t] = r[t] + theta a[t - 1] they are a[t] - phi a[t - 1], so each lane takes one theta, and
 * the best phi for it is by least squares. */
#pragma once
#include "arrays.h"

enum { THETAS = 16, WARM_UP = 128 };
#define NEARER 0.75 /* each theta is this much as far from 1 as the last */

/* a before a segment of n values, from its mirror image. */
INLINE vec before_start(const double *r, int64_t n, vec theta) {
    int64_t i = n < WARM_UP ? n : WARM_UP;
    vec a = r[i - 1] / (1 - theta);
    while (i--) a = r[i] + theta * a;
    return a;
}

static bocpd_swell bocpd_fit_swell(const double *r, const int64_t *counts, int64_t k) {
    enum { VECTORS = THETAS / LANES };
    vec theta[VECTORS], moves[VECTORS] = {{0}}, pulls[VECTORS] = {{0}}, sizes[VECTORS] = {{0}};
    for (int v = 0; v < VECTORS; v++)
        theta[v] = 1 - vexp2((lane_numbers() + (double)(v * LANES)) * log2(NEARER));
    double n = 0;
    for (int64_t j = 0; j < k; n += counts[j], r += counts[j++]) {
        vec a[VECTORS];
#pragma GCC unroll 8
        for (int v = 0; v < VECTORS; v++) a[v] = before_start(r, counts[j], theta[v]);
        for (int64_t i = 0; i < counts[j]; i++)
#pragma GCC unroll 8
            for (int v = 0; v < VECTORS; v++) {
                const vec next = r[i] + theta[v] * a[v], move = next - a[v];
                moves[v] += move * move, pulls[v] -= move * a[v], sizes[v] += a[v] * a[v];
                a[v] = next;
            }
    }
    double phi[THETAS], variance[THETAS], cost[THETAS];
    int best = 0;
    for (int j = 0; j < THETAS; j++) {
        const int v = j / LANES, lane = j % LANES;
        const double pull = pulls[v][lane], size = sizes[v][lane];
        const double rest = lesser(greater(pull / size, 1 / n), 1 - theta[v][lane]);
        phi[j] = 1 - rest,
        variance[j] = greater((moves[v][lane] - rest * (2 * pull - rest * size)) / n, 1e-300);
        if ((cost[j] = log(variance[j])) < cost[best]) best = j;
    }
    double least = cost[best];
    if (best && best + 1 < THETAS)
        least -=
            vertex(cost[best - 1], least, cost[best + 1]) * (cost[best - 1] - cost[best + 1]) / 4;
    return (bocpd_swell){phi[best], theta[best / LANES][best % LANES], variance[best],
                         -n / 2 * (least + log(2 * M_PI) + 1),
                         -n / 2 * (cost[0] + log(2 * M_PI) + 1)};
}

static void bocpd_swell_shocks(const double *r, const int64_t *counts, int64_t k, double phi,
                               double theta, double *out) {
    for (int64_t j = 0; j < k; r += counts[j], out += counts[j++]) {
        double a = before_start(r, counts[j], splat(theta))[0];
        for (int64_t i = 0; i < counts[j]; i++) {
            const double next = r[i] + theta * a;
            out[i] = next - phi * a, a = next;
        }
    }
}

static void bocpd_carry(double *x, int64_t n, double phi) {
    for (int64_t i = 1; i < n; i++) x[i] += phi * x[i - 1];
}

/* A step moves the innovation i steps later by c + (1 - c) theta^i, and a mean moves each by c. */
static void bocpd_step_gains(double *e, const int64_t *counts, int64_t k, double phi, double theta,
                             double variance) {
    const double c = (1 - phi) / (1 - theta), sharp = (1 - c) * (1 - c) / (1 - theta * theta);
    const double both = 2 * c * (1 - c) / (1 - theta);
    for (int64_t j = 0; j < k; e += counts[j++]) {
        const double n = counts[j], share = 1 / n;
        double near = 0, all = 0;
        centred(e, counts[j], e);
        for (int64_t i = counts[j]; i--;) {
            const double score = (1 - c) * (near = e[i] + theta * near) + c * (all += e[i]);
            e[i] = score * score /
                   (2 * variance * (sharp + i * share * (both + c * c * (n - i))) + 1e-300);
        }
    }
}
