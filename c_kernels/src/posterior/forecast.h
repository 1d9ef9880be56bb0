/* Forecasts, from the runs that are about to score a step:
 *   p(x) = sum_r P(r) (1 - h(r + 1)) p(x | run r) + p(x | nothing) sum_r P(r) h(r + 1) */
#pragma once
#include "calls.h"
#include "quantile.h"

enum { PATIENCE = 1 << 25 }; /* effort before control returns to Python */

/* What bocpd_log_evidence reads, before a step. A difference of its results would lose digits. */
typedef struct {
    double total, offset, survival;
} mark;

INLINE mark mark_of(const bocpd_filter *f) {
    return (mark){f->total, f->offset, f->t ? 1 - f->hazard : 1};
}

/* The natural log of a weight m 2^e, as a share of all the weight at the mark. */
INLINE double log_since(mark before, const bocpd_filter *f, double m, double e) {
    return log(m * before.survival / before.total) + (f->offset - before.offset + e) * M_LN2;
}

typedef struct {
    mixture *mixture;
    const double *quantiles;
    int n_quantiles, width;
    double *out; /* the step's means and quantiles */
    bool present, failed;
} forecaster;

static void foresee(bocpd_filter *f, const record *step) {
    forecaster *n = f->notes;
    const bocpd_model *model = f->model;
    vec *shares = (vec *)scratch(f, COST);
    const int count = vectors_for(f->count);
    double top;
    const double sum = sum_weights(f, shares, &top);
    for (int v = 0; v < count; v++) shares[v] *= 1 / sum;
    n->present = informs(model, step, n->width);
    const bool known = n->mixture->law && !count_missing(step->x, model->lags) &&
                       !count_missing(step->inputs, model->width - model->dim - BOCPD_INPUTS);
    const block runs = {field(f, STATS), (int)f->stride, count};
    double *out = n->out;
    for (question q = {model, step, 0, false}; q.column < model->dim; q.column++) {
        if (known && !mix_runs(n->mixture, &q, runs, shares)) n->failed = true;
        const bool sound = known && !n->failed;
        *out++ = sound ? mean_of(n->mixture) : NAN;
        for (int k = 0; k < n->n_quantiles; k++)
            *out++ = sound ? quantile(n->mixture, n->quantiles[k], NAN, FULLY) : NAN;
    }
}

static int64_t predict(bocpd_filter *f, const double *xs, int width, int64_t n,
                       const double *quantiles, int n_quantiles, double *out) {
    forecaster notes = {new_mixture(f->model), quantiles, n_quantiles, width, NULL, false, false};
    if (!notes.mixture) return BOCPD_NO_MEMORY;
    f->witness = foresee, f->notes = &notes;
    int64_t done = 0, taken = 0;
    for (; done < n && notes.mixture->effort < PATIENCE; done++, xs += width) {
        const mark before = mark_of(f);
        notes.out = out + 2;
        if ((taken = f->run(f, xs, width, 1, out)) < 0) break;
        out[1] = notes.present ? log_since(before, f, f->total, 0) : 0;
        out += 2 + f->model->dim * (1 + n_quantiles);
        notes.mixture->effort += f->count * n_columns(f);
    }
    f->witness = NULL;
    free_mixture(notes.mixture);
    return notes.failed ? BOCPD_NO_MEMORY : done ? done : taken;
}

typedef struct {
    mark before;
    double *out;
} copier;

static void copy_runs(bocpd_filter *f, const record *step) {
    const copier *n = f->notes;
    double *out = n->out;
    for (int i = 0; i < f->count; i++) {
        *out++ = log_since(n->before, f, field(f, MANTISSA)[i], field(f, EXPONENT)[i]);
        for (int k = 0; k < f->model->n_stats; k++) *out++ = field(f, STATS + k)[i];
    }
}

static int64_t peek(bocpd_filter *f, const double *row, int width, int64_t n, double *out) {
    copier notes = {mark_of(f), out};
    f->witness = copy_runs, f->notes = &notes;
    const int64_t taken = f->run(f, row, width, n, NULL);
    f->witness = NULL;
    return taken;
}

/* From a row a run to a column a number. Spare lanes repeat the last run, with no weight. */
static void lay_out(const double *rows, int count, int numbers, block to) {
    for (int i = 0; i < to.stride; i++)
        for (int k = 0; k < numbers; k++)
            to.base[(size_t)k * to.stride + i] =
                i >= count && !k ? DEAD : rows[(size_t)(i < count ? i : count - 1) * numbers + k];
}

/* Column 0 holds log weights. The kernel overwrites the rest. */
static double log_density(const bocpd_model *model, const record *step, block all) {
    vec factor[BLOCK], power[BLOCK], *joint = column(all, 0), top = splat(DEAD), sum = {0};
    for (int first = 0; first < all.vectors; first += BLOCK) {
        const int n = all.vectors - first < BLOCK ? all.vectors - first : BLOCK;
        const block runs = {(double *)(column(all, 1) + first), all.stride, n};
        const bool scaled = PAIRS[model->pair]->observe(model, step, runs, factor, power);
        for (int v = 0; v < n; v++) {
            joint[first + v] *= LOG2_E;
            joint[first + v] += vlog2(factor[v]) + (scaled ? power[v] : splat(0));
            top = vmax(joint[first + v], top);
        }
    }
    const double most = max_lanes(top);
    for (int v = 0; v < all.vectors; v++) sum += vexp2(vmax(joint[v] - most, splat(-2000)));
    return most * M_LN2 + log(sum_lanes(sum));
}

static double answer(mixture *m, int asked, double point) {
    double spare;
    switch (asked) {
    case BOCPD_MEAN:
        return mean_of(m);
    case BOCPD_HAS_MEAN:
        return !split_mean(m, &spare);
    case BOCPD_CDF:
        return cdf(m, point, &spare);
    default:
        return quantile(m, point, NAN, FULLY);
    }
}

static int ask(const bocpd_model *model, const double *rows, int count, double *window,
               const double *rest, int asked, const double *points, int64_t n, double *out) {
    const int dim = model->dim, numbers = 1 + model->n_stats, stride = vectors_for(count) * LANES;
    const size_t size = (size_t)numbers * stride;
    const block all = {malloc(2 * size * sizeof(double)), stride, stride / LANES};
    const record step = record_of(window, rest);
    mixture *m = new_mixture(model);
    bool sound = all.base && m;
    if (sound) lay_out(rows, count, numbers, all);
    for (int64_t i = 0; sound && asked == BOCPD_LOG_DENSITY && i < n; i++) {
        memcpy(window + model->lags * dim, points + i * dim, dim * sizeof(double));
        memcpy(all.base + size, all.base, size * sizeof(double));
        out[i] = informs(model, &step, model->width)
                     ? log_density(model, &step, from_column(all, numbers))
                     : 0;
    }
    if (sound && asked != BOCPD_LOG_DENSITY) {
        for (int i = 0; i < stride; i++) all.base[i] = exp(all.base[i]);
        for (question q = {model, &step, 0, false}; sound && q.column < dim; q.column++) {
            sound = mix_runs(m, &q, from_column(all, 1), column(all, 0));
            for (int64_t i = q.column; sound && i < n * dim; i += dim)
                out[i] = answer(m, asked, points[i]);
        }
    }
    free(all.base);
    free_mixture(m);
    return sound ? 0 : BOCPD_NO_MEMORY;
}

static bool has_law(const bocpd_model *model) { return law_of(model); }
