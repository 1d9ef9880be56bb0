/* Vector log2 and exp2. `bocpd validate` measures the worst error of each against mpmath. */
#pragma once
#include "coefficients.h"
#include "simd.h"

#define LOG2_E 1.4426950408889634
#define LOG2_PI 1.6514961294723187
#define TWO_PI 6.283185307179586

/* The top 12 bits of a word, as a double, plus 2^52. */
INLINE vec top_bits(bits word) { return (vec)((word >> 52) | (bits)splat(0x1p52)); }

/* x = mantissa(x) 2^exponent(x) for a positive normal x, with the mantissa in [1, 2). */
INLINE vec mantissa(vec x) { return (vec)(((bits)x & ((1ull << 52) - 1)) | (bits)splat(1)); }
INLINE vec exponent(vec x) { return top_bits((bits)x) - (0x1p52 + 1023); }

/* Whether a lane is outside [2^-reach, 2^reach), or is NaN. The reach is a power of two. */
INLINE bool beyond(vec x, uint64_t reach) {
    return share_bits((bits)x - ((1023 - reach) << 52), (bits){0} - (2 * reach << 52));
}

/* 2^min(k, most) for a whole k, or 0 below 2^-1022. */
INLINE vec power_up_to(vec k, double most) {
    return (vec)((bits)(vmin(vmax(k, splat(-1023)), splat(most)) + (0x1p52 + 1023)) << 52);
}

/* It saturates, so that a sum of these is finite. */
INLINE vec power_of_two(vec k) { return power_up_to(k, 600); }

/* x 2^k. Where 2^k is beyond a double's range, it may be 0 or infinite instead. */
INLINE vec times_power(vec x, vec k) {
#if LANES == 8
    return _mm512_scalef_pd(x, k);
#else
    return x * power_up_to(k, 1024);
#endif
}

/* 2^r on [-1/2, 1/2]. Two interleaved Horner chains halve the latency. */
INLINE vec exp2_reduced(vec r) {
    const double *c = EXP2_SERIES;
    vec z = r * r;
    vec odd = (((c[8] * z + c[6]) * z + c[4]) * z + c[2]) * z + c[0];
    vec even = (((c[9] * z + c[7]) * z + c[5]) * z + c[3]) * z + c[1];
    return (even * r + odd) * r + 1;
}

/* m 2^e, for a whole e. See wide.h. */
typedef struct {
    vec m, e;
} wide;

/* 2^x, with m from 2^-1/2 to 2^1/2. */
INLINE wide split_power(vec x) { return (wide){exp2_reduced(x - vround(x)), vround(x)}; }

/* 2^x for x up to 600. */
INLINE vec vexp2(vec x) {
    const wide w = split_power(x);
    return w.m * power_of_two(w.e);
}

/* x 2^power with no guard: x and the result must be normal numbers. */
INLINE vec times_exp2(vec x, vec power) {
    const vec whole = power + 0x1.8p52; /* its low bits hold the nearest integer */
    return exp2_reduced(power - (whole - 0x1.8p52)) * (vec)((bits)x + ((bits)whole << 52));
}

/* A quotient written as 2^k (1 + s) / (1 - s), with |s| <= 0.2. */
typedef struct {
    vec k, s;
} reduced;

/* Takes k from the bit patterns, so the quotient may lie outside a double's range.
 * Sets *scaled to -2^k den: the bias that makes k unsigned lands in the sign bit. */
INLINE vec ratio_exponent(vec num, vec den, vec *scaled) {
    bits biased = (bits)num - (bits)den + ((1ull << 63) | (1ull << 51));
    *scaled = (vec)((bits)den + (biased & ~((1ull << 52) - 1)));
    return top_bits(biased) - (0x1p52 + 2048);
}

/* (base + extra) / base, for extra >= 0. */
INLINE reduced reduce_growth(vec base, vec extra) {
    vec scaled, num = base + extra, k = ratio_exponent(num, base, &scaled);
    return (reduced){k, ((base + scaled) + extra) / (num - scaled)};
}

INLINE vec log2_reduced(reduced q) {
    const double *c = LOG2_SERIES;
    vec z = q.s * q.s, z2 = z * z;
    vec even = ((c[6] * z2 + c[4]) * z2 + c[2]) * z2 + c[0];
    vec odd = ((c[7] * z2 + c[5]) * z2 + c[3]) * z2 + c[1];
    return (odd * z + even) * q.s + q.k;
}

/* log2(1 + extra / base) for extra >= 0, with one division. */
INLINE vec log2_growth(vec base, vec extra) { return log2_reduced(reduce_growth(base, extra)); }

/* The same, given u = extra / base, which may have overflowed. An old run's u is nearly always
 * small, and then needs no division. */
INLINE vec log2_1p(vec base, vec extra, vec u) {
    if (__builtin_expect(ANY(u > 0.125), 0)) return log2_growth(base, extra);
    const double *c = LOG1P_SERIES;
    vec z = u * u;
    vec even = (((c[8] * z + c[6]) * z + c[4]) * z + c[2]) * z + c[0];
    vec odd = (((c[9] * z + c[7]) * z + c[5]) * z + c[3]) * z + c[1];
    return (odd * u + even) * u;
}

/* log2(num / den). Near 1 it is as accurate as the caller's difference = num - den. */
INLINE vec log2_ratio(vec num, vec den, vec difference) {
    vec scaled, k = ratio_exponent(num, den, &scaled);
    return log2_reduced((reduced){k, CHOOSE(k == 0, difference, num + scaled) / (num - scaled)});
}

INLINE vec vlog2(vec x) { return log2_ratio(x, splat(1), x - 1); }
