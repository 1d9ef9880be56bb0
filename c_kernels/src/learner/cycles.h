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
