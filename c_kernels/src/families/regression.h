/* Linear regression with a Normal-Inverse-Gamma prior: a scatter matrix whose last pivot is
 * 2 beta, and then a column for half_step_squared(alpha). */
#pragma once
#include "scatter.h"

static void regression_prior(bocpd_model *model) {
    model->prior[model->n_stats - 1] = half_step_squared(splat(model->prior[0]))[0];
}

/* What the first pass leaves for the second. */
typedef struct {
    gains squares;
    vec area[BLOCK];
} residuals;

/* One vector of runs takes the row z = (intercept, regressors, target) under a weight. The row's
 * noise has `variance` times the usual, which is 1 / precision. Leaves what regression_finish
 * needs. Under a weight of 1 the predictive is Student-t with 2 alpha degrees of freedom and
 * scale^2 = beta / (alpha w), where 1 / w = variance + the regressors' leverage. */
INLINE void regression_take(int side, block runs, int v, vec *z, vec precision, vec variance,
                            double weight, residuals *left, vec *factor, vec *power) {
    const int last = pivot_column(side, side - 1);
    vec w = precision * weight;
#pragma GCC unroll 4
    for (int i = 0; i < side - 1; i++) w = rotate_in(runs, v, side, i, z, w, DOWN);
    const vec squares = column(runs, last)[v], extra = w * z[side - 1] * z[side - 1];
    left->squares.extra[v] = extra;
    if (weight == 1) {
        factor[v] = w / squares;
        power[v] = factor[v] * (z[side - 1] * z[side - 1]);
    } else {
        factor[v] = w * variance * (1 / weight);
        left->area[v] = TWO_PI / 2 * squares * variance;
        power[v] = extra / squares;
    }
}

INLINE bool regression_finish(int side, block runs, residuals *left, double weight, vec *factor,
                              vec *power) {
    const int last = pivot_column(side, side - 1);
    vec *alpha = column(runs, 0), *g = column(runs, last + 1);
    left->squares.sum = column(runs, last);
    if (weight == 1) {
        const vec widest = take_normal(runs.vectors, alpha, g, &left->squares, factor, power);
        return finish_with_root(runs.vectors, widest, factor, power);
    }
    finish_weighted(runs.vectors, alpha, g, &left->squares, left->area, weight, factor, power);
    return true;
}

/* Every run takes the same row. */
INLINE bool regression_observe(int side, const double *row, double weight, block runs, vec *factor,
                               vec *power) {
    residuals noise;
    for (int v = 0; v < runs.vectors; v++) {
        vec z[MAX_SIDE];
#pragma GCC unroll 4
        for (int i = 0; i < side; i++) z[i] = splat(row[i]);
        regression_take(side, runs, v, z, splat(1), splat(1), weight, &noise, factor, power);
    }
    return regression_finish(side, runs, &noise, weight, factor, power);
}

INLINE void regression_distance(int side, block a, block b, vec *out) {
    scatter_distance(side, 1, a, b, out);
}

INLINE void regression_merge(int side, block a, block b, const vec *share) {
    scatter_merge(side, 1, a, b, share);
    const int last = pivot_column(side, side - 1);
    vec *g = column(a, last + 1), *other = column(b, last + 1);
    for (int v = 0; v < a.vectors; v++) g[v] = merged_half_step(column(a, 0)[v], g[v], other[v]);
}
