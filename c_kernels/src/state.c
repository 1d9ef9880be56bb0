/* The state as one vector of doubles: the header, the window, the columns, and if the filter is
 * armed its settled statistics and pending observations. Saved files hold this vector, so a change
 * to it, or to a kernel's statistics, needs a new format version. */
#include "filter.h"

enum { STEPS, COUNT, TOTAL, OFFSET, UNBROKEN, LAST_ALARM, HELD, HEADER };

static int64_t pending_size(const bocpd_filter *f, int64_t held) {
    return (held + f->model->lags) * f->model->dim;
}

static int64_t size_for(const bocpd_filter *f, int64_t count, int64_t held) {
    return HEADER + window_size(f->model) + count * width(f) +
           (f->watch ? f->model->n_stats + pending_size(f, held) : 0);
}

int64_t bocpd_state_size(const bocpd_filter *f) {
    return size_for(f, f->count, f->watch ? f->watch->held : 0);
}

static double *exchange(double *state, double *own, int64_t n, bool saving) {
    memcpy(saving ? state : own, saving ? own : state, n * sizeof(double));
    return state + n;
}

static void exchange_arrays(const bocpd_filter *f, double *state, bool saving) {
    state = exchange(state + HEADER, f->window, window_size(f->model), saving);
    for (int k = 0; k < width(f); k++) state = exchange(state, field(f, k), f->count, saving);
    if (!f->watch) return;
    state = exchange(state, f->watch->settled, f->model->n_stats, saving);
    exchange(state, f->watch->pending, pending_size(f, f->watch->held), saving);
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
    const int64_t count = (int64_t)state[COUNT], held = (int64_t)state[HELD];
    if (size != size_for(f, count, held) || (t > 0) != (count > 0) || !isfinite(state[OFFSET]) ||
        !(state[TOTAL] > 1e-100 && state[TOTAL] < 1e100) ||
        !(state[UNBROKEN] >= 0 && state[UNBROKEN] <= 1))
        return false;

    const bocpd_support *support = &f->model->support;
    const double *columns = state + HEADER + window_size(f->model),
                 *start = columns + START * count;
    const int64_t pending = f->watch ? pending_size(f, held) : 0;
    if (bocpd_find_invalid(support, state + HEADER, window_size(f->model)) >= 0 ||
        bocpd_find_invalid(support, state + size - pending, pending) >= 0)
        return false;
    for (const double *value = columns; value < state + size - pending; value++)
        if (!isfinite(*value)) return false;
    for (int64_t i = 0; i < count; i++) {
        const double m = columns[MANTISSA * count + i], origin = columns[ORIGIN * count + i];
        if (m < 1 || m >= 2 || columns[WEIGHT * count + i] < 0 || !whole(origin, t - 1) ||
            start[i] < (i ? start[i - 1] : 0) || start[i] > t - 1)
            return false;
    }
    return true;
}

int bocpd_import(bocpd_filter *f, const double *state, int64_t size) {
    if (!sound(f, state, size)) return BOCPD_INVALID;
    int failure = bocpd_reserve(f, (int)state[COUNT]);
    if (failure) return failure;
    f->t = (int64_t)state[STEPS];
    f->count = (int)state[COUNT];
    f->total = state[TOTAL];
    f->offset = state[OFFSET];
    f->unbroken = state[UNBROKEN];
    if (f->watch) {
        f->watch->last = (int64_t)state[LAST_ALARM];
        f->watch->held = (int)state[HELD];
        f->watch->alarm.detected_at = -1;
    }
    exchange_arrays(f, (double *)state, false);
    for (int i = f->count; i % PAD; i++) { /* spare lanes carry no weight */
        field(f, EXPONENT)[i] = DEAD;
        field(f, WEIGHT)[i] = 0;
    }
    return 0;
}
