/* The statistics of a single segment, with no weights. */
#pragma once
#include "runs.h"

/* One run along n steps of xs, which begins with model->lags steps of history. */
INLINE void fold_with(const pair *kernel, const bocpd_model *model, double *stats, const double *xs,
                      int64_t n, double *restrict lanes) {
    block run = {lanes, LANES, 1};
    vec factor[BLOCK], power[BLOCK];
    for (int k = 0; k < model->n_stats; k++) *column(run, k) = splat(stats[k]);
    for (; n > 0; n--, xs += model->dim) {
        if (complete(xs, window_size(model))) kernel->observe(model, xs, run, factor, power);
        if (kernel->advance) kernel->advance(run);
    }
    for (int k = 0; k < model->n_stats; k++) stats[k] = (*column(run, k))[0];
}

/* A copy for each pair, into which its kernel inlines. Nothing reads the densities here, so the
 * compiler drops their arithmetic. */
static __attribute__((flatten)) void fold(const bocpd_model *model, double *stats, const double *xs,
                                          int64_t n, double *lanes) {
#define FOLD(name)                                                                                 \
    if (PAIRS[model->pair] == &name) fold_with(&name, model, stats, xs, n, lanes);
    EACH_PAIR(FOLD)
}
