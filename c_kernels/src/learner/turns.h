/* Fits a cycle turn by turn, so that an outage or a new size spoils only its own turns. */
#pragma once
#include "cycles.h"

enum { ROUNDS = 4 };

/* Past the last position in the same stretch of that length as position i. */
INLINE int64_t stretch_end(const double *positions, int64_t n, int64_t i, double length) {
    const double next = *positions + length * (1 + floor((positions[i] - *positions) / length));
    const int64_t even = i + (int64_t)lesser(ceil(next - positions[i]), n - i);
    if (even > i && positions[even - 1] < next) i = even - 1;
    do i++;
    while (i < n && positions[i] < next);
    return i;
}

/* Leaves in the first n of the room what would correct the profile. Each stretch has a level and
 * maybe a size of its own. It counts by that size, and less if it fits badly. */
static bocpd_turns bocpd_turn_by_turn(const bocpd_periodic *s, const double *profile) {
    const int64_t n = s->n;
    const double length = s->period * ceil(s->least / s->period);
    double *swing = s->room, *left = swing + n, *sizes = left + n, *misfits = sizes + n,
           *weights = swing, all = 0;
    bocpd_turns found = {0, 0, 0};
    int64_t k = 0, live = 0;
    bocpd_cycle_at(profile, s->size, s->period, s->positions, n, swing);
    for (int64_t i = 0, m; i < n; i += m, k++) {
        m = stretch_end(s->positions, n, i, length) - i;
        centred(s->r + i, m, left + i), centred(swing + i, m, swing + i);
        const double own = bocpd_dot(left + i, left + i, m),
                     both = bocpd_dot(left + i, swing + i, m);
        const double usual = bocpd_dot(swing + i, swing + i, m);
        const double size = both / (usual + 1e-300), least = own - size * both;
        sizes[k] = own - 2 * both + usual > 1.3 * least ? size : 1; /* if that does much better */
        subtract(left + i, sizes[k], swing + i, m, left + i);
        misfits[k] = bocpd_dot(left + i, left + i, m) / m + 1e-300;
        if (!(own > 0.03 * usual)) continue;
        weights[live++] = misfits[k], found.live += m; /* that part of the swing is used up */
        found.matching += (least < 0.1 * own && size > 0.4) * m;
        found.mirrored += (least < 0.4 * own && size < -0.4) * m;
    }
    const double usual = live ? 2 * bocpd_median(weights, live) : 0;
    for (int64_t j = 0; j < k; j++)
        weights[j] = sizes[j] * lesser(usual / misfits[j], 1), all += weights[j] * sizes[j] / k;
    for (int64_t i = 0, j = 0, m; i < n; i += m, j++) {
        m = stretch_end(s->positions, n, i, length) - i;
        subtract(left + i, 1 - weights[j] / greater(all, 0.25), left + i, m, left + i);
    }
    bocpd_tame(left, n, 0.6 * s->far, s->room);
    return found;
}

static double bocpd_fit_profile(const bocpd_periodic *s, double *profile) {
    const int64_t n = s->n;
    double *left = s->room, *step = left + n, *room = step + s->size, noise = 0;
    bocpd_by_phase(s->r, s->positions, n, s->size, s->period, true, room, profile);
    for (int round = 0; round < ROUNDS; round++) {
        bocpd_turn_by_turn(s, profile);
        bocpd_by_phase(left, s->positions, n, s->size, s->period, false, room, step);
        subtract(profile, -1, step, s->size, profile);
        subtract(left + 1, 1, left, n - 1, room);
        noise =
            bocpd_trimmed_size(room, n - 1, s->far) * sqrt(s->size / greater(n - s->size, 1) / 2);
        if (!(sqrt(bocpd_dot(step, step, s->size) / s->size) > noise)) break;
    }
    return noise;
}

/* With the cycle's slope times the time as the regressor e, and sums a = e.left and b = e.e in each
 * turn, the share is sum(a) / sum(b), and the turns scatter by a - share b. */
static bocpd_drift bocpd_cycle_drift(const bocpd_periodic *s, const double *profile) {
    const int64_t n = s->n, size = s->size;
    const double period = s->period, *positions = s->positions;
    double *left = s->room, *e = left + n;
    bocpd_turn_by_turn(s, profile);
    const double rate = size / period, middle = (positions[0] + positions[n - 1]) / 2;
    double unit = 1e-300, all_a = 0, all_b = 0, aa = 0, ab = 0, bb = 0;
    for (int at = 0; at < size; at++) unit = greater(fabs(profile[at]), unit);
    unit = 1 / unit; /* so that no square overflows */
    EACH_VECTOR (i, n) {
        const vec t = part(positions + i, n - i, 0);
        const vec slope = profile_of(profile, size, (t + 0.5) * rate) -
                          profile_of(profile, size, (t - 0.5) * rate);
        put(e + i, n - i, slope * unit * (t - middle));
        put(left + i, n - i, vwithin(part(left + i, n - i, 0) * unit, 1e30));
    }
    for (int64_t first = 0, end; first < n; first = end) {
        end = stretch_end(positions, n, first, period);
        const double a = bocpd_dot(e + first, left + first, end - first),
                     b = bocpd_dot(e + first, e + first, end - first);
        all_a += a, all_b += b, aa += a * a, ab += a * b, bb += b * b;
    }
    if (!all_b) return (bocpd_drift){0, INFINITY};
    const double share = all_a / all_b;
    return (bocpd_drift){-period * share,
                         period * sqrt(greater(aa - share * (2 * ab - share * bb), 0)) / all_b};
}
