/* x successes and y failures in n trials, Beta prior. Beta-binomial predictive:
 *   p(x) = C(n, x) B(alpha + x, beta + y) / B(alpha, beta)
 * The constants are n, and then C(n, x) for each x if there is room: up to 40 trials. */
#include "../families/beta.h"

/* Few trials: three rising factorials. False if their product underflows. */
INLINE bool binomial_small(double ways, int x, int y, block runs, vec *factor) {
    const vec *alpha = column(runs, 0), *beta = column(runs, 1);
    vec least = splat(1), total[BLOCK], scale[BLOCK], bottom[BLOCK];
    for (int v = 0; v < runs.vectors; v++) {
        total[v] = alpha[v] + beta[v];
        /* A power of two near 1 / total. */
        scale[v] =
            (vec)(((uint64_t)2045 << 52) - ((bits)(total[v] + (x + y)) & ((uint64_t)2047 << 52)));
        factor[v] = bottom[v] = splat(1);
    }
    scaled_rising(runs.vectors, total, scale, x + y, bottom);
    scaled_rising(runs.vectors, alpha, scale, x, factor);
    scaled_rising(runs.vectors, beta, scale, y, factor);
    for (int v = 0; v < runs.vectors; v++) {
        least = vmin(least, factor[v]);
        factor[v] *= ways / bottom[v];
    }
    return !ANY(least < 1e-280);
}

/* Bayes' rule at the posterior mean p, where the posterior's own deviance is zero:
 *   p(x) = Binomial(x | n, p) Beta(p | alpha, beta) / Beta(p | alpha + x, beta + y) */
INLINE void binomial_large(double x, double y, block runs, vec *factor, vec *power) {
    const vec *alpha = column(runs, 0), *beta = column(runs, 1), vx = splat(x), vy = splat(y);
    const double n = x + y, root = x && y ? n / (TWO_PI * x * y) : 1;
    const vec known = x && y ? stirling_split(vx, vy) : splat(0);
    for (int v = 0; v < runs.vectors; v++) {
        vec a = alpha[v], b = beta[v], s = a + b, r = 1 / (s + n);
        vec p = (a + x) * r, q = (b + y) * r, excess = (x * b - y * a) * r;
        vec sum = known - deviance(a, b, s * p, s * q, -excess);
        if (x) sum -= x * log2_ratio(vx, n * p, excess);
        if (y) sum -= y * log2_ratio(vy, n * q, -excess);
        factor[v] = vsqrt(root * a * b * r / (s * p * q));
        power[v] = sum;
    }
    for (int v = 0; v < runs.vectors; v++)
        power[v] += stirling_split(alpha[v], beta[v]) - stirling_split(alpha[v] + x, beta[v] + y);
}

static void binomial_prior(bocpd_model *model) {
    double n = model->constants[0], *ways = model->constants + 1;
    ways[0] = 1;
    for (int x = 1; n + 2 <= model->n_constants && x <= n; x++)
        ways[x] = ways[x - 1] * (n - x + 1) / x;
}

static bool binomial_observe(const bocpd_model *model, const double *x, block runs, vec *factor,
                             vec *power) {
    const double n = model->constants[0], hits = *x, misses = n - hits;
    bool large =
        n + 2 > model->n_constants ||
        !binomial_small(model->constants[1 + (int)hits], (int)hits, (int)misses, runs, factor);
    if (large) binomial_large(hits, misses, runs, factor, power);
    for (int v = 0; v < runs.vectors; v++) {
        column(runs, 0)[v] += hits;
        column(runs, 1)[v] += misses;
    }
    return large;
}

static const pair binomial_beta = {
    "binomial_beta", binomial_prior, binomial_observe, NULL, beta_distance, beta_merge,
};
