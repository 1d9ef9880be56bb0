#include "fits.h"

/* Writes x less its mean, and returns that. Sums from the first value keep a constant exact. */
static double centred(const double *x, int64_t n, double *out) {
    double sum[4] = {0};
    int64_t j = 0;
    for (; j + 4 <= n; j += 4)
        for (int lane = 0; lane < 4; lane++) sum[lane] += x[j + lane] - x[0];
    for (; j < n; j++) sum[0] += x[j] - x[0];
    const double mean = x[0] + ((sum[0] + sum[1]) + (sum[2] + sum[3])) / n;
    for (int64_t i = 0; i < n; i++) out[i] = x[i] - mean;
    return mean;
}

double bocpd_fit_pieces(const double *y, const double *regressor, int64_t length,
                        const int64_t *cuts, int64_t k, int64_t *counts, double *fit, double *r) {
    double left = 0;
    for (int64_t j = 0, first = 0; j < k; first += counts[j], r += counts[j], j++) {
        const int64_t end = j + 1 < k ? cuts[j] : length, n = counts[j] = end - first;
        if (n < 1 || end > length) return -1;
        const double *t = regressor ? regressor + first : NULL, centre = t ? centred(t, n, r) : 0;
        double squares = 0, products = 0;
        fit[j] = centred(y + first, n, r);
        for (int64_t i = 0; t && i < n; i++) {
            squares += (t[i] - centre) * (t[i] - centre);
            products += (t[i] - centre) * r[i];
        }
        const double slope = products / greater(squares, n * 1e-300);
        for (int64_t i = 0; t && i < n; i++) r[i] -= slope * (t[i] - centre);
        fit[k + j] = slope;
        fit[2 * k + j] = centre;
        left += bocpd_dot(r, r, n);
    }
    return left;
}

void bocpd_variances(const double *x, const int64_t *counts, int64_t k, double unit, double prior,
                     double *out) {
    for (int64_t j = 0; j < k; x += counts[j++])
        out[j] = variance_of(bocpd_dot(x, x, counts[j]) / unit / unit, counts[j], prior);
}

double bocpd_lag_one(const double *r, const int64_t *counts, int64_t k, double prior) {
    double products = 0, squares = 0;
    for (int64_t j = 0; j < k; r += counts[j++]) {
        const int64_t last = counts[j] - 1;
        const double own = bocpd_dot(r, r, last),
                     variance = variance_of(own + r[last] * r[last], counts[j], prior);
        products += bocpd_dot(r, r + 1, last) / variance;
        squares += own / variance;
    }
    return squares ? products / squares : NAN;
}

int64_t bocpd_best_kink(const double *r, const double *at, int64_t n, double centre, double *gain) {
    const double scale = 1 / (at[n - 1] - at[0]);
    double scatter = 0, count = 0, st = 0, stt = 0, sr = 0, str = 0;
    for (int64_t i = 0; i < n; i++) scatter += (at[i] - centre) * scale * (at[i] - centre) * scale;
    int64_t best = 2;
    *gain = 0;
    for (int64_t i = n - 1; i >= 2; i--) {
        const double t = (at[i] - centre) * scale;
        count++, st += t, stt += t * t, sr += r[i], str += t * r[i];
        /* The hinge max(time - t, 0), less what a line explains of it. */
        const double sum = st - t * count, along = stt - t * st;
        const double size = along - t * sum - sum * sum / n - along * along / scatter;
        const double own = (str - t * sr) * (str - t * sr) / greater(size, 1e-12 * n);
        if (i < n - 2 && own >= *gain) *gain = own, best = i;
    }
    return best;
}
