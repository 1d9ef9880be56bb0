/* Binary data, Beta prior: p(1) = alpha / (alpha + beta). */
#include "../families/beta.h"

static bool bernoulli_observe(const bocpd_model *model, const double *x, block runs, vec *factor,
                              vec *power) {
    vec *seen = column(runs, 1 - (int)*x), *other = column(runs, (int)*x);
    for (int v = 0; v < runs.vectors; v++) {
        factor[v] = seen[v] / (seen[v] + other[v]);
        seen[v] += 1;
    }
    return false;
}

static const pair bernoulli_beta = {
    "bernoulli_beta", NULL, bernoulli_observe, NULL, beta_distance, beta_merge,
};
