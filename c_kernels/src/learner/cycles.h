/* The shape of a cycle, phase by phase. */
#pragma once
#include "../defaults/cycles.h"
#include "noise.h"

static void bocpd_cycle_at(const double *profile, int size, double period, const double *positions,
                           int64_t n, double *out) {
    const double rate = size / period;
    for (int64_t i = 0, turn = 0; i < n; i++)
        out[i] = profile_at(profile, size, positions[i] * rate, &turn);
}

/* With the cycle's slope times the time as the regressor e, and sums a = e.left and b = e.e in each
 * turn, the share is sum(a) / sum(b), and the turns scatter by a - share b. */
static bocpd_drift bocpd_cycle_drift(const double *profile, int size, double period,
                                     const double *positions, const double *left, int64_t n) {
    const double rate = size / period, middle = (positions[0] + positions[n - 1]) / 2;
    double unit = 1e-300, a = 0, b = 0, all_a = 0, all_b = 0, aa = 0, ab = 0, bb = 0,
           next = positions[0] + period;
    for (int at = 0; at < size; at++)
        unit = greater(fabs(profile[at]), unit); /* so that no square overflows */
    unit = 1 / unit;
    for (int64_t i = 0, late = 0, early = 0; i < n; i++) {
        const double t = positions[i], slope = profile_at(profile, size, (t + 0.5) * rate, &late) -
                                               profile_at(profile, size, (t - 0.5) * rate, &early);
        const double e = slope * unit * (t - middle);
        a += e * within(left[i] * unit, 1e30), b += e * e;
        if (i + 1 < n && positions[i + 1] < next) continue;
        all_a += a, all_b += b, aa += a * a, ab += a * b, bb += b * b;
        a = b = 0;
        if (i + 1 < n) next += period * (1 + floor((positions[i + 1] - next) / period));
    }
    if (!all_b) return (bocpd_drift){0, INFINITY};
    const double share = all_a / all_b;
    return (bocpd_drift){-period * share,
                         period * sqrt(greater(aa - share * (2 * ab - share * bb), 0)) / all_b};
}

static void fill_gaps(double *values, int size) {
    int last = size - 1;
    while (last && values[last] != values[last]) last--;
    for (int next = 0, at = last - size; next <= last; next++) {
        if (values[next] != values[next]) continue;
        const double from = values[(at + size) % size], slope = (values[next] - from) / (next - at);
        for (int gap = at + 1; gap < next; gap++)
            values[(gap + size) % size] = from + slope * (gap - at);
        at = next;
    }
}

static void bocpd_by_phase(const double *x, const double *positions, int64_t n, int size,
                           double period, bool median, double *room, double *out) {
    const double rate = size / period;
    double *counts = room, *grouped = room + size;
    for (int at = 0; at < size; at++) counts[at] = out[at] = 0;
    for (int64_t i = 0, turn = 0; i < n; i++) {
        const int at = phase_of(whole(positions[i] * rate + 0.5), size, &turn);
        counts[at]++;
        out[at] += x[i];
    }
    if (median) { /* a counting sort, with each phase's next free place in `out` */
        for (int at = 0; at < size; at++) out[at] = at ? out[at - 1] + counts[at - 1] : 0;
        for (int64_t i = 0, turn = 0; i < n; i++)
            grouped[(int64_t)out[phase_of(whole(positions[i] * rate + 0.5), size, &turn)]++] = x[i];
    }
    for (int at = 0; at < size; grouped += (int64_t)counts[at++]) {
        const int64_t m = (int64_t)counts[at];
        out[at] = !m ? NAN : median ? bocpd_median(grouped, m) : out[at] / m;
    }
    fill_gaps(out, size);
}
