/* What a habit expects of a step. */
#pragma once
#include "cycles.h"

/* One column's step, and the stream's inputs there. */
typedef struct {
    double x, position, weight;
    const double *input;
} reading;

/* The value on its scale less what is expected beside the level, and its sd over the usual one. */
typedef struct {
    double y, spread;
} departure;

INLINE double rescaled(double power, double floor, double x) {
    return !power ? x : power == 1 ? asinh(x / floor) : copysign(sqrt(fabs(x)), x);
}

INLINE double stabilised(bool bounded, double rate) {
    const double root = sqrt(greater(0, rate));
    return 2 * (bounded ? asin(lesser(1, root)) : root);
}

INLINE double cycle_at(const bocpd_cycle *c, double position) {
    return profile_at(c->profile, c->size, position * (c->size / c->period), &(int64_t){0});
}

INLINE reading reading_at(const bocpd_habit *h, const bocpd_rows *rows, int64_t i) {
    return (reading){rows->values[i * rows->columns + h->column],
                     rows->times ? rows->times[i + 1] : rows->first + i,
                     rows->weights ? rows->weights[i] : 1,
                     rows->input ? rows->input + i * rows->width : NULL};
}

INLINE departure depart(const bocpd_habit *h, reading r) {
    double cycle = 0, spread = h->spread.size ? cycle_at(&h->spread, r.position) : 1;
    for (int k = 0; k < h->n_cycles; k++) cycle += cycle_at(h->cycles + k, r.position);
    double expected = cycle * (1 + h->more) + h->slope * (r.position - h->origin);
    for (int k = 0; k < h->n_coefficients; k++) expected += h->coefficients[k] * r.input[k];
    if (h->steady) {
        r.x = stabilised(h->bounded, r.x / *r.input);
        spread = sqrt(h->steady / *r.input + h->wobble);
    }
    if (r.weight != 1) spread /= sqrt(r.weight);
    return (departure){rescaled(h->power, h->floor, r.x) - expected, spread};
}
