/* The statistics of a single segment, with no weights. */
#pragma once
#include "runs.h"

/* One run along n steps of xs, which begins with model->lags steps of history. */
static void fold(const bocpd_model *model, double *stats, const double *xs, int64_t n,
                 double *lanes) {
    const pair *kernel = PAIRS[model->pair];
    block run = {lanes, LANES, 1};
    vec factor[BLOCK], power[BLOCK];
    for (int k = 0; k < model->n_stats; k++) *column(run, k) = splat(stats[k]);
    for (; n > 0; n--, xs += model->dim) {
        if (complete(xs, window_size(model))) kernel->observe(model, xs, run, factor, power);
        if (kernel->advance) kernel->advance(run);
    }
    for (int k = 0; k < model->n_stats; k++) stats[k] = (*column(run, k))[0];
}
