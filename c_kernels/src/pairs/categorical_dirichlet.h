/* One of K categories, Dirichlet prior: p(k) = alpha_k / sum(alpha). With a lag, each previous
 * category has a Dirichlet of its own. Each is K counts and then their sum. The constant is K. */
#include "../families/beta.h"

static bool categorical_observe(const bocpd_model *model, const record *step, block runs,
                                vec *factor, vec *power) {
    const int size = (int)model->constants[0], row = model->lags ? (int)*step->x * (size + 1) : 0;
    vec *count = column(runs, row + (int)step->x[model->lags]), *total = column(runs, row + size);
    const double weight = step->weight;
    if (weight != 1) beta_moment(runs.vectors, count, total, weight, factor, power);
    for (int v = 0; v < runs.vectors; v++) {
        if (weight == 1) factor[v] = count[v] / total[v];
        count[v] += weight;
        total[v] += weight;
    }
    return weight != 1;
}

/* The gap in each share, times the precision of its logarithm, plus the gap in the sums. */
static void categorical_distance(const bocpd_model *model, block a, block b, vec *out) {
    const int size = (int)model->constants[0];
    for (int v = 0; v < a.vectors; v++) {
        vec sum = {0};
        for (int row = 0; row < model->n_stats; row += size + 1) {
            const vec na = column(a, row + size)[v], nb = column(b, row + size)[v];
            for (int k = row; k < row + size; k++) {
                vec ca = column(a, k)[v], cb = column(b, k)[v];
                sum += (ca + cb) * count_gap(ca * nb, cb * na);
            }
            sum += (size - 1.0) * count_gap(na, nb);
        }
        out[v] = 0.5 * sum;
    }
}

/* The Dirichlet with the mixture's means and total variance: n = sum E[p (1 - p)] / sum Var[p]. */
static void categorical_merge(const bocpd_model *model, block a, block b, const vec *share) {
    const int size = (int)model->constants[0];
    for (int v = 0; v < a.vectors; v++)
        for (int row = 0; row < model->n_stats; row += size + 1) {
            const vec s = share[v], na = column(a, row + size)[v], nb = column(b, row + size)[v];
            const vec ra = 1 / na, rb = 1 / nb;
            /* sum p (1 - p) is twice the sum of p times the shares before it, which cannot cancel. */
            vec spread_a = {0}, spread_b = {0}, before_a = {0}, before_b = {0}, apart = {0};
            for (int k = row; k < row + size; k++) {
                vec pa = column(a, k)[v] * ra, pb = column(b, k)[v] * rb;
                spread_a += pa * before_a;
                spread_b += pb * before_b;
                before_a += pa;
                before_b += pb;
                apart += (pa - pb) * (pa - pb);
            }
            vec va = 2 * (1 - s) * spread_a / (na + 1), vb = 2 * s * spread_b / (nb + 1), sum = {0};
            vec n = (va * na + vb * nb) / (va + vb + s * (1 - s) * apart);
            for (int k = row; k < row + size; k++) {
                vec p = mix(column(a, k)[v] * ra, column(b, k)[v] * rb, s);
                sum += column(a, k)[v] = vmax(splat(LEAST_COUNT), n * p);
            }
            column(a, row + size)[v] = sum;
        }
}

static const pair categorical_dirichlet = {
    "categorical_dirichlet", NULL, categorical_observe, NULL, categorical_distance,
    categorical_merge,
};
