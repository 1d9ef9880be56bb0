/* Linear regression with a Normal-Inverse-Gamma prior: a scatter matrix whose last pivot is
 * 2 beta, and then a column for half_step_squared(alpha). */
#pragma once
#include "scatter.h"

static void regression_prior(bocpd_model *model) {
    model->prior[model->n_stats - 1] = half_step_squared(splat(model->prior[0]))[0];
}

/* Student-t with 2 alpha degrees of freedom and scale^2 = beta / (alpha w), where
 * 1 / w = 1 + the regressors' leverage. row is (1, regressors, target). */
INLINE bool regression_observe(int side, const double *row, block runs, vec *factor, vec *power) {
    int last = pivot_column(side, side - 1);
    vec *alpha = column(runs, 0), *squares = column(runs, last), *g = column(runs, last + 1);
    reduced growth[BLOCK];
    for (int v = 0; v < runs.vectors; v++) {
        vec z[MAX_SIDE], w = splat(1), a = alpha[v];
#pragma GCC unroll 4
        for (int i = 0; i < side; i++) z[i] = splat(row[i]);
#pragma GCC unroll 4
        for (int i = 0; i < side - 1; i++) w = rotate_in(runs, v, side, i, z, w);
        vec extra = w * z[side - 1] * z[side - 1];
        factor[v] = g[v] * w / (TWO_PI / 2 * squares[v]);
        growth[v] = reduce_growth(squares[v], extra);
        squares[v] += extra;
        g[v] = a * a / g[v];
        power[v] = alpha[v] = a + 0.5;
    }
    finish_with_root(runs.vectors, growth, power, factor);
    return true;
}

INLINE void regression_merge(int side, block a, block b, const vec *share) {
    scatter_merge(side, a, b, share);
    vec *g = column(a, pivot_column(side, side - 1) + 1);
    for (int v = 0; v < a.vectors; v++) g[v] = half_step_squared(column(a, 0)[v]);
}
