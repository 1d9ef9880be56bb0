/* x successes and y failures in n trials, Beta prior. Beta-binomial predictive:
 *   p(x) = C(n, x) B(alpha + x, beta + y) / B(alpha, beta) */
#include "../families/beta.h"

static bool binomial_observe(const bocpd_model *model, const record *step, block runs, vec *factor,
                             vec *power) {
    const double hits = *step->x, trials = step->inputs[0];
    return beta_observe(model, hits, trials - hits, 1, step->weight, runs, factor, power);
}

static const pair binomial_beta = {
    "binomial_beta", tabulate_factorials, binomial_observe, NULL, beta_distance, beta_merge,
};
