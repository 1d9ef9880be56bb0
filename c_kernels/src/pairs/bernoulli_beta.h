/* Binary data, Beta prior: p(1) = alpha / (alpha + beta). */
#include "../families/beta.h"

static bool bernoulli_observe(const bocpd_model *model, const record *step, block runs,
                              vec *factor, vec *power) {
    const double x = *step->x, weight = step->weight;
    vec *seen = column(runs, 1 - (int)x), *other = column(runs, (int)x), total[BLOCK];
    if (weight != 1) {
        for (int v = 0; v < runs.vectors; v++) total[v] = seen[v] + other[v];
        if (weight > SHORT_RISE) beta_large(x, 1 - x, 1, weight, runs, factor, power);
        else beta_moment(runs.vectors, seen, total, weight, factor, power);
        beta_count(weight * x, weight * (1 - x), runs);
        return true;
    }
    for (int v = 0; v < runs.vectors; v++) {
        factor[v] = seen[v] / (seen[v] + other[v]);
        seen[v] += 1;
    }
    return false;
}

static const pair bernoulli_beta = {
    "bernoulli_beta", NULL, bernoulli_observe, NULL, beta_distance, beta_merge,
};
