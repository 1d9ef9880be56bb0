/* A quick look for a cycle, by the cumulative mean normalised difference of de Cheveigné and
 * Kawahara's YIN, on the means of blocks. */
#include "habit.h"

enum { BLOCKS = 256 };

double bocpd_repeats(const bocpd_habit *h, const bocpd_rows *rows, int64_t from, int64_t to,
                     double turns) {
    if (from >= to) return 1;
    const double first = position_at(h, rows, from);
    const double span = position_at(h, rows, to - 1) - first + 1;
    const double width = ceil(span / BLOCKS);
    const int n = (int)lesser(span / width, BLOCKS), third = n / 3;
    double y[BLOCKS + 1] = {0}, seen[BLOCKS + 1] = {0}, rise = 0, all = 0, least = 1;
    for (int64_t i = from; i < to; i++) {
        const reading r = reading_at(h, rows, i);
        const departure d = depart(h, &(piece){0}, r);
        const int at = (int)lesser((r.position + 0.5 - first) * (1 / width), BLOCKS);
        if (d.y == d.y && d.spread < INFINITY) y[at] += d.y, seen[at]++;
    }
    for (int i = 0; i < n; i++) y[i] = seen[i] ? y[i] / seen[i] : i ? y[i - 1] : NAN;
    for (int i = n - 1; i > 0; i--) y[i - 1] = y[i - 1] == y[i - 1] ? y[i - 1] : y[i];
    for (int i = 0; i < third; i++) rise += y[n - 1 - i] - y[i];
    for (int i = 0; third && i < n; i++) y[i] -= i * rise / (third * (n - third));
    for (int lag = 1; lag <= n / turns; lag++) {
        const int m = n - lag;
        const double difference = bocpd_distance(y + lag, y, m) / m;
        if (lag > 1) least = lesser(difference * (lag - 1) / all + 1 / sqrt(m), least);
        all += difference;
    }
    return least;
}
