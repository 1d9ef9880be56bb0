/* What happens at an alarm. The test made at every step is in engine/watch.h. */
#include "filter.h"

#define INTERVAL_TAIL 0.025

/* The current segment is the run at `entry`; nothing is pending. */
static void begin_segment(bocpd_filter *f, int entry) {
    const bocpd_model *model = f->model;
    watcher *w = f->watch;
    for (int k = 0; k < model->n_stats; k++)
        w->settled[k] = f->count ? field(f, STATS + k)[entry] : model->prior[k];
    for (int k = 0; k < model->lags; k++)
        hold(model, w->pending + k * w->width, w->width, f->window + (k + 1) * model->dim,
             model->dim);
    w->held = 0;
    w->last = f->t ? f->t - 1 : 0;
}

static double *new_pending(const bocpd_model *model, int width) {
    return malloc((size_t)(PENDING + model->lags) * width * sizeof(double));
}

bocpd_alarm *bocpd_arm(bocpd_filter *f, double threshold) {
    const size_t n = f->model->n_stats;
    watcher *w = f->watch ? NULL : malloc(sizeof *w + (2 + PAD) * n * sizeof(double));
    if (!w) return NULL;
    double *room = (double *)(w + 1);
    *w = (watcher){
        .threshold = threshold,
        .width = f->model->dim,
        .pending = new_pending(f->model, f->model->dim),
        .settled = room,
        .lanes = room + 2 * n,
        .alarm = {.detected_at = -1, .before = room + n, .after = room},
    };
    if (!w->pending) {
        free(w);
        return NULL;
    }
    f->watch = w;
    begin_segment(f, bocpd_likeliest(f, 0));
    return &w->alarm;
}

int bocpd_widen(bocpd_filter *f) {
    const bocpd_model *model = f->model;
    watcher *w = f->watch;
    double *full = new_pending(model, model->width);
    if (!full) return BOCPD_NO_MEMORY;
    for (int k = 0; k < model->lags + w->held; k++)
        hold(model, full + k * model->width, model->width, w->pending + k * w->width, w->width);
    free(w->pending);
    w->pending = full;
    w->width = model->width;
    return 0;
}

void bocpd_settle(bocpd_filter *f, int n) {
    const bocpd_model *model = f->model;
    watcher *w = f->watch;
    bocpd_engine(model->level)->fold(model, w->settled, w->pending, w->width, n, false, w->lanes);
    w->held -= n;
    memmove(w->pending, w->pending + n * w->width,
            (w->held + model->lags) * w->width * sizeof(double));
}

void bocpd_raise(bocpd_filter *f, int first, double probability) {
    const double *weight = field(f, WEIGHT), *start = field(f, START);
    const double tail = INTERVAL_TAIL * probability * f->total;
    const int best = bocpd_likeliest(f, first);
    int low = first, high = f->count - 1;
    for (double mass = weight[low]; low < best && mass < tail;) mass += weight[++low];
    for (double mass = weight[high]; high > best && mass < tail;) mass += weight[--high];

    watcher *w = f->watch;
    bocpd_alarm *alarm = &w->alarm;
    alarm->onset = nearest(start[best]);
    alarm->earliest = nearest(start[low]);
    alarm->latest = nearest(start[high]);
    alarm->detected_at = f->t - 1;
    alarm->probability = probability;

    int64_t earlier = w->held - (f->t - alarm->onset);
    if (earlier > 0 && earlier <= w->held) bocpd_settle(f, (int)earlier);
    memcpy(alarm->before, w->settled, f->model->n_stats * sizeof(double));
    begin_segment(f, best);
}
