/* Gamma data of known shape k, Gamma prior on the rate. Compound gamma predictive:
 *   p(x) = Gamma(alpha + k) / (Gamma(alpha) Gamma(k)) x^(k - 1) beta^alpha / (beta + x)^(alpha + k)
 * The constants are k and stirling_error(k). */
#include "../families/gamma.h"

static void gamma_gamma_prior(bocpd_model *model) {
    model->constants[1] = stirling_error(splat(model->constants[0]))[0];
}

static bool gamma_gamma_observe(const bocpd_model *model, const record *step, block runs,
                                vec *factor, vec *power) {
    const double k = model->constants[0], x = *step->x, weight = step->weight;
    if (k == 1 && weight == 1) {
        vec *alpha = column(runs, 0), *beta = column(runs, 1), value = splat(x);
        reduced growth[BLOCK];
        for (int v = 0; v < runs.vectors; v++) {
            const vec b = beta[v];
            growth[v] = reduce_growth(b, value);
            beta[v] = b + value;
        }
        for (int v = 0; v < runs.vectors; v++) {
            const vec a = alpha[v];
            factor[v] = a / beta[v];
            power[v] = -a * log2_reduced(growth[v]);
            alpha[v] = a + 1;
        }
        return true;
    }
    /* Far below beta only x^(k - 1) still varies, and x / beta could underflow. */
    const double lifted = x > 1e-150 ? x : 1e-150;
    const double below = lifted > x && k != 1 ? (k - 1) * log2(x / lifted) : 0;
    const common known = tempered(sqrt(k / TWO_PI) / lifted, below - model->constants[1], weight);
    gamma_large(weight * k, weight * lifted, known, runs, factor, power);
    gamma_count(weight * k, weight * x, runs);
    return true;
}

static const pair gamma_gamma = {
    "gamma_gamma", gamma_gamma_prior, gamma_gamma_observe, NULL, gamma_distance, gamma_merge,
};
