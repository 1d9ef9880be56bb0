/* One step's record: api.h has its layout. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "api.h"

#define LEAST_WEIGHT 1e-15 /* less counts as none */

/* What a kernel sees of it. */
typedef struct {
    const double *x;      /* the observation, after model->lags earlier ones */
    const double *inputs; /* the model's own */
    double weight;
} record;

static inline int window_size(const bocpd_model *model) { return (model->lags + 1) * model->dim; }

/* What follows the observation in a row of this width. */
static inline const double *beside(const bocpd_model *model, const double *row, int width) {
    return width == model->dim ? model->usual : row + model->dim;
}

static inline record record_of(const double *window, const double *rest) {
    return (record){window, rest + BOCPD_INPUTS, rest[BOCPD_WEIGHT]};
}

/* Copies a row to a slot that may be wider. */
static inline void hold(const bocpd_model *model, double *slot, int room, const double *row,
                        int width) {
    slot[0] = row[0];
    for (int i = 1; i < room; i++) slot[i] = i < width ? row[i] : model->usual[i - model->dim];
}

static inline int count_missing(const double *values, int n) {
    int missing = 0;
    for (int i = 0; i < n; i++) missing += values[i] != values[i];
    return missing;
}

/* False for a missing step. */
static inline bool informs(const bocpd_model *model, const record *step, int width) {
    const int size = window_size(model);
    const int missing = size == 1 ? *step->x != *step->x : count_missing(step->x, size);
    if (missing && (missing == size || !model->partial)) return false;
    return width == model->dim ||
           (step->weight >= LEAST_WEIGHT &&
            !count_missing(step->inputs, width - model->dim - BOCPD_INPUTS));
}

static inline bool supported(const bocpd_support *support, double x) {
    if (x >= support->lower && x <= support->upper)
        return !support->integral || x == (double)(int64_t)x;
    return x != x;
}

/* Whether the model can take this row. */
static inline bool valid(const bocpd_model *model, const double *row, int width) {
    const bool plain = width == model->dim;
    if (!plain && width != model->width) return false;
    for (int i = 0; i < model->dim; i++)
        if (!supported(plain ? &model->support : &model->widest, row[i])) return false;
    if (plain) return true;
    const double *rest = row + model->dim;
    for (int i = 0; i < width - model->dim; i++)
        if (!supported(model->supports + i, rest[i])) return false;
    return rest[BOCPD_ELAPSED] >= 0 &&
           !(model->ceiling && *row > model->ceiling * rest[BOCPD_INPUTS]);
}
