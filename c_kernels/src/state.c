/* The state as one vector of doubles: the header, the window, the columns, and if the filter is
 * armed its settled statistics and pending records. bocpd/engine/backends/vector.py gives it its meaning.
 * A change to it, or to a kernel's statistics, needs a new BOCPD_LAYOUT. */
#include "filter.h"

enum { STEPS, COUNT, TOTAL, OFFSET, UNBROKEN, LAST_ALARM, HELD, HEADER };

const int bocpd_header = HEADER, bocpd_saved_columns = STATS, bocpd_held_columns = STATS + SCRATCH;
const double bocpd_least_weight = LEAST_WEIGHT, bocpd_dead = DEAD;

static int64_t pending_rows(const bocpd_filter *f, int64_t held) {
    return f->watch ? held + f->model->lags : 0;
}

/* Where the pending records begin. */
static int64_t fixed_size(const bocpd_filter *f, int64_t count) {
    return HEADER + window_size(f->model) + count * n_columns(f) + (f->watch ? f->model->n_stats : 0);
}

int64_t bocpd_state_size(const bocpd_filter *f) {
    const watcher *w = f->watch;
    return fixed_size(f, f->count) + (w ? pending_rows(f, w->held) * w->width : 0);
}

/* The pending records of a state are plain or full, as its size tells. */
static int pending_width(const bocpd_filter *f, const double *state, int64_t size) {
    const int64_t left = size - fixed_size(f, (int64_t)state[COUNT]);
    return left == pending_rows(f, (int64_t)state[HELD]) * f->model->dim ? f->model->dim
                                                                         : f->model->width;
}

static double *exchange(double *state, double *own, int64_t n, bool saving) {
    memcpy(saving ? state : own, saving ? own : state, n * sizeof(double));
    return state + n;
}

static void exchange_arrays(const bocpd_filter *f, double *state, bool saving) {
    state = exchange(state + HEADER, f->window, window_size(f->model), saving);
    for (int k = 0; k < n_columns(f); k++) state = exchange(state, field(f, k), f->count, saving);
    if (!f->watch) return;
    state = exchange(state, f->watch->settled, f->model->n_stats, saving);
    exchange(state, f->watch->pending, pending_rows(f, f->watch->held) * f->watch->width, saving);
}

void bocpd_export(const bocpd_filter *f, double *state) {
    state[STEPS] = (double)f->t;
    state[COUNT] = f->count;
    state[TOTAL] = f->total;
    state[OFFSET] = f->offset;
    state[UNBROKEN] = f->unbroken;
    state[LAST_ALARM] = f->watch ? (double)f->watch->last : 0;
    state[HELD] = f->watch ? f->watch->held : 0;
    exchange_arrays(f, state, true);
}

static bool whole(double x, double most) { return x >= 0 && x <= most && x == floor(x); }

/* Everything that the engine uses as a size or an index is checked here. */
static bool sound(const bocpd_filter *f, const double *state, int64_t size) {
    if (size < HEADER) return false;
    const double t = state[STEPS];
    if (!whole(t, 0x1p52) || !whole(state[COUNT], fmin(t, f->most)) ||
        !whole(state[LAST_ALARM], t) || !whole(state[HELD], fmin(t, PENDING)))
        return false;
    const int64_t count = (int64_t)state[COUNT], rows = pending_rows(f, (int64_t)state[HELD]);
    const int width = pending_width(f, state, size);
    if (size != fixed_size(f, count) + rows * width || (t > 0) != (count > 0) || !isfinite(state[OFFSET]) ||
        !(state[TOTAL] > 1e-100 && state[TOTAL] < 1e100) ||
        !(state[UNBROKEN] >= 0 && state[UNBROKEN] <= 1))
        return false;

    const double *columns = state + HEADER + window_size(f->model),
                 *start = columns + START * count;
    const double *pending = state + fixed_size(f, count);
    if (bocpd_find_invalid(&f->model->widest, state + HEADER, window_size(f->model)) >= 0)
        return false;
    for (int64_t k = 0; k < rows; k++)
        if (!valid(f->model, pending + k * width, width)) return false;
    for (const double *value = columns; value < pending; value++)
        if (!isfinite(*value)) return false;
    for (int64_t i = 0; i < count; i++) {
        const double m = columns[MANTISSA * count + i], origin = columns[ORIGIN * count + i];
        if (m < ldexp(1, -DRIFT) || m > ldexp(1, DRIFT) || columns[WEIGHT * count + i] < 0 || !whole(origin, t - 1) ||
            start[i] < (i ? start[i - 1] : 0) || start[i] > t - 1)
            return false;
    }
    return true;
}

int bocpd_import(bocpd_filter *f, const double *state, int64_t size) {
    if (!sound(f, state, size)) return BOCPD_INVALID;
    int failure = bocpd_reserve(f, (int)fmax(state[COUNT], f->count));
    const int width = pending_width(f, state, size);
    if (!failure && f->watch && width > f->watch->width) failure = bocpd_widen(f);
    if (failure) return failure;
    f->t = (int64_t)state[STEPS];
    f->count = (int)state[COUNT];
    f->total = state[TOTAL];
    f->offset = state[OFFSET];
    f->unbroken = state[UNBROKEN];
    if (f->watch) {
        f->watch->last = (int64_t)state[LAST_ALARM];
        f->watch->held = (int)state[HELD];
        f->watch->width = width;
        f->watch->alarm.detected_at = -1;
    }
    exchange_arrays(f, (double *)state, false);
    for (int i = f->count; i % PAD; i++) { /* spare lanes carry no weight */
        field(f, EXPONENT)[i] = DEAD;
        field(f, WEIGHT)[i] = 0;
    }
    return 0;
}
