/* A mixture of student_t_ng over nu. Each nu has its statistics and then its posterior
 * probability, as a wide number. */
#include "student_t_ng.h"

enum { GRID_M = NG_STATS, GRID_E, GRID_STATS, GRID_DRIFT = 32 };

INLINE block grid_part(block runs, int j) { return from_column(runs, j * GRID_STATS); }

INLINE wide grid_weight(block part, int v) {
    return (wide){column(part, GRID_M)[v], column(part, GRID_E)[v]};
}

INLINE void grid_put(block part, int v, wide w) {
    column(part, GRID_M)[v] = w.m;
    column(part, GRID_E)[v] = w.e;
}

/* Takes the largest power of two out of each run's weights, and sums what is left. */
INLINE void grid_rebase(int size, block runs, vec *sum, vec *power) {
    for (int v = 0; v < runs.vectors; v++) {
        vec top = splat(-INFINITY), all = {0};
        for (int j = 0; j < size; j++) {
            const wide w = grid_weight(grid_part(runs, j), v);
            top = vmax(top, w.e + exponent(w.m));
        }
        for (int j = 0; j < size; j++) {
            column(grid_part(runs, j), GRID_E)[v] -= top;
            all += narrow(grid_weight(grid_part(runs, j), v), splat(0));
        }
        sum[v] = all, power[v] = top;
    }
}

/* As with the runs' own weights, a mantissa drifts, and its exponent is seldom touched. */
static bool grid_observe(const bocpd_model *model, const record *step, block runs, vec *factor,
                         vec *power) {
    const int size = model->n_constants / 2;
    bool any_scaled = false;
    vec own[BLOCK];
    for (int v = 0; v < runs.vectors; v++) factor[v] = splat(0);
    for (int j = 0; j < size; j++) {
        const block part = grid_part(runs, j);
        const bool scaled = student_step(model->constants + 2 * j, step, part, own, power);
        for (int v = 0; scaled && v < runs.vectors; v++)
            grid_put(part, v, wide_scale(grid_weight(part, v), own[v], power[v]));
        for (int v = 0; !scaled && v < runs.vectors; v++) {
            column(part, GRID_M)[v] *= own[v];
            factor[v] += narrow(grid_weight(part, v), splat(0));
        }
        any_scaled |= scaled;
    }
    if (any_scaled) grid_rebase(size, runs, factor, power);
    for (int v = 0; v < runs.vectors; v++) own[v] = 1 / factor[v];
    for (int j = 0; j < size; j++) {
        const block part = grid_part(runs, j);
        for (int v = 0; v < runs.vectors; v++) {
            const vec m = column(part, GRID_M)[v] *= own[v];
            if (__builtin_expect(beyond(m, GRID_DRIFT), 0))
                grid_put(part, v, widen(m, column(part, GRID_E)[v]));
        }
    }
    return any_scaled;
}

/* The largest over nu, since an improbable nu can revive too. */
static void grid_distance(const bocpd_model *model, block a, block b, vec *out) {
    for (int v = 0; v < a.vectors; v++) {
        out[v] = splat(0);
        for (int j = 0; j < model->n_constants / 2; j++) {
            out[v] = vmax(normal_gamma_gap(grid_part(a, j), grid_part(b, j), v), out[v]);
        }
    }
}

static void grid_merge(const bocpd_model *model, block a, block b, const vec *share) {
    for (int j = 0; j < model->n_constants / 2; j++) {
        block pa = grid_part(a, j), pb = grid_part(b, j);
        for (int v = 0; v < a.vectors; v++) {
            wide wa = grid_weight(pa, v), wb = grid_weight(pb, v);
            vec given_nu, light = wb.m * share[v];
            wb = widen(light, CHOOSE(light < DBL_MIN, splat(DEAD), wb.e));
            grid_put(pa, v, wide_add(widen(wa.m * (1 - share[v]), wa.e), wb, &given_nu));
            normal_gamma_match(pa, pb, v, given_nu);
        }
    }
}

static const pair student_t_grid = {
    "student_t_grid", student_prior, grid_observe, NULL, grid_distance, grid_merge,
};
