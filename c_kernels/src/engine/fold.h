/* The statistics of a single segment, with no weights. */
#pragma once
#include "runs.h"

/* One run along n records, after model->lags of history. If `opening`, it begins at the first. */
INLINE void fold_with(const pair *kernel, const bocpd_model *model, double *stats, const double *xs,
                      int width, int64_t n, bool opening, double *restrict lanes) {
    const int lags = model->lags;
    block run = {lanes, LANES, 1};
    vec factor[BLOCK], power[BLOCK];
    double window[BOCPD_MAX_WIDTH + 1]; /* an observation with lags is one number */
    for (int k = 0; k < model->n_stats; k++) *column(run, k) = splat(stats[k]);
    for (int64_t i = 0; i < n; i++, xs += width) {
        const double *rest = beside(model, xs + lags * width, width);
        record step = record_of(xs, rest);
        if (lags && width > 1) {
            for (int k = 0; k <= lags; k++) window[k] = xs[k * width];
            step.x = window;
        }
        if (kernel->advance && rest[BOCPD_ELAPSED] != 1 && (i || !opening))
            kernel->advance(model, run, rest[BOCPD_ELAPSED] - 1);
        if (informs(model, &step, width)) kernel->observe(model, &step, run, factor, power);
        if (kernel->advance) kernel->advance(model, run, 1);
    }
    for (int k = 0; k < model->n_stats; k++) stats[k] = (*column(run, k))[0];
}

/* A copy for each pair, into which its kernel inlines. Nothing reads the densities here, so the
 * compiler drops their arithmetic. */
#define FOLD(name)                                                                                 \
    static __attribute__((flatten)) void fold_##name(                                              \
        const bocpd_model *model, double *stats, const double *xs, int width, int64_t n,           \
        bool opening, double *lanes) {                                                             \
        fold_with(&name, model, stats, xs, width, n, opening, lanes);                              \
    }
EACH_PAIR(FOLD)

static void fold(const bocpd_model *model, double *stats, const double *xs, int width, int64_t n,
                 bool opening, double *lanes) {
#define FOLD_OF(name) fold_##name,
    static __typeof__(fold) *const copies[] = {EACH_PAIR(FOLD_OF)};
    copies[model->pair](model, stats, xs, width, n, opening, lanes);
}
