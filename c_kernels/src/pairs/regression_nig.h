/* Regression on covariates. Rows are (1, covariates, x). */
#include "../families/regression.h"

INLINE int covariate_side(const bocpd_model *model) { return model->width - 1 - BOCPD_INPUTS + 2; }

static bool covariate_observe(const bocpd_model *model, const record *step, block runs, vec *factor,
                              vec *power) {
    const int side = covariate_side(model);
    double row[MAX_SIDE];
    row[0] = 1;
    for (int k = 1; k < side - 1; k++) row[k] = step->inputs[k - 1];
    row[side - 1] = *step->x;
    /* A constant size lets the compiler unroll the usual ones. */
    if (side == 3) return regression_observe(3, row, step->weight, runs, factor, power);
    if (side == 4) return regression_observe(4, row, step->weight, runs, factor, power);
    return regression_observe(side, row, step->weight, runs, factor, power);
}

static void covariate_distance(const bocpd_model *model, block a, block b, vec *out) {
    regression_distance(covariate_side(model), a, b, out);
}

static void covariate_merge(const bocpd_model *model, block a, block b, const vec *share) {
    regression_merge(covariate_side(model), a, b, share);
}

static const pair regression_nig = {
    "regression_nig", regression_prior, covariate_observe, NULL, covariate_distance, covariate_merge,
};
