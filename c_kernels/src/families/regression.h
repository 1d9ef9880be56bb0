/* Linear regression with a Normal-Inverse-Gamma prior: a scatter matrix whose last pivot is
 * 2 beta, and then a column for half_step_squared(alpha). */
#pragma once
#include "scatter.h"

static void regression_prior(bocpd_model *model) {
    model->prior[model->n_stats - 1] = half_step_squared(splat(model->prior[0]))[0];
}

/* Rotates z into all but the last row. Returns the weight that is left for the residual. */
INLINE vec regression_rotate(int side, block runs, int v, vec *z, vec weight) {
#pragma GCC unroll 4
    for (int i = 0; i < side - 1; i++) weight = rotate_in(runs, v, side, i, z, weight);
    return weight;
}

/* One vector of runs takes the row z = (intercept, regressors, target), whose noise has `precision`
 * times the usual. The predictive is Student-t with 2 alpha degrees of freedom and
 * scale^2 = beta / (alpha w), where 1 / w = 1 / precision + the regressors' leverage.
 * finish_with_root completes it. */
INLINE reduced regression_take(int side, block runs, int v, vec *z, vec precision, vec *factor,
                               vec *power) {
    const int last = pivot_column(side, side - 1);
    vec *alpha = column(runs, 0), *squares = column(runs, last), *g = column(runs, last + 1);
    vec a = alpha[v], w = regression_rotate(side, runs, v, z, precision);
    vec extra = w * z[side - 1] * z[side - 1];
    factor[v] = g[v] * w / (TWO_PI / 2 * squares[v]);
    reduced growth = reduce_growth(squares[v], extra);
    squares[v] += extra;
    g[v] = a * a / g[v];
    power[v] = alpha[v] = a + 0.5;
    return growth;
}

/* The same under a weight, and complete. */
static void regression_weigh(int side, block runs, int v, vec *z, vec precision, double weight,
                             vec *factor, vec *power) {
    const int last = pivot_column(side, side - 1);
    vec w = regression_rotate(side, runs, v, z, precision * weight);
    factor[v] = vsqrt(w / (precision * weight));
    power[v] = weight / 2 * vlog2(precision) +
               weigh_in_noise(column(runs, 0) + v, column(runs, last) + v,
                              column(runs, last + 1) + v, w * z[side - 1] * z[side - 1], weight);
}

/* Every run takes the same row. */
INLINE bool regression_observe(int side, const double *row, double weight, block runs, vec *factor,
                               vec *power) {
    if (weight != 1) {
        for (int v = 0; v < runs.vectors; v++) {
            vec z[MAX_SIDE];
            for (int i = 0; i < side; i++) z[i] = splat(row[i]);
            regression_weigh(side, runs, v, z, splat(1), weight, factor, power);
        }
        return true;
    }
    reduced growth[BLOCK];
    for (int v = 0; v < runs.vectors; v++) {
        vec z[MAX_SIDE];
#pragma GCC unroll 4
        for (int i = 0; i < side; i++) z[i] = splat(row[i]);
        growth[v] = regression_take(side, runs, v, z, splat(1), factor, power);
    }
    finish_with_root(runs.vectors, growth, power, factor);
    return true;
}

/* Pooling two runs whose regressors have different means would invent knowledge of the slopes. */
INLINE void regression_distance(int side, block a, block b, vec *out) {
    scatter_distance(side, 1, a, b, out);
    for (int v = 0; v < a.vectors; v++) {
        vec z[MAX_SIDE], sum = {0};
        for (int i = 1; i < side - 1; i++)
            z[i] = column(a, SCATTER + i)[v] - column(b, SCATTER + i)[v];
        for (int i = 1; i < side - 1; i++) {
            int at = pivot_column(side, i);
            sum += z[i] * z[i] / column(a, at)[v];
            for (int j = i + 1; j < side - 1; j++) z[j] -= z[i] * column(a, at + j - i)[v];
        }
        out[v] += AVERAGING_PENALTY * column(a, SCATTER)[v] * sum;
    }
}

INLINE void regression_merge(int side, block a, block b, const vec *share) {
    scatter_merge(side, a, b, share);
    vec *g = column(a, pivot_column(side, side - 1) + 1);
    for (int v = 0; v < a.vectors; v++) g[v] = half_step_squared(column(a, 0)[v]);
}
