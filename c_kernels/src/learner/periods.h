/* The evidence for a period, from a periodogram. */
#pragma once
#include "order.h"

#define HOPELESS 20.0 /* nats lost since the best last harmonic, after which no more are tried */

/* The lag-one correlation, from 0 to 1, of the values that are tamed to `far` median sizes. */
static double calm_phi(const double *y, int64_t n, double centre, double far, double *room) {
    EACH_VECTOR (i, n) put(room + i, n - i, part(y + i, n - i, 0) - centre);
    const double reach = far * bocpd_median_size(room, n);
    EACH_VECTOR (i, n) put(room + i, n - i, vwithin(part(y + i, n - i, 0) - centre, reach));
    return lesser(
        greater(bocpd_dot(room, room + 1, n - 1) / greater(bocpd_dot(room, room, n), 1e-300), 0),
        1);
}

INLINE vec move_at(const double *y, int64_t left, double centre, double phi) {
    return (part(y + 1, left, centre) - centre) - phi * (part(y, left, centre) - centre);
}

static bocpd_whitened bocpd_whiten(const double *y, const double *positions, int64_t n, double phi,
                                   double far, double *room, float *even, int64_t m) {
    const double centre = middle_of(y, n, room);
    if (phi != phi) phi = calm_phi(y, n, centre, far, room);
    n--, positions++;
    EACH_VECTOR (i, n) put(room + i, n - i, vabs(move_at(y + i, n - i, centre, phi)));
    const double most = bocpd_select(room, n, n - 1 - n / 200), scale = 1 / greater(most, 1e-300);
    EACH_VECTOR (i, n)
        put(room + i, n - i, vwithin(move_at(y + i, n - i, centre, phi), most) * scale);
    centred(room, n, room);
    const double step = 2 / greater(m - 1, 1);
    EACH_VECTOR (i, n) {
        const vec place =
            vmax(vmin(vround(part(positions + i, n - i, 0) - *positions + 1e-9), splat(m - 1)),
                 splat(0));
        const vec left = vmax(1 - (place * step - 1) * (place * step - 1), splat(0));
        const vec tapered = part(room + i, n - i, 0) * left * vsqrt(left);
        const whole_numbers at = truncated(place);
        for (int lane = 0; lane < LANES; lane++) even[at[lane]] += (float)tapered[lane];
    }
    return (bocpd_whitened){phi, most};
}

static void bocpd_powers(const float *waves, int64_t bins, double unit, double *power) {
    vec most = {0};
    for (int64_t j = 0; j < bins; j++) {
        const double real = waves[2 * j] * unit, imaginary = waves[2 * j + 1] * unit;
        power[j] = real * real + imaginary * imaginary;
    }
    EACH_VECTOR (j, bins) most = vmax(part(power + j, bins - j, 0), most);
    const double least = 1e-10 * max_lanes(most) + 1e-300;
    EACH_VECTOR (j, bins) put(power + j, bins - j, part(power + j, bins - j, 0) + least);
}

static void bocpd_ratios(const double *power, int64_t bins, const double *medians, int64_t k,
                         int stride, double *ratio) {
    for (int64_t group = 0, j = 0; j < bins; group++) {
        const double scale = M_LN2 / medians[group < k ? group : k - 1];
        for (int i = 0; i < stride && j < bins; i++, j++) ratio[j] = power[j] * scale;
    }
}

static double bocpd_crest(const double *power, const double *ratio, int64_t first, int64_t bins) {
    int64_t at = first;
    double most = 0;
    for (int64_t j = first; j + 1 < bins; j++)
        if (ratio[j] > most && power[j] >= power[j - 1] && power[j] >= power[j + 1])
            most = ratio[j], at = j;
    const double a = log(power[at - 1]), b = log(power[at]), c = log(power[at + 1]);
    return at + within((c - a) / greater(2 * (2 * b - a - c), 1e-9), 1);
}

/* Walks through the harmonics of a period, and sums their evidence. */
typedef struct {
    double spacing, sum, best;
    int64_t k, last, multiple, top;
} comb;

static comb comb_of(double period, double known, int64_t size) {
    const double multiple = known ? round(period / known) : 0;
    const bool divides = known && fabs(period / known - multiple) < 1e-9;
    return (comb){
        size / period, 0, -INFINITY, 0, (int64_t)(period / 2), divides ? (int64_t)multiple : 0,
        size / 2};
}

/* The next harmonic's bin, or -1. */
INLINE int64_t next_bin(comb *c) {
    do c->k++;
    while (c->k <= c->last && c->multiple && c->k % c->multiple == 0);
    if (c->k > c->last || c->sum < c->best - HOPELESS) return -1;
    return (int64_t)lesser(c->k * c->spacing + 0.5, c->top);
}

/* Up to some last one, one harmonic in three has power, of about ten times the noise's. This one's
 * -log p comes from an F test, against noise with `free` bins' worth of freedom. */
INLINE void weigh(comb *c, double ratio, double free) {
    const double strong = free * log(1 + ratio / free) * (10.0 / 11);
    c->sum += strong > 40 ? strong - log(33) : log(2.0 / 3 + exp(strong) / 33);
    c->best = greater(c->sum, c->best);
}

static void bocpd_combs(const double *ratio, int64_t size, double worth, double strong,
                        double known, const double *periods, int64_t k, double *out) {
    for (int64_t j = 0; j < k; j++) {
        comb c = comb_of(periods[j], known, size);
        int64_t overtones = 0;
        bool fundamental = false;
        for (int64_t bin; (bin = next_bin(&c)) >= 0;) {
            weigh(&c, ratio[bin], worth);
            if (c.k == 1) fundamental = ratio[bin] > strong;
            else overtones += ratio[bin] > strong;
        }
        /* A harmonic or two with no fundamental are cycles of their own, and this their multiple.
         */
        out[j] = overtones && overtones <= 2 && !fundamental && !known ? c.best / 3 : c.best;
    }
}

static double bocpd_comb_against(const double *power, const double *below, int64_t size,
                                 double step, int64_t reach, double known, double period) {
    comb c = comb_of(period, known, size);
    for (int64_t bin; (bin = next_bin(&c)) >= 0;) {
        const int64_t low = bin > reach ? bin - reach : 0;
        const int64_t high = 1 + (bin + reach < c.top ? bin + reach : c.top);
        /* Taking a harmonic out also takes about two bins' worth of noise. */
        const double free = greater((high - low) / step - 2, 1);
        const double noise =
            greater(below[high] - below[low], 1e-12 * below[c.top + 1]) / step / free;
        weigh(&c, power[bin] / noise, free);
    }
    return c.best;
}
