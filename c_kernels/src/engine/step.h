/* The recursion, for every model and vector width:
 *   w_t(0)     = p(x_t | nothing) sum_r w_{t-1}(r) h(r + 1)
 *   w_t(r + 1) = p(x_t | the r + 1 steps before it) w_{t-1}(r) (1 - h(r + 1)) */
#pragma once
#include "merge.h"
#include "trace.h"
#include "watch.h"

enum { SLICE = 1 << 25 }; /* statistics updated before control returns to Python */

/* Appends a run at the prior. The spare lanes get the prior too, and no weight. */
INLINE void open_run(bocpd_filter *f, wide born, double peak) {
    const int i = f->count++, n_stats = f->model->n_stats, lane = i & (LANES - 1);
    const double *prior = f->model->prior;
    const size_t stride = f->stride;
    double *at = f->columns + (i - lane);
    const bits old = first_lanes(lane), held = first_lanes(lane + 1);
    const vec t = splat((double)f->t);
    const vec own[STATS] = {
        [MANTISSA] = born.m,
        [EXPONENT] = CHOOSE(held, born.e, splat(DEAD)),
        [WEIGHT] = CHOOSE(held, plain_weight(born), splat(0)),
        [START] = t,
        [PEAK] = splat(peak),
        [ORIGIN] = t,
    };
    /* Whole-vector stores forward to the loads that follow; scalar ones would stall them. */
#pragma GCC unroll 8
    for (int k = 0; k < STATS; k++, at += stride) *(vec *)at = CHOOSE(old, *(vec *)at, own[k]);
    for (int k = 0; k < n_stats; k++, at += stride)
        *(vec *)at = CHOOSE(old, *(vec *)at, splat(prior[k]));
}

/* Multiplies each weight by its predictive density, which is 1 for a missing step. */
INLINE void observe(bocpd_filter *f, const pair *kernel, observer *take, const record *step,
                    bool present, bool plain) {
    const int n = vectors_for(f->count);
    if (plain && (n < 1 || n > BLOCK)) __builtin_unreachable();
    const vec shift = exponent(splat(f->total)); /* keeps the total near 1 */
    vec sum = {0}, factor[BLOCK], power[BLOCK];
    for (int first = 0; first < n; first += BLOCK) {
        block runs = stats_block(f, first, n);
        bool scaled = present && take(f->model, step, runs, factor, power);
        for (int v = 0; !present && v < runs.vectors; v++) factor[v] = splat(1);
        if (kernel->advance) kernel->advance(f->model, runs, 1);
        sum += scaled ? reweigh(f, first, runs.vectors, factor, power, shift)
                      : reweigh(f, first, runs.vectors, factor, NULL, shift);
        if (plain) break;
    }
    f->offset += shift[0];
    f->total = sum_lanes(sum);
    if (!(f->total > 0x1p-100 && f->total < 0x1p100)) rebase(f);
}

/* Each step ends by moving time on by 1. The next one makes up any difference. */
static __attribute__((noinline)) void wait_for(bocpd_filter *f, double elapsed) {
    const int n = vectors_for(f->count);
    for (int first = 0; pair_of(f)->advance && first < n; first += BLOCK)
        pair_of(f)->advance(f->model, stats_block(f, first, n), elapsed - 1);
}

/* Everything that can fail, before anything changes. */
INLINE int make_room(bocpd_filter *f) {
    if (!hazard_covers(f)) return BOCPD_NEEDS_HAZARD;
    if (f->tracing && reserve_trace(f)) return BOCPD_NO_MEMORY;
    if (f->count < f->capacity ? f->count >= f->fewest : f->merging.budget && f->count == f->most)
        return 0;
    return bocpd_reserve(f, f->count + 1);
}

/* Rounds keep the count under budget. The test of `most` covers a state from elsewhere. */
INLINE bool round_is_due(const bocpd_filter *f) {
    const int64_t since = f->t - f->merging.opening;
    return f->merging.budget && since >= 0 && (!(since & (f->period - 1)) || f->count == f->most);
}

INLINE void renew(bocpd_filter *f, turnover turn, bool present) {
    double peak = 1;
    /* A change anywhere in a gap is as likely: break the tie toward the next observed step. */
    if (f->parents && f->count) peak = choose_parent(f, turn) * (present ? 1 : 1 - 1e-8);
    open_run(f, turn.born, peak);
}

INLINE void step(bocpd_filter *f, const double *x, int width) {
    const bool full = width != f->model->dim;
    const double *rest = beside(f->model, x, width);
    if (round_is_due(f)) reduce(f);
    if (full && rest[BOCPD_ELAPSED] != 1) wait_for(f, rest[BOCPD_ELAPSED]);

    const int lags = f->model->lags;
    if (lags) {
        const int dim = f->model->dim;
        for (int i = 0; i < lags * dim; i++) f->window[i] = f->window[i + dim];
        for (int i = 0; i < dim; i++) f->window[lags * dim + i] = x[i];
        x = f->window;
    }
    const record seen = record_of(x, rest);
    const bool present = informs(f->model, &seen, width);

    turnover turn = {{splat(1), splat(0)}, NULL, 1};
    if (f->count) turn = end_segments(f, full ? rest[BOCPD_CHANGE_PRIOR] : NAN);
    if (f->tracing) trace_step(f, turn);
    renew(f, turn, present);
    if (f->witness) f->witness(f, &seen);
    const pair *kernel = pair_of(f);
    observer *take = seen.weight == 1 ? UNWEIGHTED_KERNELS[f->model->pair] : kernel->observe;
    observe(f, kernel, take, &seen, present, false);
    f->t++;
}

INLINE double change_probability(const bocpd_filter *f) {
    return field(f, WEIGHT)[f->count - 1] / f->total;
}

/* Between two rounds, lone numbers under a constant hazard need few of a step's tests. Takes up to
 * n of them, and returns how many. */
static __attribute__((noinline)) int plain_steps(bocpd_filter *restrict f, const double *xs, int n,
                                                 double *out) {
    const pair *kernel = pair_of(f);
    observer *take = UNWEIGHTED_KERNELS[f->model->pair];
    record seen = {xs, f->model->usual + BOCPD_INPUTS, 1};
    int i = 0;
    for (; i < n && xs[i] == xs[i]; i++, seen.x++) {
        renew(f, end_at_odds(f), true);
        observe(f, kernel, take, &seen, true, true);
        f->t++;
        if (out) out[i] = change_probability(f);
    }
    return i;
}

/* How many of the next n steps come before a round, and fit the columns and one block. */
INLINE int stretch(const bocpd_filter *f, int64_t n) {
    const int room = (f->capacity < BLOCK * LANES ? f->capacity : BLOCK * LANES) - f->count;
    const int64_t early = f->merging.opening - f->t;
    const int64_t next = !f->merging.budget ? n : early > 0 ? early : early & (f->period - 1);
    n = n < next ? n : next;
    return n < room ? (int)n : room;
}

static int64_t run(bocpd_filter *f, const double *xs, int width, int64_t n, double *out) {
    if (f->watch && width > f->watch->width && bocpd_widen(f)) return BOCPD_NO_MEMORY;
    const bool plain =
        width == 1 && f->odds && !(f->model->lags || f->watch || f->tracing || f->witness);
    int64_t done = 0;
    for (int left = n > 1 ? SLICE / n_columns(f) : 1; done < n && left > 0;) {
        int failure = make_room(f);
        if (failure) return done ? done : failure;
        const double *x = xs + done * width;
        step(f, x, width);
        if (out) out[done] = f->t > 1 ? change_probability(f) : 0;
        int taken = 1;
        if (plain && done + 1 < n)
            taken += plain_steps(f, x + 1, stretch(f, n - done - 1), out ? out + done + 1 : NULL);
        done += taken;
        left -= taken * f->count;
        if (f->watch && watch(f, x, width)) break;
    }
    return done;
}
