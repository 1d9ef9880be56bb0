/* How the noise grows with the level. */
#pragma once
#include "order.h"

/* Of all but the greatest hundredth of n sizes, each over its level to the power 0, 1/2 or 1. */
INLINE vec relative(const double *sizes, const double *levels, int64_t left, int halves) {
    const vec size = part(sizes, left, 0), level = part(levels, left, 1);
    return !halves ? size : size / (halves == 1 ? vsqrt(level) : level);
}

static int64_t bocpd_weigh_scales(const double *x, int64_t length, int64_t lag, double *room,
                                  double *out) {
    const int64_t m = length - lag - 1;
    double *sizes = room, *levels = sizes + m, *own = levels + m;
    int64_t n = 0;
    /* A trend is in every move and a change of level in a whole turn of them, but in few bends. */
    EACH_VECTOR (i, m) {
        const vec a = part(x + i, m - i, 0), b = part(x + i + lag, m - i, 0);
        const vec c = part(x + i + 1, m - i, 0), d = part(x + i + 1 + lag, m - i, 0);
        const vec size = vabs((d - c) - (b - a)), level = (d + c) + (b + a);
        const unsigned moved =
            FLAGS(size > 1e-14 * level + 0x1p-1000); /* rounding grows with the level */
        append(sizes, n, m - i, size, moved);
        n = append(levels, n, m - i, level, moved);
    }
    vec logs = {0};
    EACH_VECTOR (i, n) logs += vlog2(part(levels + i, n - i, 1));
    const int64_t kept = n - 1 - n / 100;
    for (int halves = 0; n && halves < 3; halves++) {
        EACH_VECTOR (i, n) put(own + i, n - i, relative(sizes + i, levels + i, n - i, halves));
        const double most = bocpd_select(own, n, kept);
        vec sum = {0};
        int64_t below = 0;
        EACH_VECTOR (i, n) {
            const vec size = relative(sizes + i, levels + i, n - i, halves);
            sum += CHOOSE(size < most, size, splat(0)),
                below += flags_set(FLAGS((size < most) & (size > 0)));
        }
        out[halves] =
            -n * log(sum_lanes(sum) + (kept - below) * most) - halves * M_LN2 / 2 * sum_lanes(logs);
    }
    return n;
}
