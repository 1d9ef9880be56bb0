/* Vector loops over arrays of any length. */
#pragma once
#include "../defaults/scalars.h"
#include "../math/elementary.h"

#define EACH_VECTOR(i, n) for (int64_t i = 0; i < (n); i += LANES)

/* The next lanes of the `left` values at x, and `spare` in any after those. */
INLINE vec part(const double *x, int64_t left, double spare) {
    if (__builtin_expect(left >= LANES, 1)) return *(const vec *)x;
#if LANES == 8
    return _mm512_mask_loadu_pd(splat(spare), (__mmask8)((1 << left) - 1), x);
#elif LANES == 4
    const bits held = first_lanes((int)left);
    return CHOOSE(held, _mm256_maskload_pd(x, (__m256i)held), splat(spare));
#else
    return (vec){*x, spare};
#endif
}

INLINE void put(double *x, int64_t left, vec values) {
    if (__builtin_expect(left >= LANES, 1)) *(vec *)x = values;
#if LANES == 8
    else _mm512_mask_storeu_pd(x, (__mmask8)((1 << left) - 1), values);
#elif LANES == 4
    else _mm256_maskstore_pd(x, (__m256i)first_lanes((int)left), values);
#else
    else *x = values[0];
#endif
}

/* With 0 in the lanes past the `left` values. */
INLINE vec only(int64_t left, vec values) {
    return __builtin_expect(left >= LANES, 1) ? values
                                              : (vec)(first_lanes((int)left) & (bits)values);
}

INLINE vec vabs(vec x) { return (vec)((bits)x & ~(1ull << 63)); }
INLINE vec vwithin(vec x, double reach) { return vmax(vmin(x, splat(reach)), splat(-reach)); }

/* The baseline instruction set has no population count. */
INLINE int flags_set(unsigned flags) {
    return LANES == 2 ? (int)(flags - (flags >> 1)) : __builtin_popcount(flags);
}

/* Writes the lanes that `keep` flags to x + count, and returns the new count. It may overwrite all
 * of the `left` places from there. */
INLINE int64_t append(double *x, int64_t count, int64_t left, vec values, unsigned keep) {
    if (left < LANES) keep &= (1u << left) - 1;
    put(x + count, left, compress(values, keep));
    return count + flags_set(keep);
}

/* Where the parabola through a, b and c, at -1, 0 and 1, turns: within those. */
INLINE double vertex(double a, double b, double c) {
    return 2 * b == a + c ? 0 : within((c - a) / (2 * (2 * b - a - c)), 1);
}

static double bocpd_dot(const double *a, const double *b, int64_t n) {
    vec sums[4] = {{0}};
    for (; n >= 4 * LANES; n -= 4 * LANES, a += 4 * LANES, b += 4 * LANES)
#pragma GCC unroll 4
        for (int j = 0; j < 4; j++) sums[j] += ((const vec *)a)[j] * ((const vec *)b)[j];
    EACH_VECTOR (i, n) sums[0] += part(a + i, n - i, 0) * part(b + i, n - i, 0);
    return sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

static double bocpd_distance(const double *a, const double *b, int64_t n) {
    vec sum = {0};
    EACH_VECTOR (i, n) sum += vabs(part(a + i, n - i, 0) - part(b + i, n - i, 0));
    return sum_lanes(sum);
}

/* Writes x less its mean, and returns that. Sums from the first value keep a constant exact. */
static double centred(const double *x, int64_t n, double *out) {
    const double first = *x;
    vec sum = {0};
    EACH_VECTOR (i, n) sum += part(x + i, n - i, first) - first;
    const double mean = first + sum_lanes(sum) / n;
    EACH_VECTOR (i, n) put(out + i, n - i, part(x + i, n - i, 0) - mean);
    return mean;
}

/* Writes a - share b. `out` may be either. */
static void subtract(const double *a, double share, const double *b, int64_t n, double *out) {
    EACH_VECTOR (i, n) put(out + i, n - i, part(a + i, n - i, 0) - share * part(b + i, n - i, 0));
}
