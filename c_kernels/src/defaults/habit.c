#include "habit.h"

void bocpd_rescale(double power, double floor, double *x, int64_t n) {
    for (int64_t i = 0; i < n; i++) x[i] = rescaled(power, floor, x[i]);
}

void bocpd_stabilise(bool bounded, double *rates, int64_t n) {
    for (int64_t i = 0; i < n; i++) rates[i] = stabilised(bounded, rates[i]);
}

void bocpd_departures(const bocpd_habit *h, const bocpd_rows *rows, int64_t n, double *out) {
    for (int64_t i = 0; i < n; i++)
        out[i] = depart(h, &(bocpd_segment){0}, reading_at(h, rows, i)).y;
}
