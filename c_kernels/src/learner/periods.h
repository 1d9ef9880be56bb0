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
    const double most = bocpd_select(room, n, n - 1 - (n < 800 ? 4 : n / 200)),
                 scale = 1 / greater(most, 1e-300);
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
    vec most = {0}, place = splat(first);
    EACH_VECTOR (i, bins - 1 - first) {
        const int64_t j = first + i, left = bins - 1 - j;
        const vec own = part(power + j, left, 0), height = part(ratio + j, left, 0);
        const bits higher = (bits)((height > most) & (own >= part(power + j - 1, left, 0)) &
                                   (own >= part(power + j + 1, left, 0)));
        most = CHOOSE(higher, height, most),
        place = CHOOSE(higher, lane_numbers() + (double)j, place);
    }
    const int64_t at =
        (int64_t)-max_lanes(CHOOSE(most == max_lanes(most), -place, splat(-INFINITY)));
    return at + vertex(log(power[at - 1]), log(power[at]), log(power[at + 1]));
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

/* The bins of the next harmonics, one in each lane. Returns how many; 0 at the end. */
INLINE int next_bins(comb *c, vec *bins) {
    if (c->sum < c->best - HOPELESS || c->k >= c->last) return 0;
    const vec k = lane_numbers() + (c->k + 1.0);
    *bins = vmin(vround(k * c->spacing + 1e-9), splat(c->top));
    return c->last - c->k < LANES ? (int)(c->last - c->k) : LANES;
}

/* Up to some last one, one harmonic in three has power, of about ten times the noise's. Each one's
 * -log p comes from an F test, against noise with `free` bins' worth of freedom. Returns how many
 * of the n it has taken. */
INLINE int weigh(comb *c, vec ratio, vec free, int n) {
    const vec strong = free * log2_growth(free, ratio) * (10.0 / 11),
              tame = vmin(strong, splat(60));
    const vec evidence = M_LN2 * (vlog2(2.0 / 3 + vexp2(tame) / 33) + (strong - tame));
    int lane = 0;
    for (; lane < n && !(c->sum < c->best - HOPELESS); lane++, c->k++)
        if (!c->multiple || (c->k + 1) % c->multiple)
            c->best = greater(c->sum += evidence[lane], c->best);
    return lane;
}

INLINE vec at_bins(const double *x, vec bins) {
    const whole_numbers at = truncated(bins);
    return gather(x, (const int *)&at);
}

static void bocpd_combs(const double *ratio, int64_t size, double worth, double strong,
                        double known, const double *periods, int64_t k, double *out) {
    for (int64_t j = 0; j < k; j++) {
        comb c = comb_of(periods[j], known, size);
        int64_t loud = 0;
        bool fundamental = false;
        vec bins;
        for (int n; (n = next_bins(&c, &bins));) {
            const vec own = at_bins(ratio, bins);
            if (!c.k) fundamental = own[0] > strong;
            loud += flags_set(FLAGS(own > strong) & ((1u << weigh(&c, own, splat(worth), n)) - 1));
        }
        /* A harmonic or two with no fundamental are cycles of their own, and this a multiple. */
        out[j] = loud && loud <= 2 && !fundamental && !known ? c.best / 3 : c.best;
    }
}

static double bocpd_comb_against(const double *power, double *noise, int64_t size, double step,
                                 int64_t reach, double known, double period) {
    comb c = comb_of(period, known, size);
    for (int64_t j = 1; j <= c.top + 1; j++) noise[j] += noise[j - 1];
    vec bins;
    for (int n; (n = next_bins(&c, &bins));) {
        const vec low = vmax(bins - (double)reach, splat(0)),
                  high = 1 + vmin(bins + (double)reach, splat(c.top));
        /* Taking a harmonic out also takes about two bins' worth of noise. */
        const vec free = vmax((high - low) / step - 2, splat(1));
        const vec around =
            vmax(at_bins(noise, high) - at_bins(noise, low), splat(1e-12 * noise[c.top + 1]));
        weigh(&c, vmin(at_bins(power, bins) / (around / step / free), splat(1e300)), free, n);
    }
    return c.best;
}
