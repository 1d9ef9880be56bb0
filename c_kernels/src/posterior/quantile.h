/* A mixture's quantiles and mean.
 *
 * The search runs on the logit of the probability against u, where x = origin + width sinh(u), or
 * origin + exp(u) for a family with a least value. Tails that follow a power are straight there. */
#pragma once
#include "cdf.h"

#define FARTHEST 1e300 /* a quantile beyond this is infinite */
#define FULLY 1e-6     /* an error in the logit that one more of Newton's steps makes 1e-12 */

typedef struct {
    double origin, width; /* a width of 0 is the exponential */
} axis;

INLINE double place(axis on, double x) {
    if (!on.width) return log(x - on.origin);
    return asinh(fmin(fmax((x - on.origin) / on.width, -FARTHEST), FARTHEST));
}

/* dx / du */
INLINE double pace(axis on, double x) {
    const double d = fabs(x - on.origin);
    return d > 1e8 * on.width ? d : on.width * sqrt(1 + d / on.width * (d / on.width));
}

/* A short move keeps the precision of x. */
INLINE double moved(axis on, double x, double du) {
    if (fabs(du) < 0.01) return x + du * (pace(on, x) * (1 + du * du / 6) + (x - on.origin) * du / 2);
    return on.origin + (on.width ? on.width * sinh(place(on, x) + du) : (x - on.origin) * exp(du));
}

static double halfway(axis on, double low, double high) {
    const double x = moved(on, low, (place(on, high) - place(on, low)) / 2);
    return x > low && x < high && high - low > 1e-3 * pace(on, x) ? x : low + (high - low) / 2;
}

/* Where the heaviest component would have it, if that were Normal. With a long tail on one side,
 * if its cube root were (Wilson and Hilferty 1931). */
static double first_guess(const mixture *m, double q) {
    const double z = q == 0.5 ? 0 : 4.91 * (pow(q, 0.14) - pow(1 - q, 0.14));
    const double spread = m->width / (3 * m->centre), root = 1 + spread * (z - spread);
    const double x = m->kind == BETA_PRIME && root > 0.3 ? m->centre * root * root * root
                                                         : m->centre + m->width * z;
    return x <= m->low ? m->centre / 4 : x >= m->high ? (m->centre + 3 * m->high) / 4 : x;
}

/* The least x with P(X <= x) >= q. The search begins at `x` unless that is NaN. It takes Newton's
 * steps, or the secant's among whole numbers, and halves the bracket if they do not pay. */
static double quantile(mixture *m, double q, double x, double tolerance) {
    make_ready(m);
    if (q <= 0 || q >= 1 || m->low == m->high) return q <= 0 ? m->low : m->high;
    const bool whole = whole_valued(m), two_sided = m->kind == STUDENT;
    const axis on = {two_sided ? m->centre : whole ? -2 : 0, two_sided ? m->width : 0};
    double low = two_sided ? -2 * FARTHEST : whole ? -1 : DBL_MIN, high = fmin(m->high, 2 * FARTHEST);
    if (!(x > low && x < high)) x = fmax(first_guess(m, q), DBL_MIN);
    /* The sums up to a small count are made anyway, and reading them is quicker than a search. */
    for (int k = 0; whole && m->kind != POINT && x < 32 && k < 64 && k < high; low = k++)
        if (summed_to(m, k, false) >= q) return k;
    double reach = fmin(2 * m->width / pace(on, x), 2), slope = 3.4 / reach;
    double last_x = NAN, last_miss = INFINITY, last_slope = NAN, last_du = NAN;
    for (int tries = 0, stalls = 0; tries < 500; tries++) {
        if (whole) x = fmin(fmax(ceil(x), low + 1), high - 1);
        if (!(x > low && x < high)) break;
        double density;
        const double p = cdf(m, x, &density), miss = log(p / (1 - p) * ((1 - q) / q));
        *(p >= q ? &high : &low) = x;
        if (whole && high - low <= 1) break;
        if (!whole) slope = density * pace(on, x) / (p * (1 - p));
        else if (tries) slope = (miss - last_miss) / log1p((x - last_x) / (last_x - on.origin));
        stalls = fabs(miss) < fabs(last_miss) / 2 ? 0 : stalls + 1;

        /* The last two slopes give the bend, which shrinks the error by the last step's length. */
        double du = -miss / slope, shrink = 1;
        const double bend = (slope - last_slope) / last_du * du / (2 * slope);
        if (!whole && fabs(bend) < 0.01 && fabs(last_miss) < 1)
            du -= bend * du, shrink = fmin(fmax(fabs(last_miss), fabs(last_du)), 1);
        last_x = x, last_miss = miss, last_slope = slope;
        if (!(slope > 0 && slope < INFINITY && fabs(du) < reach) || stalls > 2)
            du = p >= q ? -reach : reach, reach = fmin(3 * reach, 300), shrink = 1;
        x = moved(on, x, last_du = du);
        if (!whole && fmax(miss * miss, du * du / 100) * shrink < tolerance * tolerance) return x;
        if (!(x >= low && x <= high) || (!whole && (x == low || x == high) && x != last_x) ||
            (!whole && x == last_x && fabs(miss) > 1))
            x = halfway(on, low, high), last_du = NAN;
        else if (!whole && x == last_x) return x;
    }
    return high > FARTHEST ? INFINITY : low < -FARTHEST ? -INFINITY : high;
}

/* A component with no finite mean counts at the mixture's median. */
static double mean_of(mixture *m) {
    double rest;
    const double lacking = split_mean(m, &rest);
    return lacking ? rest + lacking * quantile(m, 0.5, NAN, fmin(FULLY / sqrt(lacking), 0.01)) : rest;
}
