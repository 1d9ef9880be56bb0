/* Regression on the previous observations. Rows are (1, lag 1, ..., lag p, x). */
#include "../families/regression.h"

static bool autoregressive_observe(const bocpd_model *model, const record *step, block runs,
                                   vec *factor, vec *power) {
    const int p = model->lags;
    const double *window = step->x;
    double row[MAX_SIDE];
    row[0] = 1;
    for (int k = 1; k <= p; k++) row[k] = window[p - k];
    row[p + 1] = window[p];
    /* A constant size lets the compiler unroll the usual order. */
    return p == 1 ? regression_observe(3, row, step->weight, runs, factor, power)
                  : regression_observe(p + 2, row, step->weight, runs, factor, power);
}

static void autoregressive_distance(const bocpd_model *model, block a, block b, vec *out) {
    if (model->lags == 1) regression_distance(3, a, b, out);
    else regression_distance(model->lags + 2, a, b, out);
}

static void autoregressive_merge(const bocpd_model *model, block a, block b, const vec *share) {
    if (model->lags == 1) regression_merge(3, a, b, share);
    else regression_merge(model->lags + 2, a, b, share);
}

static const pair autoregressive_nig = {
    "autoregressive_nig",    regression_prior,     autoregressive_observe, NULL,
    autoregressive_distance, autoregressive_merge,
};
