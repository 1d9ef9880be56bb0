/* Normal vectors of d values, Normal-Inverse-Wishart prior with nu = 2 alpha. Rows are (1, x), so
 * the pivots are kappa and then those of Psi. With w = kappa / (kappa + 1), a = alpha + (1 - d) / 2
 * and q = w (x - mu)' Psi^-1 (x - mu):
 *   p(x) = Gamma(a + d/2) / Gamma(a) (w / pi)^(d/2) |Psi|^(-1/2) (1 + q)^-(alpha + 1/2) */
#include "../families/scatter.h"

/* From the log2 of sqrt((a w / pi)^d / |Psi|), with w = weight kappa / (kappa + weight), to that of
 * all of the density under a weight but its (1 + q)^-(alpha + weight / 2). */
static vec multivariate_weigh(int d, vec alpha, vec w, vec log2_root, double weight) {
    const vec a = alpha + 0.5 * (1 - d);
    vec sum = weight * log2_root + 0.5 * d * (vlog2(w / weight) - weight * vlog2(a * w));
    for (int i = 0; i < d; i++)
        sum += weight / 2 * vlog2(alpha - 0.5 * i) +
               log2_rising_excess(alpha - 0.5 * i, splat(weight / 2));
    return sum;
}

static bool multivariate_observe(const bocpd_model *model, const record *step, block runs,
                                 vec *factor, vec *power) {
    const int d = model->dim, side = d + 1;
    const double *x = step->x, weight = step->weight;
    vec *alpha = column(runs, 0), q[BLOCK];
    for (int v = 0; v < runs.vectors; v++) {
        vec z[MAX_SIDE], a = alpha[v] + 0.5 * (1 - d), sum = {0};
        z[0] = splat(1);
        for (int i = 0; i < d; i++) z[i + 1] = splat(x[i]);
        vec shrink = rotate_in(runs, v, side, 0, z, splat(weight), DOWN), w = shrink,
            unit = a * w * (2 / TWO_PI);
        wide square = {splat(1), splat(0)}; /* (a w / pi)^d / |Psi| */
        for (int i = 1; i < side; i++) {
            vec r = 1 / column(runs, pivot_column(side, i))[v];
            square = widen(square.m * unit * r, square.e);
            sum += z[i] * z[i] * r;
            w = rotate_in(runs, v, side, i, z, w, DOWN);
        }
        q[v] = shrink * sum;
        factor[v] = vsqrt(square.m);
        power[v] = 0.5 * square.e;
        if (weight == 1) continue;
        power[v] = multivariate_weigh(d, alpha[v], shrink, power[v] + vlog2(factor[v]), weight);
        factor[v] = splat(1);
    }
    for (int v = 0; weight == 1 && v < runs.vectors; v++)
        power[v] += log2_rising_excess(alpha[v] + 0.5 * (1 - d), splat(0.5 * d));
    for (int v = 0; v < runs.vectors; v++) {
        alpha[v] += 0.5 * weight;
        power[v] -= alpha[v] * log2_growth(splat(1), q[v]);
    }
    return true;
}

static void multivariate_distance(const bocpd_model *model, block a, block b, vec *out) {
    scatter_distance(model->dim + 1, model->dim, a, b, out);
}

static void multivariate_merge(const bocpd_model *model, block a, block b, const vec *share) {
    scatter_merge(model->dim + 1, model->dim, a, b, share);
}

static const pair multivariate_niw = {
    "multivariate_niw", NULL, multivariate_observe, NULL, multivariate_distance, multivariate_merge,
};
