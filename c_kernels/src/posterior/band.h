/* The level at step t, given all the data:
 *   p(level_t) = sum over segments [s, e) that hold t of P([s, e) | all) p(level_t | x_s..x_{e-1})
 * The segments that hold the step are kept as runs, each with the statistics of all of its data. */
#pragma once
#include "forecast.h"

enum { SHARE, END, HELD_STATS };

INLINE double *held(const bocpd_band *b, int k) { return b->columns + (size_t)k * b->room; }

INLINE const double *rest_at(const bocpd_band *b, int64_t t) {
    return beside(b->model, b->xs + (t + b->model->lags) * b->width, b->width);
}

/* Folds the next segment, and winds its clock back to its first step. */
static int open_segment(bocpd_band *b) {
    const bocpd_model *model = b->model;
    const int64_t *first = b->first + b->opened, *end = b->end + b->opened;
    const block run = {held(b, HELD_STATS + model->n_stats), LANES, 1};
    const int failure = bocpd_fold(model, b->xs, b->width, first, end, 1, run.base);
    if (failure) return failure;
    for (int k = model->n_stats - 1; k >= 0; k--) *column(run, k) = splat(run.base[k]);
    if (PAIRS[model->pair]->advance) {
        double span = 1;
        for (int64_t t = *first + 1; t < *end; t++) span += rest_at(b, t)[BOCPD_ELAPSED];
        PAIRS[model->pair]->advance(model, run, -span);
    }
    held(b, SHARE)[b->held] = b->weight[b->opened++];
    held(b, END)[b->held] = (double)*end;
    for (int k = 0; k < model->n_stats; k++) /* spare lanes need valid statistics */
        for (int i = b->held; i == b->held || i % LANES; i++)
            held(b, HELD_STATS + k)[i] = run.base[k * LANES];
    b->held++;
    return 0;
}

/* Moves on from the step before t. Returns whether any segment ended. */
static bool close_segments(bocpd_band *b, int64_t t) {
    const int before = b->held;
    for (int i = before - 1; i >= 0; i--)
        if (held(b, END)[i] <= t) {
            b->held--;
            for (int k = 0; k < HELD_STATS + b->model->n_stats; k++)
                held(b, k)[i] = held(b, k)[b->held];
            held(b, SHARE)[b->held] = 0;
        }
    const block runs = {held(b, HELD_STATS), b->room, vectors_for(b->held)};
    if (PAIRS[b->model->pair]->advance && t < b->steps)
        PAIRS[b->model->pair]->advance(b->model, runs, rest_at(b, t)[BOCPD_ELAPSED]);
    return b->held < before;
}

/* Each search begins at the last step's answer, moved as the mean has. */
static bool describe_step(const bocpd_band *b, mixture *m, double *out) {
    const bocpd_model *model = b->model;
    double lags[BOCPD_MAX_WIDTH];
    for (int k = 0; k < model->lags; k++) lags[k] = b->xs[(b->step + k) * b->width];
    const record step = {lags, b->inputs ? b->inputs : rest_at(b, b->step) + BOCPD_INPUTS, 1};
    const block runs = {held(b, HELD_STATS), b->room, vectors_for(b->held)};
    for (question q = {model, &step, 0, true}; q.column < model->dim; q.column++, out += 3) {
        if (!mix_runs(m, &q, runs, (vec *)held(b, SHARE))) return false;
        out[0] = mean_of(m);
        for (int k = 1; k < 3; k++) {
            const double guess = b->step ? out[k - 3 * model->dim] + (*out - out[-3 * model->dim]) : NAN;
            out[k] = quantile(m, k == 1 ? b->tail : 1 - b->tail, guess, b->tolerance);
        }
    }
    return true;
}

static int trace_band(bocpd_band *b) {
    const int size = 3 * b->model->dim;
    mixture *m = new_mixture(b->model);
    int failure = m ? 0 : BOCPD_NO_MEMORY;
    for (bool changed = true; !failure && b->step < b->steps && m->effort < PATIENCE;) {
        if (b->opened < b->segments && b->first[b->opened] == b->step) {
            m->effort += (b->end[b->opened] - b->step) * b->model->n_stats;
            failure = open_segment(b), changed = true;
            continue;
        }
        double *out = b->out + b->step * size;
        if (b->steady && !changed) memcpy(out, out - size, size * sizeof *out);
        else if (!describe_step(b, m, out)) failure = BOCPD_NO_MEMORY;
        changed = close_segments(b, ++b->step);
        m->effort += b->held;
    }
    free_mixture(m);
    return failure;
}
