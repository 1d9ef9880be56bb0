/* A gaussian_nig for each column, with the same changepoints. The density is the product over the
 * columns that the row has. */
#include "gaussian_nig.h"

enum { COLUMN_STATS = NG_STATS + 1 };

static void independent_prior(bocpd_model *model) {
    bocpd_model one = *model;
    for (int j = 0; j < model->dim; j++, one.prior += COLUMN_STATS) gaussian_prior(&one);
}

/* Under a weight of 1 the factors are squares, and one root serves all columns. */
static bool independent_observe(const bocpd_model *model, const record *step, block runs,
                                vec *factor, vec *power) {
    const bool squared = step->weight == 1;
    for (int v = 0; v < runs.vectors; v++) {
        factor[v] = splat(1);
        power[v] = splat(0);
    }
    for (int j = 0; j < model->dim; j++) {
        const double x = step->x[j];
        if (x != x) continue;
        const block own = from_column(runs, j * COLUMN_STATS);
        vec own_factor[BLOCK], own_power[BLOCK];
        if (squared) gaussian_take(x, own, own_factor, own_power);
        else gaussian_weigh(x, step->weight, own, own_factor, own_power);
        for (int v = 0; v < runs.vectors; v++) {
            vec product = factor[v] * own_factor[v];
            factor[v] = mantissa(product);
            power[v] += own_power[v] + exponent(product) * (squared ? 0.5 : 1);
        }
    }
    for (int v = 0; squared && v < runs.vectors; v++) factor[v] = vsqrt(factor[v]);
    return true;
}

static void independent_distance(const bocpd_model *model, block a, block b, vec *out) {
    for (int v = 0; v < a.vectors; v++) {
        out[v] = splat(0);
        for (int k = 0; k < model->n_stats; k += COLUMN_STATS)
            out[v] += normal_gamma_gap(from_column(a, k), from_column(b, k), v);
    }
}

static void independent_merge(const bocpd_model *model, block a, block b, const vec *share) {
    for (int k = 0; k < model->n_stats; k += COLUMN_STATS)
        gaussian_merge(model, from_column(a, k), from_column(b, k), share);
}

static const pair independent_nig = {
    "independent_nig",    independent_prior, independent_observe, NULL,
    independent_distance, independent_merge,
};
