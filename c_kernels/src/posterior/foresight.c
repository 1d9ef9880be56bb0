/* What one offline pass tells the next. */
#include "calls.h"

static double unexpected(const double *found, const double *foreseen, int64_t t) {
    const double p = found[t];
    if (!foreseen) return p < 0.5 ? p : 1 - p;
    const double excess = p - 2 * (foreseen[t + 1] - foreseen[t]);
    return excess > 0 ? excess : 0;
}

double bocpd_surprise(const double *found, int64_t n, int reach, const double *foreseen) {
    double sum = 0, most = 0;
    for (int64_t t = 0, gone = -2 * reach - 1; t < n; t++, gone++) {
        sum += unexpected(found, foreseen, t) - (gone < 0 ? 0 : unexpected(found, foreseen, gone));
        most = sum > most ? sum : most;
    }
    return most;
}

void bocpd_expect(const double *found, int64_t n, int reach, double *foreseen) {
    const double each = 1.0 / (2 * reach + 1);
    double near = 0, before = 0, total = 0;
    for (int64_t t = 0; t < reach && t < n; t++) near += found[t];
    for (int64_t t = 0; t < n; t++) {
        near += (t + reach < n ? found[t + reach] : 0) - (t > reach ? found[t - reach - 1] : 0);
        const double own = t ? found[t] : 1, old = foreseen[t + 1] - before;
        const double now = near * each > own ? near * each : own;
        before = foreseen[t + 1];
        foreseen[t + 1] = total += now > old ? now : old;
    }
}
