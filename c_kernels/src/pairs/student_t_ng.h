/* Student-t data as a scale mixture, each observation weighted once. With d = x - mu:
 *   p(x) = t_nu(x; mu, beta (kappa + 1) / (alpha kappa)),  w = (nu + 1) / (nu + d^2 alpha / beta)
 * A weight multiplies w, and is the power of p(x).
 * The constants are (nu, the density's normaliser) for each nu. */
#pragma once
#include "../families/normal_gamma.h"

static void student_prior(bocpd_model *model) {
    for (double *c = model->constants; c < model->constants + model->n_constants; c += 2)
        c[1] = sqrt(half_step_squared(splat(c[0] / 2))[0] * (2 / TWO_PI));
}

INLINE bool student_step(const double *constants, const record *step, block runs, vec *factor,
                         vec *power) {
    vec *alpha = column(runs, NG_ALPHA), *beta = column(runs, NG_BETA), *mu = column(runs, NG_MU);
    vec *kappa = column(runs, NG_KAPPA), base[BLOCK], extra[BLOCK], inverse[BLOCK],
        tamest = splat(1);
    const double nu = constants[0], normaliser = constants[1], x = *step->x, weight = step->weight;
    for (int v = 0; v < runs.vectors; v++) {
        vec a = alpha[v], b = beta[v], k = kappa[v], d = x - mu[v];
        /* w = top / bottom and kappa' = (kappa bottom + top) / bottom. */
        vec top = weight * (nu + 1) * b, bottom = nu * b + d * d * a;
        vec w = top / bottom, move = d * (top / (k * bottom + top));
        base[v] = nu * b * (k + 1);
        factor[v] = a * k;
        extra[v] = d * d * (a * k);
        inverse[v] = 1 / (base[v] + extra[v]);
        alpha[v] = a + 0.5 * w;
        beta[v] = b + 0.5 * k * d * move;
        mu[v] += move;
        kappa[v] = k + w;
        tamest = vmin(tamest, base[v] - 0x1p-20 * extra[v]);
    }
    /* p = normaliser sqrt(alpha kappa / base) (1 + extra / base)^-((nu + 1) / 2). A small whole nu
     * takes that power by multiplying, unless an outlier would underflow it. */
    if (weight == 1 && nu <= 32 && nu == (int)nu && !ANY(tamest < 0)) {
        for (int v = 0; v < runs.vectors; v++) {
            vec t = base[v] * inverse[v], root = factor[v] * inverse[v], out = splat(normaliser);
            if ((int)nu & 1) root *= t;
            for (int n = (int)nu >> 1; n; n >>= 1, t *= t)
                if (n & 1) out *= t;
            factor[v] = out * vsqrt(root);
        }
        return false;
    }
    for (int v = 0; v < runs.vectors; v++) {
        factor[v] = normaliser * vsqrt(factor[v] / base[v]);
        power[v] = -(nu + 1) / 2 * log2_growth(base[v], extra[v]);
    }
    for (int v = 0; weight != 1 && v < runs.vectors; v++) {
        power[v] = weight * (power[v] + vlog2(factor[v]));
        factor[v] = splat(1);
    }
    return true;
}

static bool student_observe(const bocpd_model *model, const record *step, block runs, vec *factor,
                            vec *power) {
    return student_step(model->constants, step, runs, factor, power);
}

static const pair student_t_ng = {
    "student_t_ng", student_prior, student_observe, NULL, normal_gamma_distance, normal_gamma_merge,
};
