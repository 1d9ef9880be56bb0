/* What a habit expects of a step. */
#pragma once
#include "cycles.h"
#include "stream.h"

/* One column's step, and the stream's inputs there. */
typedef struct {
    double x, position, weight;
    const double *input;
} reading;

enum { DEGREE = 4 };

/* From the step `first`, a piece of a segment has `more` of the cycle (-1 in an outage), which it
 * meets at t + lag + drift (t - centre), and a polynomial in t - centre beside the habit's line.
 * Its noise has the memory phi. */
typedef struct {
    int64_t first;
    double noise, more, phi, lag, drift, centre, path[DEGREE];
} piece;

/* What a fit has left to its caller. */
typedef struct {
    double memory; /* the values' lag-one correlation, if it is mostly their path's; else 0 */
    bool bends;    /* whether the path may need a higher degree */
    int64_t cut;   /* a step before which the values followed another path, or 0 */
} misfit;

/* Fits it to the steps `from` to before `to`, among which a change may have begun at the `onset`:
 * segment.c. Its phi stays, and so do its noise and its cycle's size unless those show others. */
misfit bocpd_fit_piece(const bocpd_habit *h, const bocpd_rows *rows, int64_t from, int64_t to,
                       int64_t onset, piece *own);

/* y is the value on its scale, less what is expected beside the level, and `spread` is its sd over
 * the usual one. The cycle and the `scaled` value are parts of y. */
typedef struct {
    double y, spread, cycle, scaled;
} departure;

enum { LONGEST_HOLD = 12 };

/* The last two values, and how many in a row were the same, or only filled in. */
typedef struct {
    double last, before;
    int64_t filled;
} readings;

#define NO_READINGS                                                                                \
    (readings) { NAN, NAN, 0 }

/* False for a value that only repeats a reading, or goes on along the line from one. */
INLINE bool is_fresh(readings *s, const bocpd_habit *h, double x) {
    const bool filled =
        h->straight ? fabs(x - 2 * s->last + s->before) <= h->straight : x == s->last;
    *s = (readings){x, s->last, filled ? s->filled + 1 : 0};
    return h->hold == 1 || !s->filled || (s->filled > LONGEST_HOLD && s->filled % h->hold == 0);
}

INLINE double rescaled(double power, double floor, double x) {
    if (power != 1) return power ? copysign(sqrt(fabs(x)), x) : x;
    x /= floor;
    return x > 0.5 && x < 1e150 ? log(x + sqrt(x * x + 1)) : asinh(x); /* which is far slower */
}

INLINE double unscaled(double power, double floor, double y) {
    return power == 1 ? floor * sinh(within(y, 700)) : power ? y * fabs(y) : y;
}

INLINE double stabilised(bool bounded, double rate) {
    const double root = sqrt(greater(0, rate));
    return 2 * (bounded ? asin(lesser(1, root)) : root);
}

/* Innovations that differ by less are equal. A segment's own `slope` leaves rounding too. */
INLINE double resolution_of(const bocpd_habit *h, double slope) {
    return greater(h->resolution, 1e-9 * greater(h->noise, fabs(slope)));
}

INLINE double cycle_at(const bocpd_cycle *c, double position) {
    int64_t turn = (int64_t)within(position * c->turns, 1e12) * c->size; /* spares a division */
    return profile_at(c->profile, c->size, position * c->phases, &turn);
}

INLINE int64_t later(int64_t a, int64_t b) { return a > b ? a : b; }

INLINE double *value_at(const bocpd_rows *rows, int column, int64_t step) {
    return rows->values + (step - rows->origin) * rows->columns + column;
}

/* The first step has one before it, too. */
INLINE double position_at(const bocpd_habit *h, const bocpd_rows *rows, int64_t step) {
    return rows->times && !h->by_row ? rows->times[step - rows->origin + 1] : step;
}

INLINE reading reading_at(const bocpd_habit *h, const bocpd_rows *rows, int64_t step) {
    const int64_t i = step - rows->origin;
    return (reading){*value_at(rows, h->column, step), position_at(h, rows, step),
                     rows->weights ? rows->weights[i] : 1,
                     rows->input ? rows->input + i * rows->width : NULL};
}

INLINE double cycles_at(const bocpd_habit *h, double position) {
    double sum = 0;
    for (int k = 0; k < h->n_cycles; k++) sum += cycle_at(h->cycles + k, position);
    return sum;
}

INLINE departure depart(const bocpd_habit *h, const piece *own, reading r) {
    const double t = r.position - own->centre;
    const double cycle = cycles_at(h, r.position + own->lag + own->drift * t);
    double path = 0, spread = h->spread.size ? cycle_at(&h->spread, r.position) : 1;
    for (int k = DEGREE; k--;) path = (path + own->path[k]) * t;
    double expected = cycle * (1 + own->more) + h->slope * (r.position - h->origin) + path;
    for (int k = 0; k < h->n_coefficients; k++) expected += h->coefficients[k] * r.input[k];
    if (h->steady) {
        r.x = stabilised(h->bounded, r.x / *r.input);
        spread = sqrt(h->steady / *r.input + h->wobble);
    }
    if (r.weight != 1) spread /= sqrt(r.weight);
    const double scaled = rescaled(h->power, h->floor, r.x);
    return (departure){scaled - expected, spread, cycle, scaled};
}
