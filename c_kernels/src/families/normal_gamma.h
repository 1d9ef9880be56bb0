/* Normal-Gamma posteriors: precision tau ~ Gamma(alpha, beta), mean ~ Normal(mu, 1 / (kappa tau)).
 */
#pragma once
#include "gamma.h"

enum { NG_ALPHA, NG_BETA, NG_MU, NG_KAPPA, NG_STATS };

INLINE vec normal_gamma_gap(block a, block b, int v) {
    const gamma_stats ga = gamma_at(a, v), gb = gamma_at(b, v);
    const vec ka = column(a, NG_KAPPA)[v], kb = column(b, NG_KAPPA)[v];
    const vec d = column(a, NG_MU)[v] - column(b, NG_MU)[v];
    const vec means = d * d * (ka * (ga.alpha / ga.beta) + kb * (gb.alpha / gb.beta));
    return 0.5 * (divided(plus(gamma_fraction(ga, gb), count_fraction(ka, kb))) + means);
}

static void normal_gamma_distance(const bocpd_model *model, block a, block b, vec *out) {
    for (int v = 0; v < a.vectors; v++) out[v] = normal_gamma_gap(a, b, v);
}

/* Matches E[tau], Var[tau], E[tau m] and E[tau (m - mu)^2]. */
INLINE void normal_gamma_match(block a, block b, int v, vec share) {
    vec tilted, d = column(b, NG_MU)[v] - column(a, NG_MU)[v];
    gamma_stats g = gamma_match(gamma_at(a, v), gamma_at(b, v), share, &tilted);
    vec within = mix(1 / column(a, NG_KAPPA)[v], 1 / column(b, NG_KAPPA)[v], share);
    vec between = tilted * vmax(1 - tilted, splat(0)) * d * d * g.alpha / g.beta;
    gamma_put(a, v, g);
    column(a, NG_MU)[v] += tilted * d;
    column(a, NG_KAPPA)[v] = vmax(splat(LEAST_COUNT), 1 / (within + between));
}

static void normal_gamma_merge(const bocpd_model *model, block a, block b, const vec *share) {
    for (int v = 0; v < a.vectors; v++) normal_gamma_match(a, b, v, share[v]);
}
