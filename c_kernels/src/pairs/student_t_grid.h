/* A mixture of student_t_ng over nu. Each nu has its statistics and then its posterior
 * probability, as a wide number. */
#include "student_t_ng.h"

enum { GRID_M = NG_STATS, GRID_E, GRID_STATS };

INLINE block grid_part(block runs, int j) { return from_column(runs, j * GRID_STATS); }

INLINE wide grid_weight(block part, int v) {
    return (wide){column(part, GRID_M)[v], column(part, GRID_E)[v]};
}

INLINE void grid_put(block part, int v, wide w) {
    column(part, GRID_M)[v] = w.m;
    column(part, GRID_E)[v] = w.e;
}

static bool grid_observe(const bocpd_model *model, const record *step, block runs, vec *factor,
                         vec *power) {
    const int size = model->n_constants / 2;
    vec top[BLOCK], extreme = {0};
    for (int v = 0; v < runs.vectors; v++) top[v] = splat(-INFINITY);
    for (int j = 0; j < size; j++) {
        block part = grid_part(runs, j);
        bool scaled = student_step(model->constants + 2 * j, step, part, factor, power);
        for (int v = 0; v < runs.vectors; v++) {
            wide w = grid_weight(part, v);
            w = scaled ? wide_scale(w, factor[v], power[v]) : widen(w.m * factor[v], w.e);
            grid_put(part, v, w);
            top[v] = vmax(top[v], w.e);
        }
    }
    for (int v = 0; v < runs.vectors; v++) {
        vec sum = {0};
        for (int j = 0; j < size; j++) {
            const block part = grid_part(runs, j);
            sum += column(part, GRID_M)[v] * power_of_two(column(part, GRID_E)[v] -= top[v]);
        }
        factor[v] = sum;
        power[v] = top[v];
        extreme = vmax(extreme, top[v] * top[v]);
    }
    for (int v = 0; v < runs.vectors; v++) top[v] = 1 / factor[v];
    for (int j = 0; j < size; j++)
        for (int v = 0; v < runs.vectors; v++) column(grid_part(runs, j), GRID_M)[v] *= top[v];
    if (ANY(extreme > 500 * 500)) return true;
    for (int v = 0; v < runs.vectors; v++) factor[v] *= power_of_two(power[v]);
    return false;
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
