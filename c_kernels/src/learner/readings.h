/* How a series' values repeat, and how they bend. */
#pragma once
#include "arrays.h"

static bocpd_moves bocpd_count_moves(const double *y, int64_t n) {
    bocpd_moves m = {0, 0, INFINITY};
    for (int64_t i = 1, run = 0; i < n; i++) {
        const double move = fabs(y[i] - y[i - 1]);
        run = (run + 1) * (move > 0), m.moved += move > 0, m.flickers += run == 2;
        m.least = lesser(m.least, move > 0 ? move : INFINITY);
    }
    return m;
}

INLINE vec bend_at(const double *x, int64_t left) {
    const vec middle = part(x + 1, left, 0);
    return vabs((part(x + 2, left, 0) - middle) - (middle - part(x, left, 0)));
}

static bocpd_bends bocpd_count_bends(const double *x, int64_t n, double share) {
    vec sum = {0};
    EACH_VECTOR (i, n - 2) sum += bend_at(x + i, n - 2 - i);
    bocpd_bends b = {sum_lanes(sum) * share / greater(n - 2, 1), 0};
    EACH_VECTOR (i, n - 2) b.bent += flags_set(FLAGS(bend_at(x + i, n - 2 - i) > b.straight));
    return b;
}
