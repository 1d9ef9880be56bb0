/* Gamma(alpha, beta) posteriors, held in the first two columns. */
#pragma once
#include "../pair.h"

typedef struct {
    vec alpha, beta;
} gamma_stats;

INLINE gamma_stats gamma_at(block runs, int v) {
    return (gamma_stats){column(runs, 0)[v], column(runs, 1)[v]};
}

INLINE void gamma_put(block runs, int v, gamma_stats s) {
    column(runs, 0)[v] = s.alpha;
    column(runs, 1)[v] = s.beta;
}

/* The gap in the means, times the sum of the alphas, plus the gap in those. */
INLINE fraction gamma_fraction(gamma_stats a, gamma_stats b) {
    const vec d = a.alpha / a.beta - b.alpha / b.beta;
    fraction sum = count_fraction(a.alpha, b.alpha);
    sum.top += (a.alpha + b.alpha) * ((d * a.beta) * (d * b.beta));
    return sum;
}

INLINE vec gamma_gap(gamma_stats a, gamma_stats b) { return 0.5 * divided(gamma_fraction(a, b)); }

/* The Gamma with the mixture's mean and variance. *tilted is b's share of that mean. */
INLINE gamma_stats gamma_match(gamma_stats a, gamma_stats b, vec share, vec *tilted) {
    vec mean_a = a.alpha / a.beta, mean_b = b.alpha / b.beta;
    vec mean = mix(mean_a, mean_b, share), inverse = 1 / mean, ra = mean_a * inverse,
        rb = mean_b * inverse;
    *tilted = share * rb;
    vec alpha = 1 / ((1 - share) * (ra * ra / a.alpha + share * (ra - rb) * (ra - rb)) +
                     *tilted * rb / b.alpha);
    alpha = vmax(vmax(splat(LEAST_COUNT), LEAST_SCALE * mean), alpha);
    return (gamma_stats){alpha, alpha * inverse};
}

static void gamma_distance(const bocpd_model *model, block a, block b, vec *out) {
    for (int v = 0; v < a.vectors; v++) out[v] = gamma_gap(gamma_at(a, v), gamma_at(b, v));
}

static void gamma_merge(const bocpd_model *model, block a, block b, const vec *share) {
    vec tilted;
    for (int v = 0; v < a.vectors; v++)
        gamma_put(a, v, gamma_match(gamma_at(a, v), gamma_at(b, v), share[v], &tilted));
}

/* A likelihood of known (rate exposure / count)^count exp(count - rate exposure), for count > 0,
 * in Loader's form. With n = alpha + count and p = beta / (beta + exposure), the mean of it is
 * known sqrt(alpha / n), less the deviance of (alpha, count) from (n p, n (1 - p)). */
INLINE void gamma_large(double count, double exposure, common known, block runs, vec *factor,
                        vec *power) {
    const vec *alpha = column(runs, 0), *beta = column(runs, 1), c = splat(count);
    for (int v = 0; v < runs.vectors; v++) {
        vec a = alpha[v], b = beta[v], n = a + c, r = 1 / (b + exposure);
        factor[v] = known.scale * vsqrt(a / n);
        power[v] = known.power + stirling_error(n) - stirling_error(a) -
                   deviance(a, c, n * (b * r), n * (exposure * r), (a * exposure - c * b) * r);
    }
}

INLINE void gamma_count(double count, double exposure, block runs) {
    for (int v = 0; v < runs.vectors; v++) {
        column(runs, 0)[v] += count;
        column(runs, 1)[v] += exposure;
    }
}

/* Only a step of weight 1 reads g = half_step_squared(alpha), so any other leaves it at 0, and a
 * merge keeps that. Such runs are older than the rest, so the first of a block tells. */
static __attribute__((noinline, cold)) void restore_half_steps(int vectors, const vec *alpha,
                                                               vec *g) {
    for (int v = 0; v < vectors; v++) g[v] = half_step_squared(alpha[v]);
}

INLINE vec merged_half_step(vec alpha, vec g_a, vec g_b) {
    return CHOOSE(vmin(g_a, g_b) > 0, half_step_squared(alpha), splat(0));
}

/* Takes a Normal observation into alpha and g. If the sum of squares
 * grew by a share `growth`, its density is sqrt(factor g / pi) (1 + growth)^-(alpha + 1/2). The
 * growths come in `power`. Leaves the arguments of finish_with_root, and returns its `widest`.
 * Short passes keep the pipelines fuller than one long chain does. */
INLINE vec take_normal(int vectors, vec *alpha, vec *g, gains *squares, vec *factor, vec *power) {
    if (!g[0][0]) restore_half_steps(vectors, alpha, g);
    vec least = {0};
    for (int v = 0; v < vectors; v++) {
        const vec a = alpha[v], old = g[v], growth = take_gain(squares, v, power[v]);
        least = vmin(least, power[v] = -LOG2_PI / 2 - (a + 0.5) * growth);
        factor[v] *= old;
        g[v] = a * a / old;
        alpha[v] = a + 0.5;
    }
    return -least;
}

/* Takes a Normal observation of weight w into alpha and g, and completes
 * its density. With area = pi times the sum of squares, which grew by a share `growth`, that is
 *   sqrt(factor) Gamma(alpha + w/2) / Gamma(alpha) area^(-w/2) (1 + growth)^-(alpha + w/2)
 * The growths come in `power`. */
INLINE void finish_weighted(int vectors, vec *alpha, vec *g, gains *squares, const vec *area,
                            double weight, vec *factor, vec *power) {
    const rise_series series = series_for_rise(weight / 2);
    vec rest[BLOCK], base[BLOCK];
    for (int v = 0; v < vectors; v++) {
        const gamma_rise up = rise(alpha[v], &series);
        factor[v] = vsqrt(factor[v]) * up.ratio;
        rest[v] = up.rest;
        base[v] = up.base;
        alpha[v] += weight / 2;
        g[v] = splat(0);
    }
    for (int v = 0; v < vectors; v++)
        power[v] = rest[v] - alpha[v] * take_gain(squares, v, power[v]);
    for (int v = 0; v < vectors; v++)
        power[v] += weight / 2 * log2_ratio(base[v], area[v], base[v] - area[v]);
}
