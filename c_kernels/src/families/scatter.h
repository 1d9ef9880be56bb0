/* Posteriors held as a scatter matrix of the rows z = (1, regressors, targets), factored as
 * U' D U with U unit upper triangular. The first row of U is the means, so all else is centred.
 *
 * Column 0 is alpha, half the degrees of freedom. From SCATTER on come the rows of U, each with
 * its pivot of D in place of the leading 1. */
#pragma once
#include "gamma.h"

enum { SCATTER = 1, MAX_SIDE = BOCPD_MAX_WIDTH + 2 };

/* The column that holds row i's pivot; U[i][j] is j - i columns further. */
INLINE int pivot_column(int side, int i) { return SCATTER + i * side - i * (i - 1) / 2; }

INLINE vec *entry(block runs, int v, int side, int i, int j) {
    return column(runs, pivot_column(side, i) + j - i) + v;
}

/* A scatter matrix U' D U takes a row from its first variable down. Its inverse W D^-1 W', with
 * W = U^-1, takes one from its last variable up. */
typedef enum { DOWN, UP } direction;

/* Gentleman's rotation of weight z z' into variable i. Leaves in z what that does not explain, and
 * returns the weight that remains for the variables after it. */
INLINE vec rotate_in(block runs, int v, int side, int i, vec *z, vec weight, direction way) {
    vec *pivot = entry(runs, v, side, i, i), grown = *pivot + weight * z[i] * z[i], r = 1 / grown;
    vec keep = *pivot * r, gain = weight * z[i] * r;
    *pivot = grown;
    const int first = way == DOWN ? i + 1 : 0, end = way == DOWN ? side : i;
#pragma GCC unroll 3
    for (int j = first; j < end; j++) {
        vec *u = way == DOWN ? entry(runs, v, side, i, j) : entry(runs, v, side, j, i), old = *u;
        *u = keep * old + gain * z[j];
        z[j] -= z[i] * old;
    }
    return weight * keep;
}

/* Each variable is a regression on those before it. For each of the last `targets`, the sum has the
 * gap in its noise and how badly b's line fits a's data. For the others it has the gap in what the
 * runs know of that coefficient. */
INLINE void scatter_distance(int side, int targets, block a, block b, vec *out) {
    for (int v = 0; v < a.vectors; v++) {
        vec sum = 0.5 * count_gap(column(a, SCATTER)[v], column(b, SCATTER)[v]), c[MAX_SIDE];
#pragma GCC unroll 3
        for (int j = 1; j < side; j++) {
            vec misfit = {0}; /* c is b's residual: U_b c = e_j */
            c[j] = splat(1);
#pragma GCC unroll 3
            for (int i = j - 1; i >= 0; i--) {
                vec under_a = {0}, under_b = {0};
                for (int k = i + 1; k <= j; k++) {
                    under_a += *entry(a, v, side, i, k) * c[k];
                    under_b += *entry(b, v, side, i, k) * c[k];
                }
                c[i] = -under_b;
                misfit += *entry(a, v, side, i, i) * (under_a - under_b) * (under_a - under_b);
            }
            const gamma_stats ga = {column(a, 0)[v], *entry(a, v, side, j, j)};
            const gamma_stats gb = {column(b, 0)[v], *entry(b, v, side, j, j)};
            if (j < side - targets) sum += 0.5 * gap(ga.beta, gb.beta) + misfit / gb.beta;
            else sum += gamma_gap(ga, gb) + misfit * (ga.alpha / ga.beta + gb.alpha / gb.beta);
        }
        out[v] = sum;
    }
}

/* U becomes its inverse, and each pivot its reciprocal. Those of the targets are multiplied by
 * 2 alpha and the first by their number, so that the result is the posterior mean of the
 * likelihood's natural parameters. Done twice it changes nothing. */
INLINE void scatter_invert(int side, int targets, block runs, int v) {
#pragma GCC unroll 3
    for (int j = side - 1; j >= 0; j--) {
        const vec scale = j >= side - targets ? 2 * column(runs, 0)[v] : splat(j ? 1 : targets);
        *entry(runs, v, side, j, j) = scale / *entry(runs, v, side, j, j);
#pragma GCC unroll 3
        for (int i = j - 1; i >= 0; i--) {
            vec sum = *entry(runs, v, side, i, j);
            for (int k = i + 1; k < j; k++)
                sum += *entry(runs, v, side, i, k) * *entry(runs, v, side, k, j);
            *entry(runs, v, side, i, j) = -sum;
        }
    }
}

/* Matches the mixture's mean of the natural parameters, and the variance of the targets' precisions
 * on average. It works about a's means, so that offsets cost no digits. */
INLINE void scatter_merge(int side, int targets, block a, block b, const vec *share) {
    for (int v = 0; v < a.vectors; v++) {
        vec means[MAX_SIDE], z[MAX_SIDE], doubt = {0}, tilted;
#pragma GCC unroll 3
        for (int j = 1; j < side; j++) {
            *entry(b, v, side, 0, j) -= means[j] = *entry(a, v, side, 0, j);
            *entry(a, v, side, 0, j) = splat(0);
        }
        for (int j = side - targets; j < side; j++) {
            const gamma_stats ga = {column(a, 0)[v], 0.5 * *entry(a, v, side, j, j)};
            const gamma_stats gb = {column(b, 0)[v], 0.5 * *entry(b, v, side, j, j)};
            doubt += 1 / gamma_match(ga, gb, share[v], &tilted).alpha;
        }
        scatter_invert(side, targets, a, v);
        scatter_invert(side, targets, b, v);
#pragma GCC unroll 3
        for (int j = 0; j < side; j++) *entry(a, v, side, j, j) *= 1 - share[v];
#pragma GCC unroll 3
        for (int j = 0; j < side; j++) {
            vec weight = share[v] * *entry(b, v, side, j, j);
            z[j] = splat(1);
            for (int i = 0; i < j; i++) z[i] = *entry(b, v, side, i, j);
#pragma GCC unroll 3
            for (int k = j; k >= 0; k--) weight = rotate_in(a, v, side, k, z, weight, UP);
        }
        /* A Wishart needs alpha above (targets - 1) / 2. */
        const vec least = vmin(vmin(column(a, 0)[v], column(b, 0)[v]), splat(targets - 1));
        column(a, 0)[v] = vmax(least, (double)targets / doubt);
        scatter_invert(side, targets, a, v);
        column(a, SCATTER)[v] = vmax(splat(LEAST_COUNT), column(a, SCATTER)[v]);
#pragma GCC unroll 3
        for (int j = 1; j < side; j++) {
            *entry(a, v, side, 0, j) += means[j];
            *entry(a, v, side, j, j) = vmax(splat(LEAST_SCALE), *entry(a, v, side, j, j));
        }
    }
}
