/* Beta(alpha, beta) posteriors, held in two columns. */
#pragma once
#include "../pair.h"

/* Few trials: three rising factorials. False if their product underflows. */
INLINE bool beta_small(double ways, int x, int y, block runs, vec *factor) {
    const vec *alpha = column(runs, 0), *beta = column(runs, 1);
    const int n = x + y;
    vec least = splat(1);
    for (int v = 0; v < runs.vectors; v += 2) { /* two vectors at a time, and one loop for both */
        vec scale[2], top[2], bottom[2], hit[2], miss[2], trial[2];
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++) {
            const int at = v + k < runs.vectors ? v + k : v;
            const vec total = alpha[at] + beta[at];
            /* A power of two near 1 / total. */
            scale[k] = (vec)(((uint64_t)2045 << 52) -
                             ((bits)(total + (double)n) & ((uint64_t)2047 << 52)));
            hit[k] = alpha[at] * scale[k];
            miss[k] = beta[at] * scale[k];
            trial[k] = total * scale[k];
            top[k] = bottom[k] = splat(1);
        }
        for (int j = 0; j < n; j++) {
#pragma GCC unroll 2
            for (int k = 0; k < 2; k++) {
                if (j == x) hit[k] = miss[k];
                top[k] *= hit[k];
                bottom[k] *= trial[k];
                hit[k] += scale[k];
                trial[k] += scale[k];
            }
        }
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++) {
            least = vmin(least, top[k]);
            factor[v + k] = ways * top[k] / bottom[k];
        }
    }
    return !ANY(least < 1e-280);
}

/* Any real counts, by Bayes' rule at the posterior mean p, where its own deviance is zero:
 *   p(x) = (share Binomial(x | n, p))^weight Beta(p | alpha, beta) / Beta(p | posterior) */
static void beta_large(double x, double y, double share, double weight, block runs, vec *factor,
                       vec *power) {
    const vec *alpha = column(runs, 0), *beta = column(runs, 1);
    const common ways = x && y ? tempered(share * sqrt((x + y) / (TWO_PI * x * y)),
                                          stirling_split(splat(x), splat(y))[0], weight)
                               : tempered(share, 0, weight);
    x *= weight;
    y *= weight;
    const double n = x + y;
    for (int v = 0; v < runs.vectors; v++) {
        vec a = alpha[v], b = beta[v], s = a + b, r = 1 / (s + n);
        vec p = (a + x) * r, q = (b + y) * r, excess = (x * b - y * a) * r;
        vec sum = ways.power - deviance(a, b, s * p, s * q, -excess);
        if (x) sum -= x * log2_ratio(splat(x), n * p, excess);
        if (y) sum -= y * log2_ratio(splat(y), n * q, -excess);
        factor[v] = ways.scale * vsqrt(a * b * r / (s * p * q));
        power[v] = sum;
    }
    for (int v = 0; v < runs.vectors; v++)
        power[v] += stirling_split(alpha[v], beta[v]) - stirling_split(alpha[v] + x, beta[v] + y);
}

/* The mean of p^weight for p ~ Beta(count, total - count). */
INLINE void beta_moment(int vectors, const vec *count, const vec *total, double weight, vec *factor,
                        vec *power) {
    const rise_series series = series_for_rise(weight);
    vec above[BLOCK], below[BLOCK], apart[BLOCK];
    for (int v = 0; v < vectors; v++) {
        const gamma_rise own = rise(count[v], &series), all = rise(total[v], &series);
        factor[v] = own.ratio / all.ratio;
        power[v] = own.rest - all.rest;
        above[v] = own.base;
        below[v] = all.base;
        apart[v] = (count[v] - total[v]) + (own.climb - all.climb);
    }
    for (int v = 0; v < vectors; v++) power[v] += weight * log2_ratio(above[v], below[v], apart[v]);
}

INLINE void beta_count(double x, double y, block runs) {
    for (int v = 0; v < runs.vectors; v++) {
        column(runs, 0)[v] += x;
        column(runs, 1)[v] += y;
    }
}

/* x successes and a whole y failures, with the likelihood share C(x + y, x) p^x (1 - p)^y. The
 * constants are from tabulate_factorials. */
INLINE bool beta_observe(const bocpd_model *model, double x, double y, double share, double weight,
                         block runs, vec *factor, vec *power) {
    const double *inverse = model->constants;
    const bool small = weight == 1 && x + y <= SMALL_COUNT && x == (int)x &&
                       beta_small(share * inverse[(int)x] * inverse[(int)y] / inverse[(int)(x + y)],
                                  (int)x, (int)y, runs, factor);
    if (!small) beta_large(x, y, share, weight, runs, factor, power);
    beta_count(weight * x, weight * y, runs);
    return !small;
}

static void beta_distance(const bocpd_model *model, block a, block b, vec *out) {
    for (int v = 0; v < a.vectors; v++) {
        vec a1 = column(a, 0)[v], b1 = column(a, 1)[v], n1 = a1 + b1;
        vec a2 = column(b, 0)[v], b2 = column(b, 1)[v], n2 = a2 + b2;
        /* The precision of the log odds is about alpha beta / n. */
        vec precision = (a1 * b1 * n2 + a2 * b2 * n1), odds = count_gap(a1 * b2, a2 * b1);
        out[v] = (precision * odds + (n1 - n2) * (n1 - n2)) / (2 * n1 * n2);
    }
}

/* The Beta with the mixture's mean and variance: n = E[p (1 - p)] / Var[p]. */
static void beta_merge(const bocpd_model *model, block a, block b, const vec *share) {
    for (int v = 0; v < a.vectors; v++) {
        vec s = share[v], n1 = column(a, 0)[v] + column(a, 1)[v],
            n2 = column(b, 0)[v] + column(b, 1)[v];
        vec r1 = 1 / n1, p1 = column(a, 0)[v] * r1, q1 = column(a, 1)[v] * r1;
        vec r2 = 1 / n2, p2 = column(b, 0)[v] * r2, q2 = column(b, 1)[v] * r2;
        vec v1 = (1 - s) * p1 * q1 / (n1 + 1), v2 = s * p2 * q2 / (n2 + 1), d = p1 * q2 - p2 * q1;
        vec n = (v1 * n1 + v2 * n2) / (v1 + v2 + s * (1 - s) * d * d);
        column(a, 0)[v] = vmax(splat(LEAST_COUNT), n * mix(p1, p2, s));
        column(a, 1)[v] = vmax(splat(LEAST_COUNT), n * mix(q1, q2, s));
    }
}
