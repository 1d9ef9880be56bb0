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

INLINE vec gamma_gap(gamma_stats a, gamma_stats b) {
    return 0.5 * ((a.alpha + b.alpha) * gap(a.alpha * b.beta, b.alpha * a.beta) +
                  count_gap(a.alpha, b.alpha));
}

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

/* For n = a + b and p = u / (u + w): the log2 of Gamma(n) / (Gamma(a) Gamma(b)) p^a (1 - p)^b,
 * less that of sqrt(a b / (2 pi n)) and plus stirling_error(b), which callers know already. */
INLINE vec log2_beta_kernel(vec a, vec b, vec u, vec w) {
    vec n = a + b, r = 1 / (u + w);
    return stirling_error(n) - stirling_error(a) -
           deviance(a, b, n * (u * r), n * (w * r), (a * w - b * u) * r);
}
