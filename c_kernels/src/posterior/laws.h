/* For each pair, what a run expects: the distribution of the next observation, and the posterior
 * of that observation's mean, which is the run's level. A pair that is not here forecasts in NumPy.
 */
#pragma once
#include "../engine/runs.h"

/* With what a piece's members mean for each. */
typedef enum {
    STUDENT,           /* at + t_2a sqrt(scale / 2a) */
    BETA_PRIME,        /* scale Gamma(a) / Gamma(b) */
    BETA,              /* scale Beta(a, b) */
    POISSON_MIXED,     /* Poisson(scale Gamma(a) / b); this and the rest are whole numbers */
    BINOMIAL_MIXED,    /* successes in `scale` trials, each of chance Beta(a, b) */
    FAILURES_MIXED,    /* failures before `scale` successes, each of chance Beta(a, b) */
    POINT,             /* at */
} family;

/* One component for each of a vector of runs. A law sets `weight` to its share of the run. */
typedef struct {
    vec weight, a, b, scale, at;
    vec peak, term, exponent; /* for cdf.h to work in */
} piece;

typedef struct {
    const bocpd_model *model;
    const record *step; /* only its lags and inputs count */
    int column;         /* of the observation */
    bool level;         /* the mean's posterior, and not the observation's distribution */
} question;

/* Writes part `k` of vector v of the runs. */
typedef family describer(const question *q, block runs, int v, int k, piece *out);

INLINE family described(piece *out, family kind, vec a, vec b, vec scale, vec at) {
    out->weight = splat(1), out->a = a, out->b = b, out->scale = scale, out->at = at;
    return kind;
}

/* The variance is in units of the noise's, whose posterior is InverseGamma(alpha, squares / 2). */
INLINE family student(piece *out, vec alpha, vec squares, vec centre, vec variance) {
    return described(out, STUDENT, alpha, splat(0.5), squares * variance, centre);
}

static family gaussian_law(const question *q, block runs, int v, int k, piece *out) {
    const block own = from_column(runs, q->column * COLUMN_STATS);
    return student(out, column(own, NG_ALPHA)[v], 2 * column(own, NG_BETA)[v],
                   column(own, NG_MU)[v], 1 / column(own, NG_KAPPA)[v] + (q->level ? 0.0 : 1.0));
}

static family student_law(const question *q, block runs, int v, int k, piece *out) {
    gaussian_law(q, from_column(runs, k * GRID_STATS), v, 0, out);
    if (!q->level) {
        const double half = q->model->constants[2 * k] / 2;
        out->scale *= half / out->a;
        out->a = splat(half);
    }
    return STUDENT;
}

static family grid_law(const question *q, block runs, int v, int k, piece *out) {
    student_law(q, runs, v, k, out);
    out->weight = narrow(grid_weight(grid_part(runs, k), v), splat(0));
    return STUDENT;
}

/* For the row z = (intercept, regressors): its fitted value, and the variance of that. */
INLINE vec regression_fit(int side, block runs, int v, vec *z, vec *leverage) {
    z[side - 1] = *leverage = splat(0);
    for (int i = 0; i < side - 1; i++) {
        const int at = pivot_column(side, i);
        *leverage += z[i] * z[i] / column(runs, at)[v];
        for (int j = i + 1; j < side; j++) z[j] -= z[i] * column(runs, at + j - i)[v];
    }
    return -z[side - 1];
}

/* x = known + the fit at z + noise of this variance. */
INLINE family regression_law(const question *q, int side, block runs, int v, vec *z, vec known,
                             vec noise, piece *out) {
    vec leverage, centre = known + regression_fit(side, runs, v, z, &leverage);
    return student(out, column(runs, 0)[v], column(runs, pivot_column(side, side - 1))[v], centre,
                   q->level ? leverage : leverage + noise);
}

/* On `n` values that lie `stride` apart. A missing one counts at the run's average. */
INLINE family regressed(const question *q, const double *u, int n, int stride, block runs, int v,
                        piece *out) {
    vec z[MAX_SIDE];
    z[0] = splat(1);
    for (int i = 1; i <= n; i++) {
        const double value = u[(i - 1) * stride];
        z[i] = value == value ? splat(value) : column(runs, SCATTER + i)[v];
    }
    return regression_law(q, n + 2, runs, v, z, splat(0), splat(1), out);
}

static family trend_law(const question *q, block runs, int v, int k, piece *out) {
    return regressed(q, (double[]){0}, 1, 1, runs, v, out);
}

static family autoregressive_law(const question *q, block runs, int v, int k, piece *out) {
    return regressed(q, q->step->x + q->model->lags - 1, q->model->lags, -1, runs, v, out);
}

static family covariate_law(const question *q, block runs, int v, int k, piece *out) {
    return regressed(q, q->step->inputs, covariate_side(q->model) - 2, 1, runs, v, out);
}

/* The level leaves out what the noise remembers. */
static family correlated_law(const question *q, block runs, int v, int k, piece *out) {
    const vec since = column(runs, LAST_SINCE)[v];
    const double phi = q->level ? 0 : *q->model->constants, apart = since[0]; /* as in the kernel */
    const double decay = phi && apart != 1 && apart > 1e-9 ? pow(phi, apart) : phi;
    const vec rho = column(runs, LAST_SEEN)[v] * fmin(decay, 1 - 1e-12);
    const vec known = rho * column(runs, LAST_VALUE)[v], noise = (1 - rho) * (1 + rho);
    const block line = from_column(runs, LAST_STATS);
    vec z[3] = {1 - rho, rho * since};
    return correlated_side(q->model) == 2 ? regression_law(q, 2, line, v, z, known, noise, out)
                                          : regression_law(q, 3, line, v, z, known, noise, out);
}

/* A marginal, whose scatter is a diagonal entry of U' D U. */
static family multivariate_law(const question *q, block runs, int v, int k, piece *out) {
    const int side = q->model->dim + 1, j = q->column + 1;
    vec squares = column(runs, pivot_column(side, j))[v];
    for (int i = 1; i < j; i++) {
        const vec u = column(runs, pivot_column(side, i) + j - i)[v];
        squares += column(runs, pivot_column(side, i))[v] * u * u;
    }
    return student(out, column(runs, 0)[v] + 0.5 * (2 - side), squares,
                   column(runs, SCATTER + j)[v],
                   1 / column(runs, SCATTER)[v] + (q->level ? 0.0 : 1.0));
}

/* Gamma(n) / n is 1 to within rounding beside Gamma(shape), for this n. */
INLINE vec endless(vec shape) { return 1e18 * (1 + shape); }

static family poisson_law(const question *q, block runs, int v, int k, piece *out) {
    const vec a = column(runs, 0)[v], b = column(runs, 1)[v], exposure = splat(*q->step->inputs);
    if (!q->level) return described(out, POISSON_MIXED, a, b, exposure, splat(0));
    return described(out, BETA_PRIME, a, endless(a), exposure * endless(a) / b, splat(0));
}

static family gamma_law(const question *q, block runs, int v, int k, piece *out) {
    const vec a = column(runs, 0)[v], b = column(runs, 1)[v], shape = splat(*q->model->constants);
    if (!q->level) return described(out, BETA_PRIME, shape, a, b, splat(0));
    return described(out, BETA_PRIME, endless(a), a, shape * b / endless(a), splat(0));
}

INLINE family successes(const question *q, block runs, int v, double trials, piece *out) {
    return described(out, q->level ? BETA : BINOMIAL_MIXED, column(runs, 0)[v], column(runs, 1)[v],
                     splat(trials), splat(0));
}

static family bernoulli_law(const question *q, block runs, int v, int k, piece *out) {
    return successes(q, runs, v, 1, out);
}

static family binomial_law(const question *q, block runs, int v, int k, piece *out) {
    return successes(q, runs, v, *q->step->inputs, out);
}

static family negative_binomial_law(const question *q, block runs, int v, int k, piece *out) {
    const vec a = column(runs, 0)[v], b = column(runs, 1)[v];
    const vec r = splat(q->model->constants[SMALL_COUNT + 1]);
    return q->level ? described(out, BETA_PRIME, b, a, r, splat(0))
                    : described(out, FAILURES_MIXED, a, b, r, splat(0));
}

/* The level is the mean of the codes. Its posterior has no closed form, and is taken as the Beta
 * with its mean and variance. With no category before, the rows of a chain are pooled. */
static family categorical_law(const question *q, block runs, int v, int k, piece *out) {
    const int size = (int)*q->model->constants;
    const double last = q->model->lags ? *q->step->x : 0;
    const int first = last == last ? (int)last * (size + 1) : 0;
    if (!q->level) {
        described(out, POINT, splat(1), splat(1), splat(size - 1.0), splat(k));
        out->weight = column(runs, first + k)[v] / column(runs, first + size)[v];
        return POINT;
    }
    vec n = {0}, up = {0}, down = {0}, both = {0};
    for (int row = first; row < (last == last ? first + 1 : q->model->n_stats); row += size + 1)
        for (int code = 0; code < size; code++) {
            const double u = code / (size - 1.0);
            const vec count = column(runs, row + code)[v];
            n += count, up += u * count, down += (1 - u) * count, both += u * (1 - u) * count;
        }
    /* The count is m (1 - m) (n + 1) / Var[u] - 1, and Var[u] = m (1 - m) - E[u (1 - u)]. */
    const vec blur = vmin(both * n / (up * down), splat(1 - 1e-15)), worth = (n + blur) / (1 - blur);
    return described(out, BETA, worth * up / n, worth * down / n, splat(size - 1.0), splat(0));
}

static int grid_parts(const question *q) { return q->model->n_constants / 2; }
static int categorical_parts(const question *q) { return q->level ? 1 : (int)*q->model->constants; }

typedef struct {
    const pair *kernel;
    describer *describe;
    int (*parts)(const question *q); /* of each run, if not 1 */
} law;

static const law LAWS[] = {
    {&autoregressive_nig, autoregressive_law, NULL},
    {&bernoulli_beta, bernoulli_law, NULL},
    {&binomial_beta, binomial_law, NULL},
    {&categorical_dirichlet, categorical_law, categorical_parts},
    {&correlated_nig, correlated_law, NULL},
    {&gamma_gamma, gamma_law, NULL},
    {&gaussian_nig, gaussian_law, NULL},
    {&independent_nig, gaussian_law, NULL},
    {&linear_trend_nig, trend_law, NULL},
    {&multivariate_niw, multivariate_law, NULL},
    {&negative_binomial_beta, negative_binomial_law, NULL},
    {&poisson_gamma, poisson_law, NULL},
    {&regression_nig, covariate_law, NULL},
    {&student_t_grid, grid_law, grid_parts},
    {&student_t_ng, student_law, NULL},
};

/* NULL if it has none. */
static const law *law_of(const bocpd_model *model) {
    for (size_t i = 0; i < sizeof LAWS / sizeof *LAWS; i++)
        if (LAWS[i].kernel == PAIRS[model->pair]) return LAWS + i;
    return NULL;
}
