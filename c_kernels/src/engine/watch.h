/* The alarm rule: the runs that began after the last alarm hold more than the threshold. */
#pragma once
#include "runs.h"

/* Called after each step. True if it raised an alarm. */
INLINE bool watch(bocpd_filter *f, const double *row, int width) {
    watcher *w = f->watch;
    if (w->held == PENDING) bocpd_settle(f, PENDING / 4);
    const int slot = f->model->lags + w->held++;
    if (w->width == 1) w->pending[slot] = *row;
    else hold(f->model, w->pending + slot * w->width, w->width, row, width);

    const double *start = field(f, START), boundary = w->last + 0.5;
    vec earlier = {0};
    for (int v = 0; v * LANES < f->count && start[v * LANES] < boundary; v++)
        earlier += CHOOSE(vectors(f, START)[v] < boundary, vectors(f, WEIGHT)[v], splat(0));
    double later = f->total - sum_lanes(earlier);
    if (!(later > w->threshold * f->total) || start[f->count - 1] < boundary) return false;

    int first = 0;
    while (start[first] < boundary) first++;
    bocpd_raise(f, first, later / f->total);
    return true;
}
