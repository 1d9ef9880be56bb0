/* Posteriors held as a scatter matrix of the rows z = (1, regressors, targets), factored as
 * U' D U with U unit upper triangular. The first row of U is the means, so all else is centred.
 *
 * Column 0 is alpha, half the degrees of freedom. From SCATTER on come the rows of U, each with
 * its pivot of D in place of the leading 1. */
#pragma once
#include "gamma.h"

enum { AVERAGING_PENALTY = 60 };
enum { SCATTER = 1, MAX_SIDE = BOCPD_MAX_WIDTH + 2 };

/* The column that holds row i's pivot; U[i][j] is j - i columns further. */
INLINE int pivot_column(int side, int i) { return SCATTER + i * side - i * (i - 1) / 2; }

/* Gentleman's rotation of weight z z' into row i. Leaves in z what row i does not explain, and
 * returns the weight that remains for the later rows. */
INLINE vec rotate_in(block runs, int v, int side, int i, vec *z, vec weight) {
    int at = pivot_column(side, i);
    vec pivot = column(runs, at)[v], grown = pivot + weight * z[i] * z[i], r = 1 / grown;
    vec keep = pivot * r, gain = weight * z[i] * r;
    column(runs, at)[v] = grown;
    for (int j = i + 1; j < side; j++) {
        vec *u = &column(runs, at + j - i)[v], old = *u;
        *u = keep * old + gain * z[j];
        z[j] -= z[i] * old;
    }
    return weight * keep;
}

/* Each of the last `targets` variables is a Normal-Inverse-Gamma regression on those before it. */
INLINE void scatter_distance(int side, int targets, block a, block b, vec *out) {
    for (int v = 0; v < a.vectors; v++) {
        vec sum = {0}, c[MAX_SIDE];
        for (int j = side - targets; j < side; j++) {
            /* c is b's residual: U_b c = e_j. Its mean square under a, less a's own, is the misfit.
             */
            vec misfit = {0};
            c[j] = splat(1);
            for (int i = j - 1; i >= 0; i--) {
                int at = pivot_column(side, i) - i;
                vec under_a = {0}, under_b = {0};
                for (int k = i + 1; k <= j; k++) {
                    under_a += column(a, at + k)[v] * c[k];
                    under_b += column(b, at + k)[v] * c[k];
                }
                c[i] = -under_b;
                misfit += column(a, at + i)[v] * (under_a - under_b) * (under_a - under_b);
            }
            gamma_stats ga = {column(a, 0)[v], column(a, pivot_column(side, j))[v]};
            gamma_stats gb = {column(b, 0)[v], column(b, pivot_column(side, j))[v]};
            sum += gamma_gap(ga, gb) + misfit * (ga.alpha / ga.beta + gb.alpha / gb.beta);
        }
        /* Averaging, unlike matching moments, ignores the spread between the two. */
        out[v] = AVERAGING_PENALTY * sum;
    }
}

/* The weighted mean of the two scatter matrices, which are the natural parameters. */
INLINE void scatter_merge(int side, block a, block b, const vec *share) {
    for (int v = 0; v < a.vectors; v++) {
        column(a, 0)[v] = mix(column(a, 0)[v], column(b, 0)[v], share[v]);
        for (int i = 0; i < side; i++) column(a, pivot_column(side, i))[v] *= 1 - share[v];
        for (int i = 0; i < side; i++) {
            int at = pivot_column(side, i);
            vec z[MAX_SIDE], weight = share[v] * column(b, at)[v];
            z[i] = splat(1);
            for (int j = i + 1; j < side; j++) z[j] = column(b, at + j - i)[v];
            for (int k = i; k < side; k++) weight = rotate_in(a, v, side, k, z, weight);
        }
    }
}
