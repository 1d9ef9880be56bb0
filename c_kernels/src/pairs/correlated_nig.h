/* A level, or a line, in AR(1) noise whose coefficient phi all runs share. With rho = phi^(time
 * since the run's last value), the row z = (1, time, x) less rho times that value's row has
 * independent noise of precision 1 / (1 - rho^2). Before a run's first value, rho is 0.
 * The constants are phi and the length of a row, which has no time if there is no slope. */
#include "../families/regression.h"

enum { LAST_SEEN, LAST_VALUE, LAST_SINCE, LAST_STATS }; /* they come before the regression's */

INLINE int correlated_side(const bocpd_model *model) { return (int)model->constants[1]; }

static void correlated_prior(bocpd_model *model) {
    bocpd_model line = *model;
    line.prior += LAST_STATS;
    line.n_stats -= LAST_STATS;
    regression_prior(&line);
}

/* Runs that have seen a value all saw the same one last, and are older than those that have not. */
INLINE bool correlated_step(int side, const double *constants, const record *step, block runs,
                            vec *factor, vec *power) {
    vec *seen = column(runs, LAST_SEEN), *value = column(runs, LAST_VALUE);
    vec *since = column(runs, LAST_SINCE);
    const block line = from_column(runs, LAST_STATS);
    const double x = *step->x, weight = step->weight, apart = since[0][0];
    /* Values at one time would have to be equal, so they count as a step apart. */
    const double decay = apart == 1 || !(apart > 1e-9) ? constants[0] : pow(constants[0], apart);
    const double shared = decay < 1 - 1e-12 ? decay : 1 - 1e-12, left = (1 - shared) * (1 + shared);
    residuals noise;
    for (int v = 0; v < runs.vectors; v++) {
        vec z[MAX_SIDE], rho = seen[v] * shared;
        z[0] = 1 - rho;
        z[1] = rho * since[v];
        z[side - 1] = z[0] * x + rho * (x - value[v]);
        regression_take(side, line, v, z, 1 + seen[v] * (1 / left - 1), z[0] * (1 + rho), weight,
                        &noise, factor, power);
        seen[v] = splat(1);
        value[v] = splat(x);
        since[v] = splat(0);
    }
    return regression_finish(side, line, &noise, weight, factor, power);
}

static bool correlated_observe(const bocpd_model *model, const record *step, block runs,
                               vec *factor, vec *power) {
    return correlated_side(model) == 2
               ? correlated_step(2, model->constants, step, runs, factor, power)
               : correlated_step(3, model->constants, step, runs, factor, power);
}

static void correlated_advance(const bocpd_model *model, block runs, double elapsed) {
    for (int v = 0; v < runs.vectors; v++) column(runs, LAST_SINCE)[v] += elapsed;
    for (int v = 0; correlated_side(model) == 3 && v < runs.vectors; v++)
        column(runs, LAST_STATS + SCATTER + 1)[v] -= elapsed;
}

static void correlated_distance(const bocpd_model *model, block a, block b, vec *out) {
    const block line_a = from_column(a, LAST_STATS), line_b = from_column(b, LAST_STATS);
    if (correlated_side(model) == 2) regression_distance(2, line_a, line_b, out);
    else regression_distance(3, line_a, line_b, out);
}

/* The heavier run says whether the merged one has seen a value. */
static void correlated_merge(const bocpd_model *model, block a, block b, const vec *share) {
    const block line_a = from_column(a, LAST_STATS), line_b = from_column(b, LAST_STATS);
    if (correlated_side(model) == 2) regression_merge(2, line_a, line_b, share);
    else regression_merge(3, line_a, line_b, share);
}

static const pair correlated_nig = {
    "correlated_nig",   correlated_prior,    correlated_observe,
    correlated_advance, correlated_distance, correlated_merge,
};
