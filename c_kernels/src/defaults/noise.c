#include "fits.h"

enum { SIZES = 511, LAGS = 16 };

/* The median size of the values that are not 0. Many are sampled, at uneven steps. */
INLINE double typical(const double *x, int64_t n, int lag) {
    double sizes[SIZES];
    int count = 0;
    for (int64_t step = (n + SIZES - 1) / SIZES;; step = (step + 3) / 4, count = 0) {
        for (int64_t first = 0; first < n && count < SIZES; first += step) {
            const int64_t i = first + ((scrambled(first) >> 32) * step >> 32);
            if (i < n) count += (sizes[count] = fabs(lag ? x[i + lag] - x[i] : x[i])) > 0;
        }
        if (step <= 1 || count > SIZES / 4) return bocpd_median_size(sizes, count);
    }
}

/* With a `lag`, of the n moves over so many steps. */
INLINE double trimmed(const double *x, int64_t n, int lag, double far) {
    const double unit = typical(x, n, lag),
                 scale = 1 / greater(unit, 1e-300); /* so that no square overflows */
    if (!unit) return 0;
    double sum = 0;
    int64_t kept = 0;
    for (int64_t i = 0; i < n; i++) {
        const double size = fabs(lag ? x[i + lag] - x[i] : x[i]) * scale,
                     near = lesser(size, far) * (size <= far);
        sum += near * near;
        kept += size <= far;
    }
    return sqrt(sum / kept) / scale;
}

double bocpd_trimmed_size(const double *x, int64_t n, double far) { return trimmed(x, n, 0, far); }

/* After LAGS lags it goes on with sums of pairs, whose lags are twice as far apart. */
double bocpd_memory(double *r, int64_t n, double fitted) {
    const double power = bocpd_dot(r, r, n), bias = fitted / n, chance = 1 / sqrt(n);
    if (n < 4 || !power) return 1;
    double sum = bocpd_dot(r, r + 1, n - 1) / power + bias;
    if (sum <= 2.5 * greater(chance, 0.01)) return 1; /* by chance, or too slight to matter */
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

/* Each segment's noise starts afresh. Returns how many innovations there are. */
static int64_t innovate(const double *r, const int64_t *counts, int64_t k, double phi,
                        double *out) {
    int64_t n = 0;
    for (int64_t j = 0; j < k; n += counts[j++]) {
        out[n] = r[n] * sqrt(1 - phi * phi);
        for (int64_t i = n + 1; i < n + counts[j]; i++) out[i] = r[i] - phi * r[i - 1];
    }
    return n;
}

/* The geometric mean of the segments' sds, each drawn toward the `usual` one. */
static double mean_sd(const double *x, const int64_t *counts, int64_t k, int64_t n, double usual) {
    double logs = 0;
    for (int64_t j = 0; j < k; x += counts[j++])
        logs +=
            counts[j] * log(variance_of(bocpd_dot(x, x, counts[j]) / usual / usual, counts[j], 1));
    return usual * exp(logs / n / 2);
}

bocpd_noise bocpd_fit_noise(const double *r, const int64_t *counts, int64_t k, double phi,
                            double least, double far, double *x) {
    const int64_t n = innovate(r, counts, k, phi, x);
    double sd = greater(bocpd_trimmed_size(x, n, far), least), varied = 0, second = 0, third = 0,
           fourth = 0;
    if (k > 1) sd = mean_sd(x, counts, k, n, sd);
    else if (n > 1)
        sd = lesser(sd, trimmed(r, n - 1, 1, far) *
                            sqrt((1 + phi) / 2)); /* changes to come are no noise */
    sd = greater(sd, least);
    for (int64_t j = 0; j < k; x += counts[j++]) {
        const double variance = variance_of(bocpd_dot(x, x, counts[j]) / sd / sd, counts[j], 1);
        const double scale = 1 / (sd * sqrt(variance));
        varied += log(variance) * log(variance) - 2.0 / counts[j];
        for (int64_t i = 0; i < counts[j]; i++) {
            const double z = x[i] *= scale, square = z * z;
            second += square, third += square * z, fourth += square * square;
        }
    }
    const double tails = second > 1e-100 ? (fourth * n / (second * second) - 1) / 2 : 0;
    return (bocpd_noise){sd, greater(varied, 0), tails, third / n};
}
