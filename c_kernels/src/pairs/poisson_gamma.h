/* Poisson counts, Gamma prior on the rate. Negative binomial predictive:
 *   p(x) = Gamma(alpha + x) / (Gamma(alpha) x!) (beta / (beta + 1))^alpha (beta + 1)^-x
 * The constants are 1 / x! for the small counts, up to 40. */
#include "../families/gamma.h"

/* Small counts: the rising factorial as a product. False if a rate could push it out of range. */
INLINE bool poisson_small(int x, double inverse_factorial, block runs, vec *factor, vec *power) {
    const vec *alpha = column(runs, 0), *beta = column(runs, 1);
    vec least = splat(1), most = splat(1), scale[BLOCK];
    reduced growth[BLOCK];
    for (int v = 0; v < runs.vectors; v++) {
        vec b = beta[v];
        if (ANY((b < 2) | (b > 1e90))) {
            scale[v] = 1 / (b + 1);
            growth[v] = reduce_growth(b, splat(1));
        } else { /* (b + 1) / b is reduced already, and one division serves both */
            vec both = 1 / ((b + 1) * (2 * b + 1));
            scale[v] = both * (2 * b + 1);
            growth[v] = (reduced){splat(0), both * (b + 1)};
        }
        least = vmin(least, (alpha[v] + 1) * scale[v]);
        most = vmax(most, alpha[v] * scale[v]);
        factor[v] = splat(inverse_factorial);
        power[v] = alpha[v];
    }
    /* The first factor may be 1e-30 times the bound on the others. */
    double reach = x <= 16 ? 1e15 : 1e5;
    if (x && ANY((least * reach < 1) | (most > reach))) return false;
    finish_power(runs.vectors, growth, power);
    scaled_rising(runs.vectors, alpha, scale, x, factor);
    return true;
}

static void poisson_prior(bocpd_model *model) {
    model->constants[0] = 1;
    for (int x = 1; x < model->n_constants; x++) model->constants[x] = model->constants[x - 1] / x;
}

static bool poisson_observe(const bocpd_model *model, const double *x, block runs, vec *factor,
                            vec *power) {
    vec *alpha = column(runs, 0), *beta = column(runs, 1), count = splat(*x);
    if (*x >= model->n_constants ||
        !poisson_small((int)*x, model->constants[(int)*x], runs, factor, power)) {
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
    "poisson_gamma", poisson_prior, poisson_observe, NULL, gamma_distance, gamma_merge,
};
