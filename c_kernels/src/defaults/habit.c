#include "habit.h"

void bocpd_rescale(double power, double floor, double *x, int64_t n) {
    for (int64_t i = 0; i < n; i++) x[i] = rescaled(power, floor, x[i]);
}

void bocpd_stabilise(bool bounded, double *rates, int64_t n) {
    for (int64_t i = 0; i < n; i++) rates[i] = stabilised(bounded, rates[i]);
}

#define OLD_SCALE 2.0 /* values that the noise before a change is worth after it */

/* In the data's units, without the cycles, and with the line and the covariates held still. */
static int64_t levels(const bocpd_habit *h, const bocpd_rows *rows, int64_t from, int64_t to,
                      double held, double *x) {
    int64_t n = 0;
    for (int64_t i = from; i < to; i++) {
        const double y = depart(h, &(piece){0}, reading_at(h, rows, i)).y + held;
        if (y != y) continue;
        const double half = greater(y / 2, 0);
        const double root = h->bounded ? sin(lesser(half, M_PI / 2)) : half;
        x[n++] = h->steady ? root * root : unscaled(h->power, h->floor, y);
    }
    return n;
}

static double noise_in(const bocpd_habit *h, const double *x, int64_t n, double *room) {
    for (int64_t i = 1; i < n; i++) room[i - 1] = x[i] - x[i - 1];
    return n > 1 ? bocpd_trimmed_size(room, n - 1, h->trim) / sqrt(2) : 0;
}

/* Whether they flicker among a few values, whose median would hide a change in their shares. */
static bool flicker(const bocpd_habit *h, const double *x, int64_t n, double *seen) {
    int64_t distinct = 0, moves = 0;
    for (int64_t i = 0; i < n && distinct < h->lasting; i++) {
        int k = 0;
        for (seen[distinct] = x[i]; seen[k] != x[i];) k++;
        distinct += k == distinct, moves += i && x[i] != x[i - 1];
    }
    return distinct < h->lasting && moves > 4;
}

static double centre_of(double *x, int64_t n, bool mean) {
    double sum = 0;
    for (int64_t i = 0; mean && i < n; i++) sum += x[i];
    return mean ? sum / n : bocpd_median(x, n);
}

void bocpd_sides(const bocpd_habit *h, const bocpd_rows *rows, int64_t from, int64_t onset,
                 double *out) {
    for (int k = 0; k < 4; k++) out[k] = NAN;
    if (onset <= from) return;
    double held = h->slope * (position_at(h, rows, onset) - h->origin);
    for (int k = 0; k < h->n_coefficients; k++) {
        double sum = 0, count = 0;
        for (int64_t i = from; i < rows->end; i++) {
            const reading r = reading_at(h, rows, i);
            if (r.x == r.x && r.input[k] == r.input[k]) sum += r.input[k], count++;
        }
        held += h->coefficients[k] * sum / count;
    }
    double *old = rows->room;
    const int64_t n = levels(h, rows, from, onset, held, old);
    const int64_t m = levels(h, rows, onset, rows->end, held, old + n);
    if (!n || !m) return;
    double *new = old + n, *room = new + m;
    const double share = OLD_SCALE / (OLD_SCALE + m - 1);
    out[1] = noise_in(h, old, n, room);
    out[3] = hypot(sqrt(share) * out[1], sqrt(1 - share) * noise_in(h, new, m, room));
    const bool mean = flicker(h, old, n, room);
    /* With a long memory the series may have left its usual level before the change. */
    const int64_t few = n < h->lasting / 2 ? n : h->lasting / 2;
    const double last = old[n - 1],
                 lately = bocpd_median(memcpy(room, old + n - few, few * sizeof *old), few);
    const double usual = centre_of(old, n, mean);
    out[0] = h->phi == 1                                              ? last
             : h->phi > 0.5 && fabs(lately - usual) > h->far * out[1] ? lately
                                                                      : usual;
    out[2] = h->phi == 1 ? new[0] : centre_of(new, m, mean);
}

/* At a step, at a kink and in noise, third differences are as large as second ones. */
bool bocpd_is_smooth(const bocpd_habit *h, const bocpd_rows *rows, int64_t onset) {
    double differences[4] = {NAN, NAN, NAN, NAN}, second = 0, third = 0;
    /* Earlier strides have been rounded. A step in those would have been heard by now. */
    const int64_t exact = rows->end % BOCPD_GRAINED;
    const int64_t first = later(rows->first, exact < h->lasting ? 0 : rows->end - exact);
    for (int64_t i = later(onset - h->lasting, first); i < rows->end; i++) {
        double next = *value_at(rows, h->column, i);
        for (int k = 0; k < 4; k++) {
            const double last = differences[k];
            differences[k] = next, next -= last;
        }
        second = greater(fabs(differences[2]), second),
        third = greater(fabs(differences[3]), third);
    }
    return third && third < second / 4;
}
