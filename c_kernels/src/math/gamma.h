/* Ratios of gamma functions in Loader's saddle-point form. A difference of lgamma values would
 * lose 3e-4 at counts of 1e9. */
#pragma once
#include "elementary.h"

/* Stirling's series, within 3e-17 for a >= 10. */
INLINE vec stirling_series(vec a) {
    vec r = 1 / a, z = r * r, z2 = z * z;
    vec even = ((1. / 156 * z2 + 1. / 1188) * z2 + 1. / 1260) * z2 + 1. / 12;
    vec odd = (691. / 360360 * z2 + 1. / 1680) * z2 + 1. / 360;
    return (even - odd * z) * (r * LOG2_E);
}

/* Climbs to a + 10 by Gamma(a + 1) = a Gamma(a). */
static __attribute__((noinline)) vec stirling_small(vec a) {
    vec top = a + 10, cube = top * top * top, ends = (a + 1) * (a + 9);
    vec rising = ends * (ends + 7) * (ends + 12) * (ends + 15) * (a + 5); /* (a+1)...(a+9) */
    vec ninth = cube * cube * cube;
    return stirling_series(top) + (a + 0.5) * log2_growth(a, splat(10)) +
           log2_ratio(ninth, rising, ninth - rising) - 10 * LOG2_E;
}

/* log2 of Gamma(a) / (sqrt(2 pi / a) (a / e)^a), for a > 0. */
INLINE vec stirling_error(vec a) {
    vec large = stirling_series(vmax(a, splat(10)));
    if (!ANY(a < 10)) return large;
    return CHOOSE(a < 10, stirling_small(vmin(a, splat(10))), large);
}

/* log2 of Gamma(a + k) / (Gamma(a) a^k). */
INLINE vec log2_rising_excess(vec a, vec k) {
    return (a + (k - 0.5)) * log2_growth(a, k) - k * LOG2_E + stirling_error(a + k) -
           stirling_error(a);
}

/* Gamma(a + k) / Gamma(a) = ratio base^k 2^rest. */
typedef struct {
    vec ratio, base, rest;
    double climb; /* how much further base is from a than it need be */
} gamma_rise;

#define SHORT_RISE 2.0 /* the largest k that the series below serves */

/* The terms -2 B_n((1 + k) / 2) / (n (n - 1) ln 2) for odd n from 3, with Bernoulli's polynomials.
 * They are those of log2(Gamma(a + k) / (Gamma(a) u^k)) in 1 / u^2, for u = a + (k - 1) / 2. */
typedef struct {
    double k, terms[6];
} rise_series;

INLINE rise_series series_for_rise(double k) {
    const double q = (k * k - 1) / 4, odd = -k * q * LOG2_E;
    return (rise_series){
        k,
        {odd * (1. / 6), odd * (1. / 20) * (q - 1. / 3), odd * (1. / 42) * ((q - 1) * q + 1. / 3),
         odd * (1. / 72) * (((q - 2) * q + 9. / 5) * q - 3. / 5),
         odd * (1. / 110) * ((((q - 10. / 3) * q + 17. / 3) * q - 5) * q + 5. / 3),
         odd * (1. / 156) *
             (((((q - 5) * q + 41. / 3) * q - 472. / 21) * q + 691. / 35) * q - 691. / 105)}};
}

/* a (a + 1) ... (a + 7). */
INLINE vec rising_eight(vec a) {
    const vec ends = a * (a + 7);
    return ends * (ends + 6) * ((ends + 10) * (ends + 12));
}

/* The series' sum, given 1 / u. It is within 2e-14 for a >= 8. */
INLINE vec rise_rest(vec inverse, const rise_series *s) {
    const double *c = s->terms;
    const vec z = inverse * inverse;
    return ((((c[5] * z + c[4]) * z + c[3]) * z + c[2]) * (z * z) + (c[1] * z + c[0])) * z;
}

/* A short rise takes one division. Below 8 it first climbs to a + 8. */
INLINE gamma_rise rise(vec a, const rise_series *s) {
    if (s->k > SHORT_RISE) return (gamma_rise){splat(1), a, log2_rising_excess(a, splat(s->k)), 0};
    if (!ANY(a < 8)) {
        const vec u = a + (s->k - 1) / 2;
        return (gamma_rise){splat(1), u, rise_rest(1 / u, s), 0};
    }
    const vec low = vmin(a, splat(1e30)), bottom = rising_eight(low + s->k);
    const vec u = a + (7.5 + s->k / 2), both = 1 / (u * bottom);
    return (gamma_rise){rising_eight(low) * (u * both), u, rise_rest(both * bottom, s), 8};
}

/* (Gamma(a + 1/2) / Gamma(a))^2. Kernels carry it forward by g(a + 1/2) = a^2 / g(a). */
INLINE vec half_step_squared(vec a) {
    const rise_series half = series_for_rise(0.5);
    const gamma_rise g = rise(a, &half);
    const vec s = g.rest * (2 / LOG2_E); /* below 6e-4 */
    return g.ratio * g.ratio * g.base * ((((1. / 24 * s + 1. / 6) * s + 0.5) * s + 1) * s + 1);
}

/* a log2(a / (a - excess)) + b log2(b / (b + excess)), where the expected counts are
 * a - excess = n p and b + excess = n q. The first-order terms cancel, so both use one excess. */
INLINE vec deviance(vec a, vec b, vec np, vec nq, vec excess) {
    return a * log2_ratio(a, np, excess) + b * log2_ratio(b, nq, -excess);
}

/* log2 of Gamma(a + b) / (Gamma(a) Gamma(b)), less its Stirling approximation. */
INLINE vec stirling_split(vec a, vec b) {
    return stirling_error(a + b) - stirling_error(a) - stirling_error(b);
}

/* product *= (a + j) scale over j < n, for each of `count` vectors. It takes two factors at a time,
 * (a + j)(a + n - 1 - j) = a (a + n - 1) + j (n - 1 - j), and a group of vectors at a time, since
 * exits from the loop over n are mispredicted. product needs room for whole groups. */
INLINE void scaled_rising(int count, const vec *a, const vec *scale, int n, vec *product) {
    enum { GROUP = LANES == 8 ? 2 : 4 };
    const double half = n >> 1, odd = n & 1;
    for (int v = 0; v < count; v += GROUP) {
        vec square[GROUP], ends[GROUP], p[GROUP];
#pragma GCC unroll 4
        for (int k = 0; k < GROUP; k++) {
            int at = v + k < count ? v + k : v;
            vec low = a[at] * scale[at];
            square[k] = scale[at] * scale[at];
            ends[k] = low * (low + (n - 1.0) * scale[at]);
            p[k] = product[at] * (odd * (low + half * scale[at]) + (1 - odd));
        }
        for (int j = 0; j < n >> 1; j++) {
            const double inner = j * (n - 1 - j);
#pragma GCC unroll 4
            for (int k = 0; k < GROUP; k++) p[k] *= ends[k] + inner * square[k];
        }
#pragma GCC unroll 4
        for (int k = 0; k < GROUP; k++) product[v + k] = p[k];
    }
}
