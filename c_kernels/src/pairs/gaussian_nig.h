/* Normal data, Normal-Inverse-Gamma prior. With d = x - mu and e = kappa d^2 / (2 (kappa + 1)):
 *   p(x) = sqrt(g kappa / (2 pi beta (kappa + 1))) (1 + e / beta)^-(alpha + 1/2)
 * where g = half_step_squared(alpha) has a column of its own. */
#pragma once
#include "../families/normal_gamma.h"

static void gaussian_prior(bocpd_model *model) {
    model->prior[NG_STATS] = half_step_squared(splat(model->prior[NG_ALPHA]))[0];
}

static void gaussian_weigh(double x, double weight, block runs, vec *factor, vec *power) {
    vec *beta = column(runs, NG_BETA), *mu = column(runs, NG_MU), *kappa = column(runs, NG_KAPPA);
    vec area[BLOCK];
    gains squares;
    squares.sum = beta;
    for (int v = 0; v < runs.vectors; v++) {
        vec k = kappa[v], d = x - mu[v], r = 1 / (k + weight), move = d * (weight * r);
        vec extra = 0.5 * k * d * move;
        factor[v] = k * r;
        area[v] = TWO_PI * beta[v];
        power[v] = extra / beta[v];
        squares.extra[v] = extra;
        mu[v] += move;
        kappa[v] = k + weight;
    }
    finish_weighted(runs.vectors, column(runs, NG_ALPHA), column(runs, NG_STATS), &squares, area,
                    weight, factor, power);
}

/* As take_normal, from the start. */
INLINE vec gaussian_take(double x, block runs, vec *factor, vec *power) {
    vec *beta = column(runs, NG_BETA), *mu = column(runs, NG_MU), *kappa = column(runs, NG_KAPPA);
    gains squares;
    squares.sum = beta;
    for (int v = 0; v < runs.vectors; v++) {
        const vec b = beta[v], k = kappa[v], m = mu[v], d = x - m, half = 0.5 * k;
        /* One division serves 1 / beta and 1 / (kappa + 1). */
        const vec both = 1 / ((k + 1) * b), move = d * (b * both), spread = half * both;
        power[v] = d * d * spread;
        squares.extra[v] = half * d * move;
        factor[v] = spread;
        mu[v] = m + move;
        kappa[v] = k + 1;
    }
    return take_normal(runs.vectors, column(runs, NG_ALPHA), column(runs, NG_STATS), &squares,
                       factor, power);
}

static bool gaussian_observe(const bocpd_model *model, const record *step, block runs, vec *factor,
                             vec *power) {
    if (step->weight == 1)
        return finish_with_root(runs.vectors, gaussian_take(*step->x, runs, factor, power), factor,
                                power);
    gaussian_weigh(*step->x, step->weight, runs, factor, power);
    return true;
}

static void gaussian_merge(const bocpd_model *model, block a, block b, const vec *share) {
    normal_gamma_merge(model, a, b, share);
    vec *g = column(a, NG_STATS);
    for (int v = 0; v < a.vectors; v++)
        g[v] = merged_half_step(column(a, NG_ALPHA)[v], g[v], column(b, NG_STATS)[v]);
}

static const pair gaussian_nig = {
    "gaussian_nig", gaussian_prior, gaussian_observe, NULL, normal_gamma_distance, gaussian_merge,
};
