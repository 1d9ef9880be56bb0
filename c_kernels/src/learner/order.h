/* Order statistics. */
#pragma once
#include "arrays.h"

enum { FEW = 32, SAMPLE = 16 };

typedef struct {
    double low, high;
} bracket;

/* The values at the places k and l. Each is the greatest with no more than so many below it. */
static bracket among_few(const double *x, int n, int k, int l) {
    vec low = splat(-INFINITY), high = low;
    EACH_VECTOR (i, n) {
        const vec own = part(x + i, n - i, -INFINITY);
        bits below = (bits)splat(0x1p52);
        for (int j = 0; j < n; j++) below -= (bits)(x[j] < own);
        low = vmax(CHOOSE((vec)below <= 0x1p52 + k, own, low), low);
        high = vmax(CHOOSE((vec)below <= 0x1p52 + l, own, high), high);
    }
    return (bracket){max_lanes(low), max_lanes(high)};
}

/* Two values between which that at place k most likely lies, from a sample at uneven steps. */
static bracket bracket_for(const double *x, int64_t n, int64_t k) {
    double sample[SAMPLE];
    uint64_t chance = scrambled(n);
    for (int j = 0; j < SAMPLE; j++, chance >>= 4)
        sample[j] = x[(16 * j + (chance & 15)) * n / (16 * SAMPLE)];
    const int at = (int)((k + 0.5) * SAMPLE / n);
    return among_few(sample, SAMPLE, at < 2 ? 0 : at - 2, at + 2);
}

/* The mean of the values at the places k and l, which is k or the next. Each round keeps only those
 * on their side of a bracket, or in it. */
static double between_places(double *x, int64_t n, int64_t k, int64_t l) {
    for (bool stuck = false; n > FEW;) {
        bracket b = bracket_for(x, n, k);
        if (stuck) b.high = b.low;
        int64_t under = 0, upto = n, kept = 0;
        EACH_VECTOR (i, n) {
            const vec v = part(x + i, n - i, b.low);
            under += flags_set(FLAGS(v < b.low)), upto -= flags_set(FLAGS(v > b.high));
        }
        if (k < under && l == under) return (between_places(x, n, k, k) + b.low) / 2;
        if (k < upto && l == upto) return (b.high + between_places(x, n, l, l)) / 2;
        const int side = k < under ? -1 : k >= upto;
        if (!side && b.low == b.high) return b.low;
        EACH_VECTOR (i, n) {
            const vec v = part(x + i, n - i, 0);
            const unsigned low = FLAGS(v < b.low), high = FLAGS(v > b.high);
            kept = append(x, kept, n - i, v,
                          side < 0 ? low
                          : side   ? high
                                   : (low | high) ^ ((1 << LANES) - 1));
        }
        const int64_t passed = side < 0 ? 0 : side ? upto : under;
        stuck = kept == n, n = kept, k -= passed, l -= passed;
    }
    const bracket b = among_few(x, (int)n, (int)k, (int)l);
    return k == l ? b.low : (b.low + b.high) / 2;
}

static double bocpd_select(double *x, int64_t n, int64_t k) { return between_places(x, n, k, k); }
static double bocpd_median(double *x, int64_t n) {
    return between_places(x, n, (n - 1) / 2, n / 2);
}

/* The lower median, from a copy in `room`. */
static double middle_of(const double *x, int64_t n, double *room) {
    return bocpd_select(memcpy(room, x, n * sizeof *x), n, (n - 1) / 2);
}

/* Writes the sizes that are not 0, and counts them. `out` may be x. */
static int64_t sizes_of(const double *x, int64_t n, double *out) {
    int64_t count = 0;
    EACH_VECTOR (i, n) {
        const vec size = vabs(part(x + i, n - i, 0));
        count = append(out, count, n - i, size, FLAGS(size > 0));
    }
    return count;
}

static double bocpd_median_size(double *x, int64_t n) {
    n = sizes_of(x, n, x);
    return n ? bocpd_select(x, n, (n - 1) / 2) : 0;
}

static void bocpd_tame(const double *x, int64_t n, double far, double *out) {
    const double most = far * bocpd_median_size(memcpy(out, x, n * sizeof *x), n);
    EACH_VECTOR (i, n) put(out + i, n - i, vwithin(part(x + i, n - i, 0), most));
}

/* x at these places, which may lie up to n - 1 beyond either end. */
INLINE vec mirrored(const double *x, int64_t n, vec places) {
    const whole_numbers at = truncated((n - 1.0) - vabs((n - 1.0) - vabs(places)));
    return gather(x, (const int *)&at);
}

/* Each lane goes along a part of the series of its own. A step takes the old value out of a sorted
 * window and puts the new one in, with no branch. */
static void bocpd_running_median(const double *x, int64_t n, int width, double *out) {
    const int half = width / 2;
    const int64_t each = (n + LANES - 1) / LANES;
    const vec first = vmin(lane_numbers() * (double)each, splat(n - each));
    const whole_numbers at = truncated(first);
    vec sorted[256] __attribute__((aligned(sizeof(vec))));
    for (int k = 0; k <= width; k++) sorted[k] = splat(INFINITY);
    for (int64_t i = 1 - width; i < each; i++) {
        const vec in = mirrored(x, n, first + (double)(i + half));
        const vec old = i > 0 ? mirrored(x, n, first + (double)(i - half - 1)) : sorted[width];
        vec before = splat(-INFINITY), here = sorted[0];
        for (int k = 0, filled = i < 0 ? width + (int)i : width; k < filled; k++) {
            const vec next = sorted[k + 1], kept = CHOOSE(here < old, here, next);
            sorted[k] = vmax(before, vmin(kept, in));
            before = kept, here = next;
        }
        for (int lane = 0; i >= 0 && lane < LANES; lane++) out[at[lane] + i] = sorted[half][lane];
    }
}

static void bocpd_normal_quantiles(const double *p, int64_t n, double *out) {
    for (int64_t i = 0; i < n; i++) out[i] = normal_score(p[i]);
}

/* A sort is quicker than an argsort, so each value's last bits give way to its place in a shuffle.
 */
INLINE uint64_t last_bits(int64_t n) { return ~0ull >> __builtin_clzll(n); }

static void bocpd_rank_keys(const double *x, int64_t n, double centre, int64_t *keys, int *owners) {
    for (int i = 0; i < n; i++) {
        const int other = (int)((scrambled(i * 0x9e3779b97f4a7c15) >> 32) * (i + 1) >> 32);
        owners[i] = i, owners[i] = owners[other], owners[other] = i;
    }
    for (int64_t i = 0; i < n; i++) {
        const double away = x[owners[i]] - centre + 0.0;
        int64_t key;
        memcpy(&key, &away, sizeof key);
        keys[i] = ((key < 0 ? key ^ INT64_MAX : key) & ~last_bits(n)) | i;
    }
}

static void bocpd_normal_scores(const int64_t *keys, const int *owners, int64_t n, double *out) {
    const uint64_t low = last_bits(n);
    for (int64_t i = 0; 2 * i < n; i++) {
        const double score = normal_score((i + 0.5) / n);
        out[owners[keys[n - 1 - i] & low]] = -score, out[owners[keys[i] & low]] = score;
    }
}
