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

/* For any nu and weight: normaliser sqrt(alpha kappa / base) (1 + extra / base)^-((nu + 1) / 2). */
INLINE void student_density(const double *constants, const record *step, block runs, vec *factor,
                            vec *power) {
    const double nu = constants[0], normaliser = constants[1], weight = step->weight;
    for (int v = 0; v < runs.vectors; v++) {
        const vec k = column(runs, NG_KAPPA)[v], d = *step->x - column(runs, NG_MU)[v];
        const vec base = nu * column(runs, NG_BETA)[v] * (k + 1);
        const vec counts = column(runs, NG_ALPHA)[v] * k;
        factor[v] = normaliser * vsqrt(counts / base);
        power[v] = -(nu + 1) / 2 * log2_growth(base, d * d * counts);
    }
    for (int v = 0; weight != 1 && v < runs.vectors; v++) {
        power[v] = weight * (power[v] + vlog2(factor[v]));
        factor[v] = splat(1);
    }
}

INLINE bool student_step(const double *constants, const record *step, block runs, vec *factor,
                         vec *power) {
    vec *alpha = column(runs, NG_ALPHA), *beta = column(runs, NG_BETA), *mu = column(runs, NG_MU);
    vec *kappa = column(runs, NG_KAPPA), shared[BLOCK], for_w[BLOCK], for_move[BLOCK];
    vec tamest = splat(1);
    const double nu = constants[0], normaliser = constants[1], x = *step->x, weight = step->weight;
    for (int v = 0; v < runs.vectors; v++) {
        const vec a = alpha[v], b = beta[v], k = kappa[v], d = x - mu[v], least = nu * b;
        /* w = top / bottom and kappa' = next / bottom. One division serves both, if in range. */
        const vec top = weight * (nu + 1) * b, bottom = least + d * d * a, next = k * bottom + top;
        const vec inverse = 1 / (k * bottom + least); /* of base + extra */
        if (__builtin_expect(beyond(bottom * next, 512), 0)) {
            shared[v] = splat(1), for_w[v] = top / bottom, for_move[v] = d * (top / next);
        } else {
            shared[v] = top / (bottom * next), for_w[v] = next, for_move[v] = d * bottom;
        }
        factor[v] = a * k * inverse;
        tamest = vmin(tamest, power[v] = (least * k + least) * inverse);
    }
    /* A small whole nu takes its power by multiplying, unless an outlier would underflow it. */
    const bool whole = weight == 1 && nu <= 32 && nu == (int)nu && !ANY(tamest < 0x1p-20);
    if (!whole) student_density(constants, step, runs, factor, power);
    for (int v = 0, n = whole ? (int)nu : 0; v < runs.vectors; v++) {
        if (whole) {
            vec t = power[v], out = normaliser * vsqrt(n & 1 ? factor[v] * t : factor[v]);
            for (int m = n >> 1; m; m >>= 1, t *= t)
                if (m & 1) out *= t;
            factor[v] = out;
        }
        const vec k = kappa[v], m = mu[v], w = shared[v] * for_w[v], move = shared[v] * for_move[v];
        alpha[v] += 0.5 * w;
        beta[v] += 0.5 * k * (x - m) * move;
        mu[v] = m + move;
        kappa[v] = k + w;
    }
    return !whole;
}

static bool student_observe(const bocpd_model *model, const record *step, block runs, vec *factor,
                            vec *power) {
    return student_step(model->constants, step, runs, factor, power);
}

static const pair student_t_ng = {
    "student_t_ng", student_prior, student_observe, NULL, normal_gamma_distance, normal_gamma_merge,
};
