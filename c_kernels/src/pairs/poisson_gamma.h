/* Poisson counts, Gamma prior on the rate. Negative binomial predictive:
 *   p(x) = Gamma(alpha + x) / (Gamma(alpha) x!) (b / (b + 1))^alpha (b + 1)^-x
 * where b is beta over the exposure. */
#include "../families/gamma.h"

/* Small counts: the rising factorial as a product. False if a rate could push it out of range. */
INLINE bool poisson_small(int x, double inverse_factorial, double inverse_exposure, block runs,
                          vec *factor, vec *power) {
    const vec *alpha = column(runs, 0), *beta = column(runs, 1);
    vec least = splat(1), most = splat(1), scale[BLOCK];
    reduced growth[BLOCK];
    for (int v = 0; v < runs.vectors; v++) {
        vec b = beta[v] * inverse_exposure;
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
    for (int v = 0; v < runs.vectors; v++) power[v] *= -log2_reduced(growth[v]);
    scaled_rising(runs.vectors, alpha, scale, x, factor);
    return true;
}

static bool poisson_observe(const bocpd_model *model, const record *step, block runs, vec *factor,
                            vec *power) {
    const double x = *step->x, exposure = step->inputs[0], weight = step->weight;
    bool done = false;
    if (weight == 1 && x <= SMALL_COUNT && exposure == 1)
        done = poisson_small((int)x, model->constants[(int)x], 1, runs, factor, power);
    else if (weight == 1 && x <= SMALL_COUNT && x)
        done = poisson_small((int)x, model->constants[(int)x], 1 / exposure, runs, factor, power);
    if (!done && x) {
        const common known = tempered(1 / sqrt(TWO_PI * x), -stirling_error(splat(x))[0], weight);
        gamma_large(weight * x, weight * exposure, known, runs, factor, power);
    } else if (!done) {
        for (int v = 0; v < runs.vectors; v++) {
            factor[v] = splat(1);
            power[v] = -column(runs, 0)[v] * log2_growth(column(runs, 1)[v], splat(weight * exposure));
        }
    }
    gamma_count(weight * x, weight * exposure, runs);
    return true;
}

static const pair poisson_gamma = {
    "poisson_gamma", tabulate_factorials, poisson_observe, NULL, gamma_distance, gamma_merge,
};
