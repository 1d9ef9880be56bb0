/* x = level + slope * time + noise. Time counts from the step about to be observed, so runs with
 * different starts share coordinates and can merge. Rows are (1, time, x). */
#include "../families/regression.h"

static bool trend_observe(const bocpd_model *model, const record *step, block runs, vec *factor,
                          vec *power) {
    return regression_observe(3, (double[]){1, 0, *step->x}, step->weight, runs, factor, power);
}

/* Only the mean of time moves. */
static void trend_advance(const bocpd_model *model, block runs, double elapsed) {
    for (vec *time = column(runs, SCATTER + 1), *end = time + runs.vectors; time < end; time++)
        *time -= elapsed;
}

static void trend_distance(const bocpd_model *model, block a, block b, vec *out) {
    regression_distance(3, a, b, out);
}

static void trend_merge(const bocpd_model *model, block a, block b, const vec *share) {
    regression_merge(3, a, b, share);
}

static const pair linear_trend_nig = {
    "linear_trend_nig", regression_prior, trend_observe, trend_advance, trend_distance, trend_merge,
};
