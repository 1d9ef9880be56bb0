/* The shape of a cycle, phase by phase. */
#pragma once
#include "noise.h"

INLINE vec vfloor(vec x) {
    const vec near = vround(x);
    return near - CHOOSE(near > x, splat(1), splat(0));
}

/* Of whole places. Past 2^53 no phase means anything. */
INLINE whole_numbers phases_of(vec places, double size) {
    const vec phase = places - size * vfloor((places + 0.5) * (1 / size));
    return truncated(vmin(vmax(phase, splat(0)), splat(size - 1)));
}

/* The profile at places that are counted in phases, by straight lines between them. */
INLINE vec profile_of(const double *profile, int size, vec places) {
    const vec below = vfloor(places);
    const whole_numbers at = phases_of(below, size), next = (at + 1) & (at + 1 < size);
    const vec low = gather(profile, (const int *)&at);
    return ANY(places != below)
               ? low + (places - below) * (gather(profile, (const int *)&next) - low)
               : low;
}

static void bocpd_cycle_at(const double *profile, int size, double period, const double *positions,
                           int64_t n, double *out) {
    const double rate = size / period;
    EACH_VECTOR (i, n)
        put(out + i, n - i, profile_of(profile, size, part(positions + i, n - i, 0) * rate));
}

/* Past the last position in the same stretch of that length as position i. */
INLINE int64_t stretch_end(const double *positions, int64_t n, int64_t i, double length) {
    const double next = *positions + length * (1 + floor((positions[i] - *positions) / length));
    const int64_t even = i + (int64_t)lesser(ceil(next - positions[i]), n - i);
    if (even > i && positions[even - 1] < next) i = even - 1;
    do i++;
    while (i < n && positions[i] < next);
    return i;
}

static bocpd_turns bocpd_turn_by_turn(const double *r, double *swing, const double *positions,
                                      int64_t n, double length, double *room, double *left) {
    double *sizes = room, *misfits = room + n, *weights = swing, all = 0;
    bocpd_turns found = {0, 0, 0};
    int64_t k = 0, live = 0;
    for (int64_t i = 0, m; i < n; i += m, k++) {
        m = stretch_end(positions, n, i, length) - i;
        centred(r + i, m, left + i), centred(swing + i, m, swing + i);
        const double own = bocpd_dot(left + i, left + i, m),
                     usual = bocpd_dot(swing + i, swing + i, m);
        const double both = bocpd_dot(left + i, swing + i, m), size = both / (usual + 1e-300),
                     least = own - size * both;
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
        m = stretch_end(positions, n, i, length) - i;
        subtract(left + i, 1 - weights[j] / greater(all, 0.25), left + i, m, left + i);
    }
    return found;
}

/* With the cycle's slope times the time as the regressor e, and sums a = e.left and b = e.e in each
 * turn, the share is sum(a) / sum(b), and the turns scatter by a - share b. */
static bocpd_drift bocpd_cycle_drift(const double *profile, int size, double period,
                                     const double *positions, double *left, int64_t n, double *e) {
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

static void fill_gaps(double *values, int size) {
    int last = size - 1;
    while (last && values[last] != values[last]) last--;
    for (int next = 0, at = last - size; next <= last; at = next++) {
        while (next < last && values[next] != values[next]) next++;
        const double from = values[at < 0 ? at + size : at];
        for (int gap = at + 1; gap < next; gap++)
            values[gap < 0 ? gap + size : gap] =
                from + (values[next] - from) / (next - at) * (gap - at);
    }
}

static void bocpd_by_phase(const double *x, const double *positions, int64_t n, int size,
                           double period, bool median, double *room, double *out) {
    const double rate = size / period;
    double *grouped = room;
    int *ends = (int *)(room + n), *phases = ends + size;
    for (int at = 0; at < size; at++) out[at] = ends[at] = 0;
    EACH_VECTOR (i, n) {
        const whole_numbers at =
            phases_of(vfloor(part(positions + i, n - i, 0) * rate + 0.5), size);
        memcpy(phases + i, &at, sizeof at);
    }
    for (int64_t i = 0; i < n; i++) ends[phases[i]]++, out[phases[i]] += x[i];
    for (int at = 0, first = 0; at < size; at++) {
        const int m = ends[at];
        out[at] = m ? out[at] / m : NAN, ends[at] = first, first += m;
    }
    for (int64_t i = 0; median && i < n; i++)
        grouped[ends[phases[i]]++] = x[i]; /* a counting sort */
    for (int at = 0, first = 0; median && at < size; first = ends[at++])
        if (ends[at] - first > 2) out[at] = bocpd_median(grouped + first, ends[at] - first);
    fill_gaps(out, size);
}

/* A sharp edge has many weak harmonics, which stand out together. */
static void bocpd_shrink_harmonics(double *waves, int n, int size, double noise, double *room) {
    enum { AROUND = 7 };
    const double scale = 1 / greater(noise * sqrt(size), 1e-300);
    for (int k = 0; k < n; k++) {
        const double real = waves[2 * k] * scale, imaginary = waves[2 * k + 1] * scale;
        room[k] = lesser(real * real + imaginary * imaginary, 8);
    }
    double sum = 0;
    for (int k = -AROUND; k < n; k++) {
        sum += (k + AROUND < n ? room[k + AROUND] : 0) - (k > AROUND ? room[k - AROUND - 1] : 0);
        if (k < 0) continue;
        const double keep = !k            ? 0
                            : room[k] > 6 ? 1
                                          : 1 - 1.5 / greater(sum / (2 * AROUND + 1), 1.5);
        waves[2 * k] *= keep, waves[2 * k + 1] *= keep;
    }
}

static void bocpd_running_mean(const double *x, int64_t n, int64_t width, double *out) {
    const int64_t half = width / 2, last = half + n - width;
    const double share = 1.0 / width;
    double sum = 0;
    for (int64_t i = 0; i < width; i++) sum += x[i];
    out[half] = sum * share;
    for (int64_t i = half + 1; i <= last; i++)
        out[i] = (sum += x[i - half + width - 1] - x[i - half - 1]) * share;
    const int64_t reach = last - half < width ? 0 : width;
    const double before = (out[half + reach] - out[half]) * share,
                 after = (out[last] - out[last - reach]) * share;
    for (int64_t i = 0; i < half; i++) out[i] = out[half] - (half - i) * before;
    for (int64_t i = last + 1; i < n; i++) out[i] = out[last] + (i - last) * after;
}
