/* Least squares in segments. */
#pragma once
#include "arrays.h"

/* The mean of n `squares`, with two observations' worth of `prior`. */
INLINE double variance_of(double squares, int64_t n, double prior) {
    return (squares + 2 * prior) / (n + 2);
}

/* The least correlation among n values that is neither chance nor too slight to matter. */
INLINE double evident(double n) { return 2.5 * greater(1 / sqrt(n), 0.01); }

/* Takes a line in t out of r, whose mean is 0, and returns its slope. */
static double without_line(const double *t, double centre, int64_t n, double *r) {
    vec squares = {0}, products = {0};
    EACH_VECTOR (i, n) {
        const vec time = part(t + i, n - i, centre) - centre;
        squares += time * time, products += time * part(r + i, n - i, 0);
    }
    const double slope = sum_lanes(products) / greater(sum_lanes(squares), n * 1e-300);
    EACH_VECTOR (i, n)
        put(r + i, n - i, part(r + i, n - i, 0) - slope * (part(t + i, n - i, 0) - centre));
    return slope;
}

static double bocpd_fit_pieces(const double *y, const double *regressor, int64_t length,
                               const int64_t *cuts, int64_t k, int64_t *counts, double *fit,
                               double *r) {
    for (int64_t j = 0, first = 0; j < k; first += counts[j++]) {
        const int64_t end = j + 1 < k ? cuts[j] : length, n = counts[j] = end - first;
        if (n < 1 || end > length) return -1;
        const double *t = regressor ? regressor + first : NULL;
        const double centre = fit[2 * k + j] = t ? centred(t, n, r + first) : 0;
        fit[j] = centred(y + first, n, r + first);
        fit[k + j] = t ? without_line(t, centre, n, r + first) : 0;
    }
    return bocpd_dot(r, r, length);
}

static double bocpd_lag_one(const double *r, const int64_t *counts, int64_t k, double misfit,
                            int fitted) {
    const double prior = 1e-6 * misfit * misfit + 1e-300;
    double products = 0, squares = 0, n = 0;
    for (int64_t j = 0; j < k; n += counts[j], r += counts[j++]) {
        const int64_t last = counts[j] - 1;
        const double own = bocpd_dot(r, r, last),
                     variance = variance_of(own + r[last] * r[last], counts[j], prior);
        products += bocpd_dot(r, r + 1, last) / variance;
        squares += own / variance;
    }
    double phi = squares ? products / squares : NAN;
    phi += (1 + 2 * phi) * fitted * k / n;
    return n > 12 && phi > evident(n) ? lesser(phi, 1 - 1 / n) : 0;
}

static int64_t bocpd_best_kink(const double *r, const double *at, int64_t n, double centre,
                               double *gain) {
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
