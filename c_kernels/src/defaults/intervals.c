#include "scalars.h"

/* A change whose step has probability p is sought within this many times 1 / p steps. For a shift
 * of d sd, p is about d^2 / 2, and 99% of location errors are under 20 / d^2. */
#define REACH 10.0
/* A vague change shares its neighbourhood with diffuse mass, which would crowd out its tails. */
#define SLACK 0.2

void bocpd_locate(const double *p, int64_t n, const int64_t *at, int64_t k, double level,
                  double *below, int64_t *out, double *mass) {
    below[0] = 0; /* below[t] is the mass of the steps before t */
    for (int64_t t = 0; t < n; t++) below[t + 1] = below[t] + p[t];
    for (int64_t j = 0; j < k; j++) {
        const int64_t t = at[j], low = j ? (at[j - 1] + t) / 2 + 1 : 1,
                      high = j + 1 < k ? (t + at[j + 1]) / 2 + 1 : n;
        const double enough = 1 + SLACK * (1 - p[t]) * (1 - p[t]),
                     reach = REACH / greater(p[t], 1.0 / n);
        int64_t first = t, end = t + 1;
        for (int64_t radius = 0;
             radius < reach && below[end] - below[first] < enough && (first > low || end < high);
             radius++)
            first -= first > low, end += end < high;
        mass[j] = below[end] - below[first];
        const double tail = mass[j] * (1 - level) / 2;
        int64_t earliest = first, latest = end - 1;
        while (earliest < t && below[earliest + 1] <= below[first] + tail) earliest++;
        while (latest > t && below[latest] >= below[end] - tail) latest--;
        out[j] = earliest, out[k + j] = latest, out[2 * k + j] = first, out[3 * k + j] = end;
    }
}
