#include "order.h"

/* Writes x less its mean, and returns that. Sums from the first value keep a constant exact. */
static double centred(const double *x, int64_t n, double *out) {
    double sum = 0;
    for (int64_t i = 0; i < n; i++) sum += x[i] - x[0];
    const double mean = x[0] + sum / n;
    for (int64_t i = 0; i < n; i++) out[i] = x[i] - mean;
    return mean;
}

void bocpd_fit_pieces(const double *y, const double *regressor, const int64_t *counts, int64_t k,
                      double *fit, double *r) {
    for (int64_t j = 0, first = 0; j < k; first += counts[j], r += counts[j], j++) {
        const int64_t n = counts[j];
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
    }
}

void bocpd_variances(const double *x, const int64_t *counts, int64_t k, double unit, double prior,
                     double *out) {
    for (int64_t j = 0; j < k; x += counts[j++])
        out[j] = (bocpd_dot(x, x, counts[j]) / unit / unit + 2 * prior) / (counts[j] + 2);
}

double bocpd_lag_one(const double *r, const int64_t *counts, int64_t k, const double *variances) {
    double products = 0, squares = 0;
    for (int64_t j = 0; j < k; r += counts[j++]) {
        products += bocpd_dot(r, r + 1, counts[j] - 1) / variances[j];
        squares += bocpd_dot(r, r, counts[j] - 1) / variances[j];
    }
    return squares ? products / squares : NAN;
}

void bocpd_innovations(const double *r, const int64_t *counts, int64_t k, double phi, double *out) {
    for (int64_t j = 0; j < k; r += counts[j], out += counts[j], j++) {
        out[0] = r[0] * sqrt(1 - phi * phi);
        for (int64_t i = 1; i < counts[j]; i++) out[i] = r[i] - phi * r[i - 1];
    }
}
