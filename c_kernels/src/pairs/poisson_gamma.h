/* Poisson counts, Gamma prior on the rate. Negative binomial predictive:
 *   p(x) = Gamma(alpha + x) / (Gamma(alpha) x!) (beta / (beta + 1))^alpha (beta + 1)^-x */
#include "../families/gamma.h"

/* Small counts: the rising factorial as a product. False if a rate could push it out of range. */
INLINE bool poisson_small(int x, block runs, vec *factor, vec *power) {
    const vec *alpha = column(runs, 0), *beta = column(runs, 1);
    double factorial = 1;
    for (int j = 2; j <= x; j++) factorial *= j;
    vec least = splat(1), most = splat(1);
    reduced growth[BLOCK];
    for (int v = 0; v < runs.vectors; v++) {
        vec r = 1 / (beta[v] + 1);
        least = vmin(least, (alpha[v] + 1) * r);
        most = vmax(most, alpha[v] * r);
        factor[v] = scaled_rising(alpha[v], r, x) * (1 / factorial);
    }
    /* The first factor may be 1e-30 times the bound on the others. */
    double reach = x <= 16 ? 1e15 : 1e5;
    if (x && ANY((least * reach < 1) | (most > reach))) return false;
    for (int v = 0; v < runs.vectors; v++) {
        growth[v] = reduce_growth(beta[v], splat(1));
        power[v] = alpha[v];
    }
    finish_power(runs.vectors, growth, power);
    return true;
}

static bool poisson_observe(const bocpd_model *model, const double *x, block runs, vec *factor,
                            vec *power) {
    vec *alpha = column(runs, 0), *beta = column(runs, 1), count = splat(*x);
    if (*x > 40 || !poisson_small((int)*x, runs, factor, power)) {
        vec known = stirling_error(count);
        for (int v = 0; v < runs.vectors; v++) {
            factor[v] = vsqrt(alpha[v] / (TWO_PI * count * (alpha[v] + count)));
            power[v] = log2_beta_kernel(alpha[v], count, beta[v], splat(1)) - known;
        }
    }
    for (int v = 0; v < runs.vectors; v++) {
        alpha[v] += count;
        beta[v] += 1;
    }
    return true;
}

static const pair poisson_gamma = {
    "poisson_gamma", NULL, poisson_observe, NULL, gamma_distance, gamma_merge,
};
