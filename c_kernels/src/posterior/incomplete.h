/* The incomplete beta function, for shapes from 1e-30 to 1e50. */
#pragma once
#include "../math/gamma.h"

#define HUGE_SHAPE 1e5 /* from here the Edgeworth series is within 1e-9, and the fraction is slow */

INLINE vec vabs(vec a) { return (vec)((bits)a & ~(1ull << 63)); }

/* The first four cumulants of a logit, with the mean less log(a / b). */
typedef struct {
    double mean, variance, third, fourth;
} cumulants;

/* Of logit Beta(a, b), by the polygamma series for large a and b. */
INLINE cumulants logit_cumulants(double a, double b) {
    const double r = 1 / a, s = 1 / b;
    return (cumulants){(s - r) / 2 + (s * s - r * r) / 12, r + s + (r * r + s * s) / 2,
                       s * s * (1 + s) - r * r * (1 + r), 2 * (r * r * r + s * s * s)};
}

/* The distribution function with these cumulants, to second order. */
static double edgeworth(double x, cumulants k) {
    const double sd = sqrt(k.variance), z = fmin(fmax((x - k.mean) / sd, -38), 38), zz = z * z;
    const double skew = k.third / (k.variance * sd), kurtosis = k.fourth / k.variance / k.variance;
    const double even = kurtosis / 24 * (zz - 3) + skew * skew / 72 * (zz * (zz - 10) + 15);
    return erfc(-z * M_SQRT1_2) / 2 - exp(-zz / 2) / sqrt(TWO_PI) * (skew / 6 * (zz - 1) + z * even);
}

/* log2 of x^a (1 - x)^b / B(a, b) at its peak. */
INLINE vec beta_peak(vec a, vec b) {
    return 0.5 * vlog2(a / (a + b) * b * (1 / TWO_PI)) + stirling_split(a, b);
}

/* How many bits it lies below that at x = 1 - y. */
INLINE vec beta_fall(vec a, vec b, vec x, vec y) {
    const vec n = a + b, least = splat(1e-305);
    return deviance(a, b, vmax(n * x, least), vmax(n * y, least), a * y - b * x);
}

/* x^a y^b / (B(a, b) I_x(a, b)), by the continued fraction of DiDonato and Morris (1992). Its
 * terms hold a y - b x whole, so they do not cancel when a is huge and x is close to 1. */
INLINE vec beta_fraction(vec a, vec b, vec x, vec y) {
    const vec lead = a * y - b * x + 1, n = a + b, slope = 1 + y;
    vec r = 1 / (a + 1), value = a * r * lead, last_top = splat(1), last_bottom = {0};
    for (double m = 1; m < 5000;) {
        vec top = value, bottom = splat(1);
#pragma GCC unroll 2
        for (int twice = 0; twice < 2; twice++, m++) {
            const vec xr = x * r, part = m * (b - m) * xr;
            const vec above = (a + (m - 1)) * (n + (m - 1)) * xr * part;
            r = 1 / (a + (2 * m + 1));
            const vec below = m + part + (a + m) * r * (lead + m * slope);
            const vec next_top = below * top + above * last_top;
            const vec next_bottom = below * bottom + above * last_bottom;
            last_top = top, last_bottom = bottom;
            top = next_top, bottom = next_bottom;
        }
        const vec scale = 1 / bottom, before = value;
        value = top * scale, last_top *= scale, last_bottom *= scale;
        if (!ANY(vabs(value - before) > 1e-13 * vabs(value))) break;
    }
    return value;
}

typedef struct {
    vec below, above; /* I_x(a, b), and 1 less it */
    vec front;        /* x^a y^b / B(a, b): the density of the logit */
} tails;

/* At x = 1 - y, given beta_peak(a, b). */
static tails incomplete_beta(vec a, vec b, vec peak, vec x, vec y) {
    const vec front = vexp2(vmax(peak - beta_fall(a, b, x, y), splat(-2000))), one = splat(1);
    /* The fraction is of the nearer tail. That of a small shape is far quicker, so it goes on
     * until the other tail is about e^-6. */
    const bits swap = (bits)((b + CHOOSE(a > b + 20, splat(6), one)) * x >
                             (a + CHOOSE(b > a + 20, splat(6), one)) * y);
    const bits huge = (bits)(vmin(a, b) > HUGE_SHAPE);
    const vec own = CHOOSE(huge, one, CHOOSE(swap, b, a));
    const vec other = CHOOSE(huge, one, CHOOSE(swap, a, b));
    const vec near = front / beta_fraction(own, other, CHOOSE(swap, y, x), CHOOSE(swap, x, y));
    tails t = {CHOOSE(swap, 1 - near, near), CHOOSE(swap, near, 1 - near), front};
    for (int i = 0; ANY(huge) && i < LANES; i++)
        if (huge[i]) {
            const double logit = log1p((b[i] * x[i] - a[i] * y[i]) / (a[i] * y[i]));
            t.below[i] = edgeworth(logit, logit_cumulants(a[i], b[i]));
            t.above[i] = 1 - t.below[i];
        }
    return t;
}

/* P(Beta(a, b) < Beta(c, d)), within 1e-5. */
static double beta_below_beta(double a, double b, double c, double d) {
    if (1 / a + 1 / b < 1 / c + 1 / d) return 1 - beta_below_beta(c, d, a, b);
    if (fmin(fmin(a, b), fmin(c, d)) > 256) {
        const cumulants s = logit_cumulants(a, b), t = logit_cumulants(d, c);
        return edgeworth(log(c / d * (b / a)),
                         (cumulants){s.mean + t.mean, s.variance + t.variance, s.third + t.third,
                                     s.fourth + t.fourth});
    }
    /* The trapezoid rule over the logit of the narrower. If its shapes are small, sinh stretches
     * the rule to reach tails that are only exponential. */
    const double least = fmin(c, d), width = fmin(sqrt(1 / c + 1 / d), 1) * LOG2_E;
    const int nodes = least > 256 ? 16 : least > 16 ? 24 : 104;
    const double gap = least > 16 ? 0.75 : 0.14;
    const vec peak = beta_peak(splat(a), splat(b));
    vec sum = {0}, total = {0};
    for (int first = 0; first < nodes; first += LANES) {
        vec at = gap * (lane_numbers() + (first - (nodes - 1) / 2.0)), weight = splat(1);
        if (least <= 16) {
            const vec up = vexp2(at * LOG2_E);
            at = (up - 1 / up) / 2, weight = up + 1 / up;
        }
        const vec odds = c / d * vexp2(vmin(vmax(width * at, splat(-430)), splat(430)));
        const vec y = 1 / (1 + odds), x = odds * y;
        weight *= vexp2(vmax(-beta_fall(splat(c), splat(d), x, y), splat(-2000)));
        sum += weight * incomplete_beta(splat(a), splat(b), peak, x, y).below;
        total += weight;
    }
    return sum_lanes(sum) / sum_lanes(total);
}
