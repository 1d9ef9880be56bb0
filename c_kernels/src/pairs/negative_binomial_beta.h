/* x failures before r successes, Beta prior. Beta negative binomial predictive:
 *   p(x) = r / (r + x) C(r + x, x) B(alpha + r, beta + x) / B(alpha, beta)
 * The constants are the small factorials, and then r. */
#include "../families/beta.h"

static bool negative_binomial_observe(const bocpd_model *model, const record *step, block runs,
                                      vec *factor, vec *power) {
    const double r = model->constants[SMALL_COUNT + 1], x = *step->x;
    return beta_observe(model, r, x, r / (r + x), step->weight, runs, factor, power);
}

static const pair negative_binomial_beta = {
    "negative_binomial_beta", tabulate_factorials, negative_binomial_observe, NULL, beta_distance,
    beta_merge,
};
