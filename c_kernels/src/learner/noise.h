/* The size, the shape and the memory of what segments leave. */
#pragma once
#include "fits.h"
#include "order.h"

enum { SIZES = 511, LAGS = 16 };

/* The median size of the values that are not 0. Many are sampled, at uneven steps. */
static double typical(const double *x, int64_t n) {
    double sizes[4 * SIZES];
    if (n <= 4 * SIZES) return bocpd_median_size(memcpy(sizes, x, n * sizeof *x), n);
    for (int64_t step = (n + SIZES - 1) / SIZES;; step = (step + 3) / 4) {
        int count = 0;
        for (int64_t first = 0; first < n && count < SIZES; first += step) {
            const int64_t i = first + ((scrambled(first) >> 32) * step >> 32);
            if (i < n) count += (sizes[count] = x[i]) != 0;
        }
        if (step <= 1 || count > SIZES / 4) return bocpd_median_size(sizes, count);
    }
}

static double bocpd_trimmed_size(const double *x, int64_t n, double far) {
    const double unit = typical(x, n);
    if (!unit) return 0;
    const double scale = 1 / greater(unit, 1e-300); /* so that no square overflows */
    vec sum = {0};
    int64_t kept = 0;
    EACH_VECTOR (i, n) {
        const vec size = vabs(part(x + i, n - i, NAN)) * scale,
                  near = CHOOSE(size <= far, size, splat(0));
        sum += near * near, kept += flags_set(FLAGS(size <= far));
    }
    return sqrt(sum_lanes(sum) / kept) / scale;
}

static double bocpd_variogram(const double *y, int64_t n, int64_t lag, double far, double *room) {
    subtract(y + lag, 1, y, n -= lag, room);
    const double usual = bocpd_select(room, n, (n - 1) / 2);
    EACH_VECTOR (i, n)
        put(room + i, n - i, part(y + lag + i, n - i, 0) - part(y + i, n - i, 0) - usual);
    const double size = bocpd_trimmed_size(room, n, far);
    return size * size;
}

/* After LAGS lags it goes on with sums of pairs, whose lags are twice as far apart. */
static double bocpd_memory(double *r, int64_t n, double fitted) {
    const double power = bocpd_dot(r, r, n), bias = fitted / n, chance = 1 / sqrt(n);
    if (n < 4 || !power) return 1;
    double sum = bocpd_dot(r, r + 1, n - 1) / power + bias;
    if (sum <= evident(n)) return 1;
    for (int64_t lag = 2, width = 1; 2 * lag <= n; lag++) {
        const double rho = bocpd_dot(r, r + lag, n - lag) / (width * power) + bias;
        if (rho <= chance) break;
        sum += rho * width * (lag == LAGS ? 1.5 : 1);
        if (lag < LAGS) continue;
        n /= 2, lag /= 2, width *= 2;
        for (int64_t i = 0; i < n; i++) r[i] = r[2 * i] + r[2 * i + 1];
    }
    return 1 + 2 * sum;
}

/* Each segment's noise starts afresh. */
static void innovate(const double *r, const int64_t *counts, int64_t k, int64_t n, double phi,
                     double *out) {
    subtract(r + 1, phi, r, n - 1, out + 1);
    const double first = sqrt(1 - phi * phi);
    for (int64_t j = 0, at = 0; j < k; at += counts[j++]) out[at] = r[at] * first;
}

/* The geometric mean of the segments' sds, each drawn toward the `usual` one. */
static double mean_sd(const double *x, const int64_t *counts, int64_t k, int64_t n, double usual) {
    double logs = 0;
    for (int64_t j = 0; j < k; x += counts[j++])
        logs +=
            counts[j] * log(variance_of(bocpd_dot(x, x, counts[j]) / usual / usual, counts[j], 1));
    return usual * exp(logs / n / 2);
}

static bocpd_noise bocpd_fit_noise(const double *r, int64_t n, const int64_t *counts, int64_t k,
                                   double phi, double least, double far, double *x) {
    double most = INFINITY, varied = 0;
    if (k == 1 && n > 1) { /* changes to come are no noise */
        subtract(r + 1, 1, r, n - 1, x);
        most = bocpd_trimmed_size(x, n - 1, far) * sqrt((1 + phi) / 2);
    }
    innovate(r, counts, k, n, phi, x);
    double sd = greater(bocpd_trimmed_size(x, n, far), least);
    sd = greater(k > 1 ? mean_sd(x, counts, k, n, sd) : lesser(sd, most), least);
    vec second = {0}, third = {0}, fourth = {0};
    for (int64_t j = 0; j < k; x += counts[j++]) {
        const int64_t m = counts[j];
        const double variance = variance_of(bocpd_dot(x, x, m) / sd / sd, m, 1);
        const double scale = 1 / (sd * sqrt(variance)), away = log(variance);
        varied += away * away - 2.0 / m;
        EACH_VECTOR (i, m) {
            const vec z = part(x + i, m - i, 0) * scale, square = z * z;
            put(x + i, m - i, z);
            second += square, third += square * z, fourth += square * square;
        }
    }
    const double power = sum_lanes(second);
    const double tails = power > 1e-100 ? (sum_lanes(fourth) * n / (power * power) - 1) / 2 : 0;
    return (bocpd_noise){sd, greater(varied, 0), tails, sum_lanes(third) / n};
}
