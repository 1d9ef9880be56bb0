#include "order.h"

static double mirrored(const double *x, int64_t n, int64_t i) {
    return x[i < 0 ? -i : i < n ? i : 2 * (n - 1) - i];
}

void bocpd_running_median(const double *x, int64_t n, int width, double *out) {
    const int half = width / 2;
    double sorted[256];
    for (int k = 0; k < width; k++) {
        const double value = mirrored(x, n, k - half);
        exchange_sorted(sorted, k, count_below(sorted, k, value), value);
    }
    out[0] = sorted[half];
    for (int64_t i = 1; i < n; i++) {
        const double value = mirrored(x, n, i + half);
        const int from = count_below(sorted, width, mirrored(x, n, i - half - 1));
        exchange_sorted(sorted, from, count_below(sorted, width, value), value);
        out[i] = sorted[half];
    }
}

void bocpd_normal_scores(const double *p, int64_t n, double *out) {
    for (int64_t i = 0; i < n; i++) out[i] = normal_score(p[i]);
}
